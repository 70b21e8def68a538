// expect: safe
// expect: unsafe division-by-zero | -DZERO
// expect: unsafe overflow | -DTO_INT
// repeat: ILP32
#include <stdlib.h>

#include "any_string.h"
int main(void) {
  char text[6], *end;
  fill(text, sizeof text);
  double value = strtod(text, &end);
  assert(end >= text && end < text + sizeof text);
  if (end == text) assert(value == 0);
  if (text[0] == '-') assert(!(strtof(text, NULL) > 0));
#if defined ZERO
  if (value == 42) return 1 / ((int)value - 42); // fails: ZERO
#elif defined TO_INT
  return (int)value; // fails: TO_INT
#endif
}
