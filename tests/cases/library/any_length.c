// expect: safe
// expect: unsafe invalid-deref | -DOFF_BY_ONE
// expect: unsafe invalid-deref | -DFREED
// repeat: ILP32
/* The block's size is arbitrary too. */
#include <stdlib.h>
#include <string.h>

#include "any_string.h"
int main(void) {
  size_t length = any_below(40);
  char *text = malloc(length + 1), copy[32];
  memset(text, 'a', length);
  text[length] = 0;
  assert(strlen(text) == length && strspn(text, "ab") == length && !strchr(text, 'b'));
#ifdef OFF_BY_ONE
  if (strlen(text) <= sizeof copy) strcpy(copy, text); // fails: OFF_BY_ONE
#endif
  if (strlen(text) < sizeof copy) assert(strcmp(strcpy(copy, text), text) == 0);
  free(text);
#ifdef FREED
  return strlen(text); // fails: FREED
#endif
}
