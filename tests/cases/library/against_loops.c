// expect: safe
// expect: safe | -DRUNS
// expect: unsafe assertion | -DOFF_BY_ONE
// expect: unsafe assertion | -DRUNS -DOFF_BY_ONE
/* Scans from an arbitrary start, over writes of arbitrary place and length, agree with plain loops. */
#include <string.h>

#include "any_string.h"
void __cinch_havoc_outside(void *, size_t, unsigned long long);
enum { SIZE = 7 };

static size_t count_before(const char *text, char first, char second, size_t limit) {
  size_t count = 0, goes_on = 1;
  for (size_t at = 0; at < SIZE; at++) {
    char element = text[at * goes_on];
    goes_on &= (at < limit) & (element != first) & (element != second);
    count += goes_on;
  }
  return count;
}

int main(void) {
  char text[SIZE] = "ab";
#ifdef RUNS
  __cinch_havoc_outside(text + 1, any_below(SIZE - 1), 1);
#else
  fill(text, SIZE);
#endif
  memset(text + 3, 'x', any_below(3));
  text[any_below(SIZE - 1)] = 0;
  const char *start = text + any_below(SIZE);
  size_t limit = any_below(SIZE + 2);
#ifdef OFF_BY_ONE
  assert(strnlen(start, limit + 1) == count_before(start, 0, 0, limit)); // fails: OFF_BY_ONE
#endif
  assert(strnlen(start, limit) == count_before(start, 0, 0, limit));
  assert(strcspn(start, "x") == count_before(start, 0, 'x', SIZE));
}
