/* The exact functions of math.h for one floating type. Only the remainders fork. */

/* Classification: the functions behind glibc's macros, and their BSD names. */

int F(__isnan)(REAL x) { return IS_NAN(x); }
int F(isnan)(REAL x) { return IS_NAN(x); }
int F(__isinf)(REAL x) { return (x == REAL_INFINITY) - (x == -REAL_INFINITY); }
int F(isinf)(REAL x) { return (x == REAL_INFINITY) - (x == -REAL_INFINITY); }
int F(__finite)(REAL x) { return IS_FINITE(x); }
int F(finite)(REAL x) { return IS_FINITE(x); }
int F(__signbit)(REAL x) { return __builtin_signbit(x); }

int F(__fpclassify)(REAL x) {
  int class = __cinch_select_int(F(bits_of)(ABS(x)) > FRACTION_MASK, FP_NORMAL, FP_SUBNORMAL);
  class = __cinch_select_int(x == 0, FP_ZERO, class);
  class = __cinch_select_int(IS_INFINITE(x), FP_INFINITE, class);
  return __cinch_select_int(IS_NAN(x), FP_NAN, class);
}

/* Whether it is finite and not zero. */
static int F(is_ordinary)(REAL x) { return IS_FINITE(x) & (x != 0); }

REAL F(fabs)(REAL x) { return ABS(x); }
REAL F(copysign)(REAL magnitude, REAL sign) { return WITH_SIGN(magnitude, sign); }

REAL F(nan)(const char *payload) {
  if (*payload) __cinch_unsupported("a NaN with a payload");
  return REAL_NAN;
}

/* Between zeros of both signs C allows either; this is the second, as on the x86-64. */
REAL F(fmin)(REAL x, REAL y) { return SELECT((x < y) | IS_NAN(y), x, y); }
REAL F(fmax)(REAL x, REAL y) { return SELECT((x > y) | IS_NAN(y), x, y); }

/* C23's put a negative zero below a positive one. */
static int F(is_below)(REAL x, REAL y) { return (x < y) | ((x == y) & !!__builtin_signbit(x)); }

REAL F(fminimum)(REAL x, REAL y) { return SELECT(F(is_below)(x, y) | IS_NAN(x), x, y); }
REAL F(fmaximum)(REAL x, REAL y) { return SELECT(F(is_below)(y, x) | IS_NAN(x), x, y); }
REAL F(fminimum_num)(REAL x, REAL y) { return SELECT(F(is_below)(x, y) | IS_NAN(y), x, y); }
REAL F(fmaximum_num)(REAL x, REAL y) { return SELECT(F(is_below)(y, x) | IS_NAN(y), x, y); }

REAL F(fdim)(REAL x, REAL y) {
  REAL difference = SELECT(x <= y, 0, x - y);
  set_errno_if(IS_INFINITE(difference) & IS_FINITE(x) & IS_FINITE(y), ERANGE);
  return difference;
}

/* Rounding to an integer. */

static REAL F(toward_zero)(REAL x) {
  WORD bits = F(bits_of)(x);
  int exponent = (int)(bits >> FRACTION_BITS & (2 * BIAS + 1)) - BIAS;
  WORD fraction = WORD_IF(exponent < FRACTION_BITS, FRACTION_MASK >> (exponent & (WORD_BITS - 1)));
  return SELECT(exponent < 0, WITH_SIGN(0, x), F(from_bits)(bits & ~fraction));
}

static REAL F(ties_away)(REAL x) {
  REAL whole = F(toward_zero)(x);
  return SELECT(ABS(x - whole) >= (REAL)0.5, whole + WITH_SIGN(1, x), whole);
}

/* From `large` on there are only integers, so the addition does the rounding. */
static REAL F(ties_to_even)(REAL x) {
  const REAL large = (WORD)1 << FRACTION_BITS;
  return SELECT(ABS(x) < large, WITH_SIGN(ABS(x) + large - large, x), x);
}

/* Out of range the result is unspecified, not undefined. The x86 gives the least value. */
static long long F(to_integer)(REAL whole, long long least) {
  return (long long)SELECT((whole >= (REAL)least) & (whole < -(REAL)least), whole, (REAL)least);
}

REAL F(trunc)(REAL x) { return F(toward_zero)(x); }
REAL F(round)(REAL x) { return F(ties_away)(x); }
REAL F(roundeven)(REAL x) { return F(ties_to_even)(x); }
REAL F(rint)(REAL x) { return F(ties_to_even)(x); }
REAL F(nearbyint)(REAL x) { return F(ties_to_even)(x); }
long F(lround)(REAL x) { return F(to_integer)(F(ties_away)(x), LONG_MIN); }
long F(lrint)(REAL x) { return F(to_integer)(F(ties_to_even)(x), LONG_MIN); }
long long F(llround)(REAL x) { return F(to_integer)(F(ties_away)(x), LLONG_MIN); }
long long F(llrint)(REAL x) { return F(to_integer)(F(ties_to_even)(x), LLONG_MIN); }

REAL F(floor)(REAL x) {
  REAL whole = F(toward_zero)(x);
  return SELECT(whole > x, whole - 1, whole);
}

REAL F(ceil)(REAL x) {
  REAL whole = F(toward_zero)(x);
  return SELECT(whole < x, whole + 1, whole);
}

REAL F(modf)(REAL x, REAL *whole) {
  *whole = F(toward_zero)(x);
  return WITH_SIGN(SELECT(IS_INFINITE(x), 0, x - *whole), x);
}

/* Exponents. */

static REAL F(scale)(REAL x, long by) {
  enum { FAR = 4 * BIAS };
  int exponent, clamped = __cinch_select_int(by > FAR, FAR, __cinch_select_int(by < -FAR, -FAR, by));
  _Bool is_out_of_range;
  WORD significand = F(unpack)(x, &exponent);
  REAL scaled = F(pack)(significand, exponent + clamped, &is_out_of_range);
  set_errno_if(F(is_ordinary)(x) & !F(is_ordinary)(scaled), ERANGE);
  return SELECT(IS_FINITE(x), WITH_SIGN(scaled, x), x);
}

REAL F(ldexp)(REAL x, int by) { return F(scale)(x, by); }
REAL F(scalbn)(REAL x, int by) { return F(scale)(x, by); }
REAL F(scalbln)(REAL x, long by) { return F(scale)(x, by); }

REAL F(frexp)(REAL x, int *result) {
  int exponent;
  WORD fraction = F(unpack)(x, &exponent) & FRACTION_MASK;
  *result = __cinch_select_int(F(is_ordinary)(x), exponent + DIGITS, 0);
  return SELECT(F(is_ordinary)(x), WITH_SIGN(F(from_bits)((WORD)(BIAS - 1) << FRACTION_BITS | fraction), x), x);
}

static int F(exponent_of)(REAL x) {
  int exponent;
  F(unpack)(x, &exponent);
  return exponent + FRACTION_BITS;
}

static int F(checked_exponent)(REAL x) {
  int special = __cinch_select_int(x == 0, FP_ILOGB0, __cinch_select_int(IS_NAN(x), FP_ILOGBNAN, INT_MAX));
  set_errno_if(!F(is_ordinary)(x), EDOM);
  return __cinch_select_int(F(is_ordinary)(x), F(exponent_of)(x), special);
}

int F(ilogb)(REAL x) { return F(checked_exponent)(x); }

long F(llogb)(REAL x) {
  int exponent = F(checked_exponent)(x);
  long special = __cinch_select_u64(exponent < 0, LONG_MIN, LONG_MAX);
  return __cinch_select_u64(F(is_ordinary)(x), exponent, special);
}

REAL F(logb)(REAL x) { return SELECT(F(is_ordinary)(x), F(exponent_of)(x), SELECT(x == 0, -REAL_INFINITY, ABS(x))); }

static REAL F(step)(REAL x, int goes_up, int goes_down, REAL if_neither) {
  int grows = (x == 0) | ((x > 0) == goes_up), moves = goes_up | goes_down;
  WORD bits = F(bits_of)(ABS(x)) - 1 + WORD_IF(grows, 2);
  set_errno_if(moves & (x != 0) & ((bits <= FRACTION_MASK) | (bits == INFINITY_BITS)), ERANGE);
  REAL sign = SELECT(x == 0, SELECT(goes_up, 1, -1), x);
  return SELECT(moves, WITH_SIGN(F(from_bits)(bits), sign), SELECT(IS_NAN(x), x, if_neither));
}

REAL F(nextafter)(REAL x, REAL toward) { return F(step)(x, x < toward, x > toward, toward); }
REAL F(nexttoward)(REAL x, long double toward) { return F(step)(x, x < toward, x > toward, toward); }

static REAL F(step_quietly)(REAL x, REAL toward) {
  int saved = errno;
  REAL next = F(step)(x, x < toward, x > toward, toward);
  errno = saved;
  return next;
}

REAL F(nextup)(REAL x) { return F(step_quietly)(x, REAL_INFINITY); }
REAL F(nextdown)(REAL x) { return F(step_quietly)(x, -REAL_INFINITY); }

/* One bit of the root for each two of the radicand, as by hand. */
REAL F(sqrt)(REAL x) {
  int exponent;
  WORD radicand = F(unpack)(x, &exponent), root = 0, rest = 0;
  exponent += FRACTION_BITS;
  radicand <<= WORD_BITS - DIGITS - 1 + (exponent & 1);
  for (int bit = 0; bit <= DIGITS; bit++) {
    /* The mask changes nothing, and keeps the solver's circuit as narrow as the numbers are. */
    rest = (rest << 2 | radicand >> (WORD_BITS - 2)) & (((WORD)8 << bit) - 1);
    radicand <<= 2;
    WORD trial = root << 2 | 1;
    _Bool fits = rest >= trial;
    rest -= WORD_IF(fits, trial);
    root = root << 1 | fits;
  }
  /* A root is never subnormal and never halfway between two numbers, so the extra bit alone rounds it. */
  REAL result = F(from_bits)(((WORD)((exponent >> 1) + BIAS - 1) << FRACTION_BITS) + ((root + 1) >> 1));
  set_errno_if(x < 0, EDOM);
  return SELECT(x < 0, REAL_NAN, SELECT(F(is_ordinary)(x), result, x));
}

/* Remainders. */

/* |x| modulo |y| by long division, which forks once for each 32 bits of the quotient. Both are ordinary, and
 * `quotient` gets the low bits. */
static REAL F(divide)(REAL x, REAL y, unsigned *quotient) {
  int x_exponent, y_exponent;
  WORD rest = F(unpack)(x, &x_exponent), divisor = F(unpack)(y, &y_exponent);
  int steps = x_exponent - y_exponent, step = 0;
  unsigned bits = 0;
  do
    for (int stop = step + 32; step < stop; step++) {
      _Bool fits = (step <= steps) & (rest >= divisor);
      bits = __cinch_select_int(step <= steps, bits << 1 | fits, bits);
      rest -= WORD_IF(fits, divisor);
      rest = WORD_IF(step < steps, rest << 1) | WORD_IF(step >= steps, rest);
    }
  while (step <= steps);
  *quotient = bits;
  _Bool is_out_of_range;
  return SELECT(steps < 0, ABS(x), F(pack)(rest, y_exponent, &is_out_of_range));
}

static REAL F(special_remainder)(REAL x, REAL y) {
  int has_nan = IS_NAN(x) | IS_NAN(y), is_invalid = IS_INFINITE(x) | (y == 0);
  set_errno_if(is_invalid & !has_nan, EDOM);
  return SELECT(is_invalid | has_nan, REAL_NAN, x);
}

REAL F(fmod)(REAL x, REAL y) {
  unsigned quotient;
  if (!(F(is_ordinary)(x) & F(is_ordinary)(y))) return F(special_remainder)(x, y);
  return WITH_SIGN(F(divide)(x, y, &quotient), x);
}

static REAL F(nearest_remainder)(REAL x, REAL y, int *result) {
  *result = 0;
  if (!(F(is_ordinary)(x) & F(is_ordinary)(y))) return F(special_remainder)(x, y);
  unsigned quotient;
  REAL rest = F(divide)(x, y, &quotient), other = ABS(y) - rest;
  int rounds_up = (rest > other) | ((rest == other) & quotient);
  /* glibc keeps three bits, and rounds afterwards. */
  quotient = (quotient & 7) + rounds_up;
  *result = __cinch_select_int((x < 0) != (y < 0), -quotient, quotient);
  rest = SELECT(rounds_up, -other, rest);
  return SELECT(x < 0, -rest, rest);
}

REAL F(remainder)(REAL x, REAL y) { return F(nearest_remainder)(x, y, &(int){0}); }
REAL F(drem)(REAL x, REAL y) { return F(nearest_remainder)(x, y, &(int){0}); }

/* glibc's leaves `errno` alone. */
REAL F(remquo)(REAL x, REAL y, int *quotient) {
  int saved = errno;
  REAL rest = F(nearest_remainder)(x, y, quotient);
  errno = saved;
  return rest;
}
