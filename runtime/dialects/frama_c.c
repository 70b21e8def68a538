/* Frama-C's builtins, which `include/__fc_builtin.h` declares. */
#include <stdint.h>
#include <stdlib.h>

#include "../primitives.h"

/* Frama-C's contract requires the order. To assume it would make a proof vacuous. */
#define INTERVAL(name, type) \
    type __cinch_any_in_##name(void); \
    type Frama_C_##name(type min, type max) { \
        __cinch_require(min <= max, "invalid-argument", "the interval is empty"); \
        type value = __cinch_any_in_##name(); \
        __cinch_assume(min <= value); \
        __cinch_assume(value <= max); \
        return value; \
    }

INTERVAL(interval, int)
INTERVAL(interval_split, int)
INTERVAL(char_interval, char)
INTERVAL(unsigned_char_interval, unsigned char)
INTERVAL(short_interval, short)
INTERVAL(unsigned_short_interval, unsigned short)
INTERVAL(int_interval, int)
INTERVAL(unsigned_int_interval, unsigned int)
INTERVAL(long_interval, long)
INTERVAL(unsigned_long_interval, unsigned long)
INTERVAL(long_long_interval, long long)
INTERVAL(unsigned_long_long_interval, unsigned long long)
INTERVAL(size_t_interval, size_t)
INTERVAL(ptrdiff_t_interval, ptrdiff_t)
INTERVAL(intmax_t_interval, intmax_t)
INTERVAL(uintmax_t_interval, uintmax_t)
INTERVAL(float_interval, float)
INTERVAL(double_interval, double)
INTERVAL(long_double_interval, long double)
INTERVAL(real_interval_as_double, double)

int Frama_C_nondet(int first, int second) { return __cinch_any_bool() ? first : second; }

void *Frama_C_nondet_ptr(void *first, void *second) { return __cinch_any_bool() ? first : second; }

void Frama_C_make_unknown(char *start, size_t size) { __cinch_make_input(start, size, "Frama_C_make_unknown"); }

void Frama_C_abort(void) { _Exit(EXIT_FAILURE); }

void Frama_C_update_entropy(void) {}
