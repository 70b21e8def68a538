// expect: safe | --engine bmc
// expect: unsafe assertion | --engine bmc -DFACTORS
// expect: unsafe assertion | --engine bmc -DREMAINDER
// expect: unsafe assertion | --engine bmc -DROUNDED
// The proof needs none of the wide products, and each violation needs one to be exact.
#include <assert.h>
extern unsigned __VERIFIER_nondet_uint(void);
extern unsigned long long __VERIFIER_nondet_ulonglong(void);
extern float __VERIFIER_nondet_float(void);
int main(void) {
  unsigned long long hash = __VERIFIER_nondet_ulonglong(), factor = __VERIFIER_nondet_ulonglong(), best = 0;
  for (int i = 0; i < 10; i++) {
    hash = hash * factor / (hash | 1);
    if (hash > best) best = hash;
  }
  assert(best >= hash);
  unsigned a = __VERIFIER_nondet_uint() & 0xffff, b = __VERIFIER_nondet_uint() & 0xffff;
  float x = __VERIFIER_nondet_float();
#ifdef FACTORS
  assert(a * b != 1009 * 2003); // fails: FACTORS
#elif defined REMAINDER
  assert(a < b || b == 0 || a % b != 12345); // fails: REMAINDER
#elif defined ROUNDED
  if (x > 1 && x < 1e10f) assert(x + 1 > x); // fails: ROUNDED
#endif
  if (x > 1 && x < 1e6f) assert(x + 1 > x);
}
