// expect: safe
// expect: unsafe invalid-deref | -DOVERLAP
// expect: unsafe invalid-deref | -DREAD_ONLY
// expect: unsafe invalid-deref | -DLONG_FILL
// repeat: ILP32 ll
#include <assert.h>
#include <string.h>
extern unsigned char __VERIFIER_nondet_uchar(void);
int main(void) {
  char text[8] = "abcdefg", *literal = "literal";
  size_t n = __VERIFIER_nondet_uchar() % 8;
#if defined OVERLAP
  memcpy(text + 1, text, n); // fails: OVERLAP
#elif defined READ_ONLY
  memcpy(literal, text, n); // fails: READ_ONLY
#elif defined LONG_FILL
  memset(text + 2, 0, n); // fails: LONG_FILL
#endif
  memmove(text + 1, text, n);
  assert(text[3] == (n >= 3 ? 'c' : 'd'));
}
