/* The functions behind glibc's macros that classify floats. */
#include <math.h>

#define CLASSIFIERS(type, suffix)                                                   \
  int __isnan##suffix(type x) { return x != x; }                                    \
  int __isinf##suffix(type x) { return __builtin_isinf_sign(x); }                   \
  int __finite##suffix(type x) { return __builtin_isfinite(x); }                    \
  int __signbit##suffix(type x) { return __builtin_signbit(x); }                    \
  int __fpclassify##suffix(type x) {                                                \
    return __builtin_fpclassify(FP_NAN, FP_INFINITE, FP_NORMAL, FP_SUBNORMAL, FP_ZERO, x); \
  }                                                                                 \
  type fabs##suffix(type x) { return __builtin_fabs##suffix(x); }

CLASSIFIERS(float, f)
CLASSIFIERS(double, )
CLASSIFIERS(long double, l)
