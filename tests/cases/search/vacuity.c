// expect: safe vacuous | -DCONTRADICTION
// expect: safe no-assertion-reached | -DDEAD_CODE
// expect: safe always-aborts | -DABORTS
// expect: unsafe assertion
#include <assert.h>
#include <stdlib.h>
extern int __VERIFIER_nondet_int(void);
extern void __VERIFIER_assume(int);
int main(void) {
  int x = __VERIFIER_nondet_int();
  __VERIFIER_assume(x > 5);
#if defined CONTRADICTION
  __VERIFIER_assume(x < 5);
#elif defined DEAD_CODE
  if (x > 0) return 0;
#elif defined ABORTS
  if (x > 0) abort();
#endif
  assert(x == 6); // fails: always
}
