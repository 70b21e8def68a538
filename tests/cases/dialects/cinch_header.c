// expect: safe
// expect: unsafe invalid-deref | -DPAST_BUFFER
// expect: unsafe invalid-deref | -DPAST_STRING
// expect: unsafe assertion | -DTOP_OF_RANGE
// expect: unsafe assertion | -DNDEBUG -DUNASSUMED
// expect: unsafe memory-leak | -DKEEPS
// expect: safe | --malloc-may-fail
// repeat: ILP32
#include <cinch.h>
#include <stdlib.h>
#include <string.h>
int main(void) {
  struct { int low, high; } span;
  cinch_any(span);
#ifndef UNASSUMED
  cinch_assume(span.low < span.high);
#endif
  cinch_assert(span.high != span.low); // fails: UNASSUMED
  cinch_assert(cinch_any_bool() <= 1 && cinch_any_uchar() <= 255);

  long size = cinch_any_range(1, 1000);
#ifdef TOP_OF_RANGE
  cinch_assert(size < 1000); // fails: TOP_OF_RANGE
#endif
  char *buffer = cinch_any_buffer(size);
#ifdef PAST_BUFFER
  buffer[size] = 0; // fails: PAST_BUFFER
#endif
  if (buffer[size - 1]) buffer[0] = 0;
  free(buffer);

  char *name = cinch_any_string(20);
  cinch_assert(strlen(name) <= 20);
#ifdef PAST_STRING
  name[1] = 0; // fails: PAST_STRING
#endif
#ifdef KEEPS
  name = NULL; // fails: KEEPS
#endif
  free(name);
}
