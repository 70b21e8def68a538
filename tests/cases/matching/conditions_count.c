// expect: safe | --engine symex --no-slice
// expect: unsafe assertion | --engine symex --no-slice -DBUG
// Sixty diamonds join again. The first two differ only in what the path knows of an unread byte and of a sum.
#include <assert.h>
extern int __VERIFIER_nondet_int(void);
extern unsigned char outside[4];
int main(void) {
  unsigned a = __VERIFIER_nondet_int(), b = __VERIFIER_nondet_int(), side = 0;
  if (outside[2] == 9) side = 0;
  if (a + b == 77) side = 0;
  b = a + b;
  for (int i = 0; i < 60; i++) side = __VERIFIER_nondet_int() ? 1 : side ? 2 : 0;
  assert(side <= 2);
#ifdef BUG
  assert(outside[2] != 9 || b != 77); // fails: BUG
#endif
}
