/* The encoding of one floating type, without branches. This file is included once for each type, through
 * for_each_float.h, which says what the macros mean. */

/* The encoding with an implicit leading bit. The x87 stores that bit, which is dropped here. */
static inline WORD F(bits_of)(REAL x) {
  union { WORD bits; REAL real; } view = {0};
  view.real = x;
  if (DIGITS != 64) return view.bits;
  return (view.bits >> FRACTION_BITS >> 1 & 0xFFFF) << FRACTION_BITS | (view.bits & FRACTION_MASK);
}

static inline REAL F(from_bits)(WORD bits) {
  if (DIGITS == 64) {
    WORD head = bits >> FRACTION_BITS;
    bits = (head << 1 | ((head & 0x7FFF) != 0)) << FRACTION_BITS | (bits & FRACTION_MASK);
  }
  union { WORD bits; REAL real; } view = {bits};
  return view.real;
}

REAL F(__cinch_select_real)(int condition, REAL yes, REAL no);

static inline int F(leading_zeros)(WORD word) {
  unsigned long long low = word | 1, high = word >> WORD_BITS / 2 >> (WORD_BITS > 64 ? 0 : WORD_BITS / 2);
  if (WORD_BITS <= 64) return __builtin_clzll(low) - (64 - WORD_BITS);
  return __cinch_select_int(high != 0, __builtin_clzll(high | 1), 64 + __builtin_clzll(low));
}

/* For a finite `x` other than zero, |x| = significand * 2^exponent, and the significand has exactly DIGITS bits. */
static inline WORD F(unpack)(REAL x, int *exponent) {
  WORD bits = F(bits_of)(ABS(x));
  int field = bits >> FRACTION_BITS;
  WORD significand = (bits & FRACTION_MASK) | (WORD)(field != 0) << FRACTION_BITS;
  int shift = (F(leading_zeros)(significand) - (WORD_BITS - DIGITS)) & (WORD_BITS - 1);
  *exponent = max_int(field, 1) - BIAS - FRACTION_BITS - shift;
  return significand << shift;
}

/* significand * 2^exponent, rounded to nearest. `is_out_of_range` tells of overflow, or of underflow as the x86
 * sees it: the result is inexact, and would be below the normal range even with an unbounded exponent. */
static inline REAL F(pack)(WORD significand, int exponent, _Bool *is_out_of_range) {
  int zeros = F(leading_zeros)(significand) & (WORD_BITS - 1);
  WORD aligned = significand << zeros;
  int field = exponent - zeros + (WORD_BITS - 1) + BIAS;
  int below_guard = WORD_BITS - DIGITS - 1 + max_int(1 - field, 0), shift = below_guard & (WORD_BITS - 1);
  WORD guarded = WORD_IF(below_guard < WORD_BITS, aligned >> shift), kept = guarded >> 1;
  _Bool is_sticky = guarded << shift != aligned, guard = guarded & 1;
  kept += guard & (is_sticky | (_Bool)(kept & 1));
  /* The leading bit of `kept` adds one to the field, and so does a carry out of the rounding. */
  WORD bits = ((WORD)(min_int(max_int(field, 1), 2 * BIAS + 1) - 1) << FRACTION_BITS) + kept;
  bits = WORD_IF(significand != 0, bits);
  _Bool overflows = bits >= INFINITY_BITS;
  _Bool is_tiny = (field < 0) | ((field == 0) & ((WORD)~aligned >> (WORD_BITS - DIGITS - 1) != 0));
  *is_out_of_range = overflows | (is_tiny & (guard | is_sticky));
  return F(from_bits)(WORD_IF(overflows, INFINITY_BITS) | WORD_IF(!overflows, bits));
}
