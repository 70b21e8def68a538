/* Complex arithmetic for one floating type. Annex G of C says that a number with an infinite part is infinite
 * even if the other part is NaN, so a result of two NaNs is computed again from the operands' directions. */

REAL F(creal)(REAL _Complex z) { return __real__ z; }
REAL F(cimag)(REAL _Complex z) { return __imag__ z; }
REAL _Complex F(conj)(REAL _Complex z) { return ~z; }

static int F(is_infinite)(REAL real, REAL imaginary) { return IS_INFINITE(real) | IS_INFINITE(imaginary); }

REAL _Complex F(cproj)(REAL _Complex z) {
  if (!F(is_infinite)(__real__ z, __imag__ z)) return z;
  return __builtin_complex(REAL_INFINITY, WITH_SIGN(0, __imag__ z));
}

/* Shrinks an infinite number to its direction, and turns the NaNs of any other into zeros. */
static void F(tame)(REAL *real, REAL *imaginary) {
  int shrinks = F(is_infinite)(*real, *imaginary);
  *real = SELECT(shrinks | IS_NAN(*real), WITH_SIGN(IS_INFINITE(*real), *real), *real);
  *imaginary = SELECT(shrinks | IS_NAN(*imaginary), WITH_SIGN(IS_INFINITE(*imaginary), *imaginary), *imaginary);
}

static REAL _Complex F(scaled_product)(REAL scale, REAL a, REAL b, REAL c, REAL d) {
  return __builtin_complex(scale * (a * c - b * d), scale * (a * d + b * c));
}

/* (a + bi)(c + di) */
REAL _Complex HELPER(__mul, c3)(REAL a, REAL b, REAL c, REAL d) {
  REAL real = a * c - b * d, imaginary = a * d + b * c;
  if (!(IS_NAN(real) & IS_NAN(imaginary))) return __builtin_complex(real, imaginary);
  int overflows = F(is_infinite)(a * c, b * d) | F(is_infinite)(a * d, b * c);
  if (!(overflows | F(is_infinite)(a, b) | F(is_infinite)(c, d))) return __builtin_complex(real, imaginary);
  F(tame)(&a, &b);
  F(tame)(&c, &d);
  return F(scaled_product)(REAL_INFINITY, a, b, c, d);
}

/* (a + bi) / (c + di) by Smith's method, which divides by the larger part first so as not to overflow. */
REAL _Complex HELPER(__div, c3)(REAL a, REAL b, REAL c, REAL d) {
  int is_steep = ABS(c) < ABS(d);
  REAL large = SELECT(is_steep, d, c), small = SELECT(is_steep, c, d);
  REAL ratio = small / large, divisor = small * ratio + large;
  REAL real = SELECT(is_steep, a * ratio + b, b * ratio + a) / divisor;
  REAL imaginary = SELECT(is_steep, b * ratio - a, b - a * ratio) / divisor;
  if (!(IS_NAN(real) & IS_NAN(imaginary))) return __builtin_complex(real, imaginary);
  if ((c == 0) & (d == 0)) return __builtin_complex(WITH_SIGN(REAL_INFINITY, c) * a, WITH_SIGN(REAL_INFINITY, c) * b);
  if (F(is_infinite)(a, b) & IS_FINITE(c) & IS_FINITE(d)) {
    F(tame)(&a, &b);
    return F(scaled_product)(REAL_INFINITY, a, b, c, -d);
  }
  if (F(is_infinite)(c, d) & IS_FINITE(a) & IS_FINITE(b)) {
    F(tame)(&c, &d);
    return F(scaled_product)(0, a, b, c, -d);
  }
  return __builtin_complex(real, imaginary);
}
