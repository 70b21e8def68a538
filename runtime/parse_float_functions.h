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
  case HEXADECIMAL: magnitude = F(round_digits)(&number); break;
  }
  return SELECT(number.is_negative, -magnitude, magnitude);
}
