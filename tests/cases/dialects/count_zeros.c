// expect: safe
// expect: unsafe uninitialized | -DOF_ZERO
// expect: unsafe assertion | --check assertion -DOF_ZERO
// The builtins leave the count for zero undefined.
#include "smack.h"
#include <assert.h>
int main(void) {
  unsigned bits = __VERIFIER_nondet_uint();
  assert(__builtin_ffs(bits) <= 32);
#ifndef OF_ZERO
  assume(bits);
#endif
  assert((unsigned)__builtin_clz(bits) <= 32); // fails: OF_ZERO
  assert(__builtin_ctz(bits) < 32);
}
