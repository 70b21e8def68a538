// expect: safe
// expect: unsafe invalid-deref | -DFIXED_COPY
// expect: unsafe memory-leak | -DLEAK_AT_END
#include <assert.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
int main(void) {
  char *line = NULL, copy[1000];
  size_t size = 0;
  ssize_t length = getline(&line, &size, stdin);
  if (length >= 0) assert(length > 0 && (size_t)length < size && !line[length]);
#if FIXED_COPY
  if (length >= 0) memcpy(copy, line, length); // fails: FIXED_COPY
#elif LEAK_AT_END
  if (length < 0) line = NULL; // fails: LEAK_AT_END
#endif
  free(line);
}
