// expect: safe
// expect: unsafe invalid-deref | -DINTERVAL
// expect: unsafe invalid-deref | -DNONDET
// expect: unsafe division-by-zero | -DUNKNOWN
// expect: unsafe invalid-argument | -DEMPTY
#include "__fc_builtin.h"

int table[10];

int main(void) {
  char byte = 0;
  Frama_C_make_unknown(&byte, 1);
  Frama_C_show_each_byte(byte);
  if (Frama_C_double_interval(0.5, 2) > 2) return table[(int)byte];
  if (byte == 7) Frama_C_abort();
#if defined INTERVAL
  return table[Frama_C_interval(0, 10)]; // fails: INTERVAL
#elif defined NONDET
  return table[Frama_C_nondet(0, 10)]; // fails: NONDET
#elif defined UNKNOWN
  return 1 / (byte - 8); // fails: UNKNOWN
#elif defined EMPTY
  return Frama_C_unsigned_long_interval(1, 0); // fails: EMPTY
#endif
  return table[Frama_C_interval(0, 9)] / (byte - 7) + *(int *)Frama_C_nondet_ptr(table, table + 9);
}
