/* Floating-point arguments that favour the edges of each type. */
#include <errno.h>
#include <float.h>
#include <math.h>

#include "differential.h"

/* The volatile stores round away the x87's excess precision. */
#define GENERATOR(type, suffix, T)                                                                             \
  static type any_real##suffix(void) {                                                                         \
    static const type edges[] = {0, 0.5, 1, 1.5, 2, 2.5, 3, 10, INFINITY, NAN, T##_MAX, T##_MIN, T##_TRUE_MIN, \
                                 1 / T##_EPSILON, 1 - T##_EPSILON / 2, 1 + T##_EPSILON, 0x1p31, 0x1p63};       \
    volatile type value = next_bits();                                                                         \
    value *= (type)0x1p-64;                                                                                    \
    switch (below(6)) {                                                                                        \
    case 0: value = PICK(edges); break;                                                                        \
    case 1: value *= PICK(edges); break;                                                                       \
    case 2: value = below(2400) / (type)(1 << below(4)); break;                                                \
    case 3: value *= 1ULL << below(64); break;                                                                 \
    case 4: value /= 1ULL << below(64); break;                                                                 \
    default: value *= 1 << below(9);                                                                           \
    }                                                                                                          \
    return below(2) ? value : -value;                                                                          \
  }

GENERATOR(float, f, FLT)
GENERATOR(double, , DBL)
GENERATOR(long double, l, LDBL)

/* A 32-bit function may return more precision than its type has. */
#define ROUNDED(call) ((volatile __typeof__(call)){call})

/* The statement sees `x`, `y` and `whole` of the type, and an `int` called `number`. */
#define TEST_TYPE(type, suffix, name, rounds, statement)            \
  for (int turn = 0; turn < rounds; turn++) {                       \
    type x = any_real##suffix(), y = any_real##suffix(), whole = 0; \
    int number = errno = 0;                                         \
    statement;                                                      \
    fold(errno), fold(number), fold_real(whole);                    \
  }                                                                 \
  CHECK(#name #suffix, checksum)
