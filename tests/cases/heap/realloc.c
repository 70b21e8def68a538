// expect: safe
// expect: unsafe invalid-deref | -DOLD_POINTER
// expect: unsafe uninitialized | -DNEW_PART
// expect: unsafe memory-leak | --malloc-may-fail -DOVERWRITES
// repeat: ILP32
#include <assert.h>
#include <stdlib.h>
#include <string.h>
extern unsigned short __VERIFIER_nondet_ushort(void);
int main(void) {
  size_t n = __VERIFIER_nondet_ushort() + 1, m = __VERIFIER_nondet_ushort() + 1;
  char *text = realloc(NULL, n);
  if (!text) return 0;
  memset(text, 'x', n);
#ifdef OVERWRITES
  text = realloc(text, m); // fails: OVERWRITES
  free(text);
  return 0;
#endif
  char *grown = realloc(text, m);
#if defined OLD_POINTER
  text[0] = 0; // fails: OLD_POINTER
#elif defined NEW_PART
  assert(grown[m - 1] == 'x'); // fails: NEW_PART
#endif
  assert(grown[(n < m ? n : m) - 1] == 'x');
  free(grown);
}
