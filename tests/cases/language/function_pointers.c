// expect: safe
// expect: unsafe invalid-deref | -DNULL_ENTRY
// expect: unsafe invalid-deref | -DDATA
// repeat: ILP32
#include <assert.h>
extern unsigned __VERIFIER_nondet_uint(void);
static int twice(int x) { return 2 * x; }
static int square(int x) { return x * x; }
static int (*table[3])(int) = {twice, square};
int main(void) {
  unsigned i = __VERIFIER_nondet_uint() % 3;
#ifdef DATA
  table[2] = (int (*)(int))&i;
#elif !defined NULL_ENTRY
  table[2] = twice;
#endif
  assert(table[i](2) == 4); // fails: NULL_ENTRY DATA
}
