// expect: safe
// expect: unsafe assertion | -DUNBOUNDED
// expect: unsafe assertion | -DNO_START_UP
// expect: unsafe assertion | -DNARROW
// repeat: ILP32
#include "smack.h"
#include <assert.h>
static int limit;
#ifndef NO_START_UP
__SMACK_INIT(limit) { limit = 10; }
#endif
int main(void) {
  __VERIFIER_assert(limit == 10); // fails: NO_START_UP
  int x = __VERIFIER_nondet_signed_int();
#ifndef UNBOUNDED
  assume(x < limit);
#endif
  assert(x < 10); // fails: UNBOUNDED
  __VERIFIER_atomic_begin();
  unsigned long long wide = __SMACK_nondet_unsigned_long_long();
  __VERIFIER_atomic_end();
  // The low half is zero, so this would drop every path if the condition were cut to an `int`.
  assume(wide & 1ULL << 40);
#ifdef NARROW
  assert(wide <= UINT_MAX); // fails: NARROW
#endif
  assert(__VERIFIER_nondet_ushort() <= USHRT_MAX && __VERIFIER_nondet_bool() <= 1);
}
