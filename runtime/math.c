/* The functions of math.h whose results IEEE 754 fixes, and the rounding mode that they assume. */
#include <fenv.h>
#include <limits.h>
#include <math.h>

#undef isnan
#undef isinf

#define TEMPLATE "math_functions.h"
#include "for_each_float.h"

int fegetround(void) { return FE_TONEAREST; }

int fesetround(int mode) {
  if ((mode == FE_UPWARD) | (mode == FE_DOWNWARD) | (mode == FE_TOWARDZERO))
    __cinch_unsupported("rounding modes other than to nearest");
  return mode != FE_TONEAREST;
}
