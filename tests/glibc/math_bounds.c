/* The values come from glibc in both runs, so this tests `errno`, and that no bound excludes a real result. */
#define _GNU_SOURCE
#include "reals.h"

#ifndef ROUNDS
#define ROUNDS 150
#endif

/* glibc's 32-bit functions differ from the host's in the last place. */
static void fold_result(long double value, long double least_normal) {
  /* For a subnormal result the model lets `errno` go either way. */
  if (value != 0 && fabsl(value) < least_normal) errno = 0;
  if (sizeof(long) == 8) fold_real(value);
  else fold(value != value), fold(value < 0), fold(isinf(value));
}

#define TEST(name, arguments)                                                          \
  TEST_TYPE(float, f, name, ROUNDS, fold_result(ROUNDED(name##f arguments), FLT_MIN)); \
  TEST_TYPE(double, , name, ROUNDS, fold_result(ROUNDED(name arguments), DBL_MIN))

int main(void) {
  TEST(sin, (x)); TEST(cos, (x)); TEST(tan, (x));
  TEST(asin, (x)); TEST(acos, (x)); TEST(atan, (x)); TEST(atan2, (y, x));
  TEST(sinh, (x)); TEST(cosh, (x)); TEST(tanh, (x));
  TEST(asinh, (x)); TEST(acosh, (x)); TEST(atanh, (x));
  TEST(exp, (x)); TEST(exp2, (x)); TEST(exp10, (x)); TEST(expm1, (x));
  TEST(log, (x)); TEST(log2, (x)); TEST(log10, (x)); TEST(log1p, (x));
  TEST(pow, (x, y)); TEST(cbrt, (x)); TEST(hypot, (x, y));
  TEST(erf, (x)); TEST(erfc, (x)); TEST(tgamma, (x));
  TEST_TYPE(double, , lgamma, ROUNDS, fold_result(ROUNDED(lgamma(x)), 0); fold(signgam));
}
