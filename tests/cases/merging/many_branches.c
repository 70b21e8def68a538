// expect: safe
// expect: safe | --engine bmc
// expect: safe | --jobs 1
// expect: unsafe assertion | --engine bmc -DEXACT
// repeat: ILP32
// There are 2^64 paths, and no two end in the same state.
#include <assert.h>
extern int __VERIFIER_nondet_int(void);
int main(void) {
  unsigned long long taken = 0, skipped = 0;
  for (int i = 0; i < 64; i++) {
    if (__VERIFIER_nondet_int())
      taken |= 1ull << i;
    else
      skipped |= 1ull << i;
  }
  assert(taken == ~skipped);
#ifdef EXACT
  assert(taken != 0x9e3779b97f4a7c15); // fails: EXACT
#endif
}
