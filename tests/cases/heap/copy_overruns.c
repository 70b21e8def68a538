// expect: safe
// expect: unsafe invalid-deref | -DBUG
#include <string.h>
extern unsigned char __VERIFIER_nondet_uchar(void);
int main(void) {
  char source[256] = {0}, target[50];
  size_t n = __VERIFIER_nondet_uchar();
#ifdef BUG
  if (n <= sizeof target + 1) memcpy(target, source, n); // fails: BUG
#else
  if (n <= sizeof target) memcpy(target, source, n);
#endif
}
