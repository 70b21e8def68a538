// expect: safe vacuous | --engine bmc -DEXCLUDED
// expect: safe no-assertion-reached | --engine bmc -DUNREACHED
// expect: unsafe assertion | --engine bmc
// Only the solver shows that these paths are impossible.
#include <assert.h>
extern unsigned __VERIFIER_nondet_uint(void);
extern void __VERIFIER_assume(int);
int main(void) {
  unsigned x = __VERIFIER_nondet_uint(), y = __VERIFIER_nondet_uint();
#ifdef EXCLUDED
  __VERIFIER_assume((x & y) > (x | y));
#elif defined UNREACHED
  if ((x & y) <= (x | y)) return 0;
#endif
  assert(x != y); // fails: always
}
