#define _GNU_SOURCE
#include "reals.h"

#define TEST_NARROW(name, rounds, fold, arguments)                     \
  TEST_TYPE(float, f, name, rounds, fold(ROUNDED(name##f arguments))); \
  TEST_TYPE(double, , name, rounds, fold(ROUNDED(name arguments)))
#define TEST(name, rounds, fold, arguments)   \
  TEST_NARROW(name, rounds, fold, arguments); \
  TEST_TYPE(long double, l, name, rounds, fold(name##l arguments))

/* The sign of a zero from `fmin` and `fmax` is unspecified. */
static void fold_value(long double value) { fold_real(value + 0); }

static int any_exponent(void) {
  static const int ranges[] = {8, 160, 1100, 2200, 17000, 1000000000};
  int range = PICK(ranges);
  return (int)below(2 * range) - range;
}

int main(void) {
  TEST(__fpclassify, 100, fold, (x));
  TEST(__isinf, 100, fold, (x));
  TEST(copysign, 30, fold_real, (x, y == y ? y : 1));
  TEST(floor, 100, fold_real, (x));
  TEST(ceil, 100, fold_real, (x));
  TEST(trunc, 100, fold_real, (x));
  TEST(round, 100, fold_real, (x));
  TEST(rint, 100, fold_real, (x));
  TEST(lrint, 100, fold, (x > -0x1p30 && x < 0x1p30 ? x : 0));
  TEST(llround, 100, fold, (x > -0x1p63 && x < 0x1p63 ? x : 0));
  TEST(modf, 100, fold_real, (x, &whole));
  TEST(fmin, 100, fold_value, (x, y));
  TEST(fmax, 100, fold_value, (x, y));
  TEST(fdim, 100, fold_real, (x, y));
  TEST(frexp, 100, fold_real, (x, &number));
  TEST(ldexp, 300, fold_real, (x, any_exponent()));
  TEST(ilogb, 100, fold, (x));
  TEST(logb, 100, fold_real, (x));
  TEST(nextafter, 300, fold_real, (x, y));
  TEST(nextup, 50, fold_real, (x));
  TEST(nextdown, 50, fold_real, (x));
  TEST(llogb, 50, fold, (x));
  TEST(fmaximum, 50, fold_real, (x, y));
  TEST(fminimum, 50, fold_real, (x, y));
  TEST(fmaximum_num, 50, fold_real, (x, y));
  TEST(fminimum_num, 50, fold_real, (x, y));
  TEST(sqrt, 100, fold_real, (x));
  TEST_NARROW(fma, 200, fold_real, (x, y, below(2) ? -x * y : below(2) ? any_real() : x));
  TEST(fmod, 25, fold_real, (x, y));
  TEST(remainder, 25, fold_real, (x, y));
  /* C fixes only three bits of the quotient, and none if the remainder is NaN. */
#define FOLD_REMAINDER(value) (fold_real(whole = value), number = whole == whole ? number % 8 : 0)
  TEST(remquo, 25, FOLD_REMAINDER, (x, y, &number));
}
