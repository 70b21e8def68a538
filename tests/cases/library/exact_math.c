// expect: safe
// expect: unsafe assertion | -DNOT_A_NUMBER
// expect: unsafe assertion | -DROOT
// expect: unsafe assertion | -DTIES
// repeat: ILP32
#include <assert.h>
#include <math.h>
extern float __VERIFIER_nondet_float(void);
int main(void) {
  float x = __VERIFIER_nondet_float();
#ifndef NOT_A_NUMBER
  if (isnan(x)) return 0;
#endif
  assert(floorf(x) <= x && x <= ceilf(x)); // fails: NOT_A_NUMBER
  assert(isnan(sqrtf(x)) == (x < 0));
#if defined ROOT
  assert(sqrtf(x) != 12); // fails: ROOT
#elif defined TIES
  assert(roundf(x) == rintf(x)); // fails: TIES
#endif
}
