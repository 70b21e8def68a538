// expect: safe | --engine bmc
// expect: unsafe invalid-deref | --engine bmc -DNULL_MEMBER
// expect: unsafe invalid-deref | --engine bmc -DSHORT_MEMBER
// expect: unsafe assertion | --engine bmc -DALIASED
// expect: unsafe invalid-deref | --engine bmc -DBAD_CALLEE
// repeat: ILP32
#include <assert.h>
#include <string.h>
extern int __VERIFIER_nondet_int(void);
int a[2], b[2], c[2];
char small;
static int *pick(void) {
  switch (__VERIFIER_nondet_int()) {
  case 0: return a;
  case 1: return &b[1];
#ifdef NULL_MEMBER
  case 7: return 0;
#elif defined SHORT_MEMBER
  case 7: return (int *)&small;
#endif
  default: return c;
  }
}
static int one(void) { return 1; }
static int also_one(void) { return 1; }
int main(void) {
  int *table[12], *copy[12];
  for (int i = 0; i < 12; i++) table[i] = pick();
  memcpy(copy, table, sizeof table);
  int (*step)(void) = __VERIFIER_nondet_int() ? one : also_one;
#ifdef BAD_CALLEE
  if (table[3] == c) step = 0;
#endif
  int amount = step(); // fails: BAD_CALLEE
  for (int i = 0; i < 12; i++) *copy[i] += amount; // fails: NULL_MEMBER SHORT_MEMBER
  assert(a[0] + b[1] + c[0] == 12 && a[1] + b[0] + c[1] == 0);
#ifdef ALIASED
  assert(b[1] != 12); // fails: ALIASED
#endif
}
