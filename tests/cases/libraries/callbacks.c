// flags: --max-work=2e8
// expect: safe | --entry each_byte
// expect: unsafe invalid-deref | --entry each_byte -DTRUSTS
// expect: safe | --entry duplicate
// expect: unsafe invalid-deref | --entry duplicate -DUNTESTED
#include <stddef.h>

int each_byte(const char *text, int (*visit)(void *user, char byte), void *user) {
  static const char steps[1] = {1};
  while (*text) {
    int answer = visit(user, *text);
#ifndef TRUSTS
    if (answer != 0) return answer;
#endif
    text += steps[answer]; // fails: TRUSTS
  }
  return 0;
}

int *duplicate(int value, void *(*allocate)(size_t)) {
  int *copy = allocate(sizeof *copy);
#ifndef UNTESTED
  if (!copy) return NULL;
#endif
  *copy = value; // fails: UNTESTED
  return copy;
}
