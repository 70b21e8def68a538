// expect: safe
// expect: unsafe invalid-deref | -DABSENT
// expect: unsafe assertion | -DTWICE
// expect: unsafe assertion | -DINSIDE
// expect: unsafe invalid-deref | -DBEYOND
// expect: unsafe invalid-deref | -DLITERAL
// repeat: ILP32
#include <string.h>

#include "any_string.h"
int main(void) {
  char text[16];
  fill(text, sizeof text);
  char *first = strchr(text, ':'), *last = strrchr(text, ':'), *word = strstr(text, "key");
  assert(!first == !last);
  if (first) assert(first <= last && *last == ':' && first == text + strcspn(text, ":"));
  if (word) assert(word[2] == 'y');
#if defined ABSENT
  *first = 0; // fails: ABSENT
#elif defined TWICE
  assert(first == last); // fails: TWICE
#elif defined INSIDE
  assert(word != text + 12); // fails: INSIDE
#elif defined BEYOND
  return !memchr(text, ':', sizeof text + 1); // fails: BEYOND
#elif defined LITERAL
  strtok("a b", " "); // fails: LITERAL
#endif
  char *token = strtok(text, " ");
  if (token) assert(*token && !strchr(token, ' '));
}
