/* Rounds a numeral of parse_float.h to one floating type. */

static REAL F(round_digits)(const struct numeral *number) {
  struct fraction fraction;
  to_fraction(number, BIAS + DIGITS, &fraction);
  if (!fraction.numerator.count) return 0;
  /* The first bit may be zero, one more is the guard, and the last says whether anything remains. */
  WORD significand = 0;
  for (int bit = 0; bit < DIGITS + 2; bit++) significand = significand << 1 | next_bit(&fraction);
  significand = significand << 1 | (fraction.numerator.count != 0);
  _Bool is_out_of_range;
  REAL magnitude = F(pack)(significand, fraction.exponent - (DIGITS + 2), &is_out_of_range);
  set_errno_if(is_out_of_range, ERANGE);
  return magnitude;
}

/* Exact arithmetic on symbolic digits forks without end. The machine gives glibc's result for constant digits,
 * and otherwise an arbitrary one, which is bounded here. */
static REAL F(ask_machine)(const struct numeral *number) {
  const char *text = (const char *)number->start;
  size_t length = number->end - number->start, digit_count = number->digits_end - number->digits;
  REAL magnitude = DIGITS == FLT_MANT_DIG ? __cinch_libm_strtof(text, length) : __cinch_libm_strtod(text, length);
  int is_zero = __cinch_span(number->digits, digit_count, 1, "0.", 2, 1) == digit_count;
  WORD bits = F(bits_of)(magnitude);
  __cinch_assume((bits <= INFINITY_BITS) & (!is_zero | (bits == 0)));
  /* With no exponent, a digit is worth at most four bits. */
  int is_plain = !is_zero & (number->digits_end == number->end) & (digit_count < BIAS / 4);
  WORD one = (WORD)BIAS << FRACTION_BITS, reach = (WORD)(4 * digit_count) << FRACTION_BITS;
  __cinch_assume(!is_plain | ((bits >= one - reach) & (bits <= one + reach)));
  /* A tiny result is an error unless it is exact, which only the digits tell. */
  int may_be_tiny = bits <= FRACTION_MASK + 1, underflows = (bits == 0) | (may_be_tiny & __cinch_choose_bool());
  set_errno_if((bits == INFINITY_BITS) | (underflows & !is_zero), ERANGE);
  return magnitude;
}

static REAL F(parse_real)(const CHAR *text, CHAR **end) {
  struct numeral number = scan_numeral(text);
  if (end) *end = (CHAR *)number.end;
  REAL magnitude;
  switch (number.shape) {
  case NO_NUMBER: return 0;
  case SHORT_INTEGER: magnitude = number.value; break;
  case INFINITE: magnitude = REAL_INFINITY; break;
  case NOT_A_NUMBER: magnitude = REAL_NAN; break;
  case DECIMAL:
  case HEXADECIMAL:
    magnitude = sizeof(CHAR) == 1 && DIGITS <= DBL_MANT_DIG ? F(ask_machine)(&number) : F(round_digits)(&number);
    break;
  }
  return SELECT(number.is_negative, -magnitude, magnitude);
}
