/* `fma` for one floating type, without branches. */

/* Shifts right, and sets the lowest bit if anything was lost, which is all that rounding needs to know. */
static wide_word F(shift_sticky)(wide_word word, int by) {
  by = min_int(max_int(by, 0), 127) & 127;
  return word >> by | (word >> by << by != word);
}

/* All three are finite and not zero. Both terms start near bit 125, so bits are lost only where the terms are so
 * far apart that the sum cannot cancel. */
static REAL F(fuse)(REAL x, REAL y, REAL z) {
  enum { PRODUCT_SHIFT = 126 - 2 * DIGITS, ADDEND_SHIFT = 126 - DIGITS };
  int x_exponent, y_exponent, z_exponent;
  wide_word product = (wide_word)F(unpack)(x, &x_exponent) * F(unpack)(y, &y_exponent) << PRODUCT_SHIFT;
  wide_word addend = (wide_word)F(unpack)(z, &z_exponent) << ADDEND_SHIFT;
  int product_exponent = x_exponent + y_exponent - PRODUCT_SHIFT, addend_exponent = z_exponent - ADDEND_SHIFT;
  int exponent = max_int(product_exponent, addend_exponent);
  product = F(shift_sticky)(product, exponent - product_exponent);
  addend = F(shift_sticky)(addend, exponent - addend_exponent);
  /* In two's complement, from here to the magnitude. */
  wide_word product_sign = -(wide_word)((x < 0) != (y < 0)), addend_sign = -(wide_word)(z < 0);
  wide_word sum = (product ^ product_sign) - product_sign + (addend ^ addend_sign) - addend_sign;
  wide_word sign = -(sum >> 127), magnitude = (sum ^ sign) - sign;
  unsigned long long high = magnitude >> 64, low = magnitude;
  int length = __cinch_select_int(high != 0, 128 - __builtin_clzll(high | 1), 64 - __builtin_clzll(low | 1));
  int excess = max_int(length - WORD_BITS, 0);
  _Bool is_out_of_range;
  REAL result = F(pack)(F(shift_sticky)(magnitude, excess), exponent + excess, &is_out_of_range);
  return SELECT(sign != 0, -result, result);
}

REAL F(fma)(REAL x, REAL y, REAL z) {
  int is_product_special = !IS_FINITE(x) | !IS_FINITE(y) | (x == 0) | (y == 0);
  REAL result = SELECT(z == 0, x * y, SELECT(IS_FINITE(z), F(fuse)(x, y, z), z));
  return SELECT(is_product_special, x * y + z, result);
}
