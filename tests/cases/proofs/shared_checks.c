// expect: safe | --jobs 1 --entry scan
// expect: unknown no-proof | --engine absint --entry scan
// expect: not-safe | --engine induction --max-work=2e7 --entry scan
// expect: unsafe assertion | --entry scan -DTWIN
// Only abstract interpretation proves the accesses, and only induction the parity.
#include "twins.h"

static void skip_line(char **in) {
  for (*in += 2; **in; ++*in)
    if (**in == '\n') return;
}

void scan(void) {
  size_t size = any_length();
  char *start = cinch_any_buffer(size), *in = start;
  unsigned set = 0, clear = -1;
  start[size - 1] = 0;
  while (*in) {
    if (in[0] == '/' && in[1] == '/') skip_line(&in);
    else in++;
    unsigned mask = cinch_any_uint();
    set ^= mask, clear ^= OR(mask, mask | 1);
  }
  cinch_assert(set == ~clear); // fails: TWIN
  free(start);
}
