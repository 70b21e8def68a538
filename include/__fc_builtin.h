/* What Frama-C's drivers use to make inputs. Under cinch, each call gives one of the values that Eva would keep. */
#ifndef CINCH_FC_BUILTIN_H
#define CINCH_FC_BUILTIN_H

#include <stddef.h>

/* Any value from `min` to `max`, both included. It is a violation if there is none. */
#define CINCH_INTERVAL(name, type) type Frama_C_##name(type min, type max)
CINCH_INTERVAL(interval, int);
CINCH_INTERVAL(interval_split, int);
CINCH_INTERVAL(char_interval, char);
CINCH_INTERVAL(unsigned_char_interval, unsigned char);
CINCH_INTERVAL(short_interval, short);
CINCH_INTERVAL(unsigned_short_interval, unsigned short);
CINCH_INTERVAL(int_interval, int);
CINCH_INTERVAL(unsigned_int_interval, unsigned int);
CINCH_INTERVAL(long_interval, long);
CINCH_INTERVAL(unsigned_long_interval, unsigned long);
CINCH_INTERVAL(long_long_interval, long long);
CINCH_INTERVAL(unsigned_long_long_interval, unsigned long long);
CINCH_INTERVAL(size_t_interval, size_t);
CINCH_INTERVAL(ptrdiff_t_interval, ptrdiff_t);
CINCH_INTERVAL(intmax_t_interval, __INTMAX_TYPE__);
CINCH_INTERVAL(uintmax_t_interval, __UINTMAX_TYPE__);
CINCH_INTERVAL(float_interval, float);
CINCH_INTERVAL(double_interval, double);
CINCH_INTERVAL(long_double_interval, long double);
CINCH_INTERVAL(real_interval_as_double, double);
#undef CINCH_INTERVAL

/* Either argument. */
int Frama_C_nondet(int first, int second);
void *Frama_C_nondet_ptr(void *first, void *second);

void Frama_C_make_unknown(char *start, size_t size);

/* Ends the run, with no violation. */
__attribute__((__noreturn__)) void Frama_C_abort(void);

/* These do nothing, and neither does any function whose name starts as one of the last three. */
void Frama_C_update_entropy(void);
void Frama_C_show_each();
void Frama_C_domain_show_each();
void Frama_C_dump_each(void);

#endif
