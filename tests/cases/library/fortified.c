// expect: safe
// expect: unsafe invalid-deref | -DBEYOND_OBJECT
// expect: unsafe invalid-deref | -DBEYOND_ROOM
// repeat: ILP32
#include "any_string.h"
char *__strcpy_chk(char *, const char *, size_t);
void *__memcpy_chk(void *, const void *, size_t, size_t);
int main(void) {
  char text[10], copy[10];
  fill(text, sizeof text);
  __strcpy_chk(copy, text, sizeof copy);
  __memcpy_chk(copy, text, any_below(sizeof text + 1), -1);
#if defined BEYOND_OBJECT
  __strcpy_chk(copy + 1, text, -1); // fails: BEYOND_OBJECT
#elif defined BEYOND_ROOM
  __memcpy_chk(copy, text, any_below(6), 4); // fails: BEYOND_ROOM
#endif
}
