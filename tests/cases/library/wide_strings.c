// expect: safe
// expect: unsafe invalid-deref | -DBYTES
// expect: unsafe invalid-deref | -DINVALID
// expect: unsafe invalid-deref | -DROOM_IN_BYTES
// repeat: ILP32
#include <stdlib.h>
#include <string.h>
#include <wchar.h>

#include "any_string.h"
int main(void) {
  char text[12];
  wchar_t wide[12], few[4];
  fill(text, sizeof text);
  size_t length = mbstowcs(wide, text, 12);
#ifdef INVALID
  wide[length] = 0; // fails: INVALID
#endif
  if (length == (size_t)-1) return 0;
  assert(length == strlen(text) && wcslen(wide) == length);
#ifdef BYTES
  wchar_t *copy = malloc(length + 1);
#else
  wchar_t *copy = malloc((length + 1) * sizeof *copy);
#endif
  wcscpy(copy, wide); // fails: BYTES
  assert(wcscmp(copy, wide) == 0);
  free(copy);
#ifdef ROOM_IN_BYTES
  mbstowcs(few, text, sizeof few); // fails: ROOM_IN_BYTES
#endif
}
