// flags: --no-malloc-may-fail --max-work=2e8
// expect: safe | --entry str_*
// expect: unsafe invalid-deref | --entry str_* -DFAR
// A `str` only ever comes from str_new, which keeps a header in front of it.
#include <stdlib.h>

typedef char *str;

str str_new(unsigned char n) {
  unsigned char *p = calloc(n + 2, 1);
  p[0] = n;
  return (str)p + 1;
}

unsigned str_length(const str s) {
#ifdef FAR
  return (unsigned char)s[-2]; // fails: FAR
#endif
  return (unsigned char)s[-1];
}

void str_free(str s) { free(s - 1); }
