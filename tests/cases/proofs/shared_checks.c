// expect: safe | --jobs 1 --max-work=2.5e7 --entry scan
// expect: unknown no-proof | --engine absint --entry scan
// expect: unsafe assertion | --entry scan -DTWIN
// Abstract interpretation proves the accesses. Induction proves the assertion within this work only if it assumes those.
#include "twins.h"

void scan(void) {
  size_t size = any_length(), used = 0;
  unsigned char *from = cinch_any_buffer(size), *to = cinch_any_buffer(size / 3 * 4);
  struct { unsigned set, clear; } marks = {0, -1};
  for (size_t i = 0; i + 3 <= size; i += 3) {
    for (int part = 0; part < 4; part++) to[used++] = from[i + part % 3];
    unsigned mask = cinch_any_uint();
    marks.set ^= mask, marks.clear ^= OR(mask, mask | 1);
  }
  cinch_assert(marks.set == ~marks.clear); // fails: TWIN
  free(from);
  free(to);
}
