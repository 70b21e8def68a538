// prover: absint
// explains: 2 * i == used
#include "twins.h"

void doubles(void) {
  size_t size = any_length(), used = 0;
  char *to = cinch_any_buffer(2 * size);
  for (size_t i = 0; i < size; i++, used += 2) to[used + OR(1, 2)] = 0; // twin: doubles invalid-deref
  free(to);
}
