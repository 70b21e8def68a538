// expect: safe
// expect: unsafe assertion | -DABSORBED
// repeat: ILP32
#include <assert.h>
#include <float.h>
#include <math.h>
extern float __VERIFIER_nondet_float(void);
int main(void) {
  volatile double tenth = 0.1, zero = 0;
  volatile long double one = 1;
  assert(tenth + 0.2 != 0.3 && (float)tenth != tenth);
  assert(one + LDBL_EPSILON > 1 && (double)(one + LDBL_EPSILON) == 1);
  assert(isnan(zero / zero) && isinf(1 / zero) && signbit(-zero));
  float x = __VERIFIER_nondet_float();
#ifndef ABSORBED
  if (x > -1000 && x < 1000)
#else
  if (isfinite(x))
#endif
    assert(x + 1 > x); // fails: ABSORBED
}
