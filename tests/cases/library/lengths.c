// expect: safe
// expect: unsafe invalid-deref | -DUNTERMINATED
// expect: unsafe uninitialized | -DUNWRITTEN
// expect: unsafe assertion | -DUNWRITTEN -DANY_LENGTH --no-check uninitialized
// expect: unsafe assertion | -DLONGEST
// expect: unsafe invalid-deref | -DNULL_TEXT
// expect: unsafe invalid-deref | -DMEMBER
// repeat: ILP32
#include <string.h>

#include "any_string.h"
int main(void) {
  char text[200], blank[8];
  struct { char name[4], next[4]; } pair = {"abc", "de"};
  fill(text, sizeof text);
#if defined UNTERMINATED
  text[sizeof text - 1] = 'x';
#elif defined NULL_TEXT
  return strlen(NULL); // fails: NULL_TEXT
#elif defined UNWRITTEN
  blank[0] = 'a', blank[7] = 0;
  assert(strlen(blank) != 5); // fails: UNWRITTEN ANY_LENGTH
#elif defined MEMBER
  pair.name[3] = 'x';
#endif
  assert(strlen(pair.name) == 3); // fails: MEMBER
  size_t length = strlen(text); // fails: UNTERMINATED
  assert(length < sizeof text && text[length] == 0);
  assert(strnlen(text, 10) == (length < 10 ? length : 10));
#ifdef LONGEST
  assert(length != sizeof text - 1); // fails: LONGEST
#endif
}
