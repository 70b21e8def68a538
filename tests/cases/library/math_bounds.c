// expect: safe
// expect: unsafe assertion | -DINFINITE
// expect: unsafe overflow | -DTOO_LARGE
// expect: unknown replay-failed | -DIDENTITY
// repeat: ILP32
#include <assert.h>
#include <math.h>
extern double __VERIFIER_nondet_double(void);
extern unsigned char __VERIFIER_nondet_uchar(void);
int main(void) {
  double x = __VERIFIER_nondet_double();
  int bits = __VERIFIER_nondet_uchar() % 32;
#ifndef INFINITE
  if (!isfinite(x)) return 0;
#endif
  assert(fabs(sin(x)) <= 1 && sin(x) == sin(x)); // fails: INFINITE
  assert(exp(x) >= 0);
  if (x > 1) assert(log(x) > 0);
#ifndef TOO_LARGE
  if (bits == 31) return 0;
#endif
  int power = pow(2, bits); // fails: TOO_LARGE
  assert(power == 1 << bits);
#ifdef IDENTITY
  assert(fabs(sin(x)) + fabs(cos(x)) > 0.5);
#endif
}
