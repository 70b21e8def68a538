/* Includes float_format.h and then the file that TEMPLATE names, once for each floating type.
 *
 * REAL is the type, F(name) adds its suffix, DIGITS and BIAS describe it, and WORD holds its bits. HELPER
 * puts the compiler's letter for the type into a name. Define WITHOUT_LONG_DOUBLE to leave that type out. */
#include <float.h>

#include "branchless.h"

/* Unlike `__int128`, this exists in ILP32. */
typedef unsigned _BitInt(128) wide_word;

#define WORD_BITS (8 * (int)sizeof(WORD))
#define FRACTION_BITS (DIGITS - 1)
#define FRACTION_MASK (((WORD)1 << FRACTION_BITS) - 1)
#define INFINITY_BITS ((WORD)(2 * BIAS + 1) << FRACTION_BITS)
#define WORD_IF(condition, word) (-(WORD)(condition) & (word))

#define SELECT F(__cinch_select_real)
#define ABS F(__builtin_fabs)
#define WITH_SIGN F(__builtin_copysign)
#define REAL_INFINITY F(__builtin_inf)()
#define REAL_NAN F(__builtin_nan)("")
#define IS_NAN(x) ((x) != (x))
#define IS_INFINITE(x) (ABS(x) == REAL_INFINITY)
#define IS_FINITE(x) (ABS(x) < REAL_INFINITY)

#define REAL float
#define F(name) name##f
#define HELPER(start, end) start##s##end
#define WORD uint32_t
#define DIGITS FLT_MANT_DIG
#define BIAS (FLT_MAX_EXP - 1)
#include "float_format.h"
#include TEMPLATE
#undef REAL
#undef F
#undef HELPER
#undef WORD
#undef DIGITS
#undef BIAS

#define REAL double
#define F(name) name
#define HELPER(start, end) start##d##end
#define WORD uint64_t
#define DIGITS DBL_MANT_DIG
#define BIAS (DBL_MAX_EXP - 1)
#include "float_format.h"
#include TEMPLATE
#undef REAL
#undef F
#undef HELPER
#undef WORD
#undef DIGITS
#undef BIAS

#ifndef WITHOUT_LONG_DOUBLE
#define REAL long double
#define F(name) name##l
#if LDBL_MANT_DIG == 64
#define HELPER(start, end) start##x##end
#else
#define HELPER(start, end) start##t##end
#endif
#if LDBL_MANT_DIG == DBL_MANT_DIG
#define WORD uint64_t
#else
#define WORD wide_word
#endif
#define DIGITS LDBL_MANT_DIG
#define BIAS (LDBL_MAX_EXP - 1)
#include "float_format.h"
#include TEMPLATE
#endif
