// expect: safe
// expect: unsafe invalid-deref | -DNEGATIVE
// expect: unsafe assertion | -DEXACT
// expect: unsafe overflow | -DLEAST
// expect: unsafe invalid-deref | -DUNTERMINATED
// expect: unsafe assertion | -DRANGE
// repeat: ILP32
#include <errno.h>
#include <stdlib.h>

#include "any_string.h"
int main(void) {
  char text[24], *end, table[10] = {0};
  fill(text, sizeof text);
#if defined NEGATIVE
  int index = atoi(text);
  return index < 10 ? table[index] : 0; // fails: NEGATIVE
#elif defined EXACT
  assert(atoi(text) != 1234567); // fails: EXACT
#elif defined LEAST
  return abs(atoi(text)); // fails: LEAST
#elif defined UNTERMINATED
  return atoi((char[]){'1', '2'}); // fails: UNTERMINATED
#elif defined RANGE
  strtol(text, NULL, 10);
  assert(errno != ERANGE); // fails: RANGE
#endif
  long value = strtol(text, &end, 10);
  assert(end >= text && end < text + sizeof text);
  if (end == text) assert(value == 0);
  text[3] = 0;
  assert(atoi(text) > -100 && atoi(text) < 1000);
}
