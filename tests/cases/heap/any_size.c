// expect: safe
// expect: unsafe invalid-deref | -DBUG
#include <stdlib.h>
extern unsigned __VERIFIER_nondet_uint(void);
int main(void) {
  unsigned n = __VERIFIER_nondet_uint(), i = __VERIFIER_nondet_uint();
  if (n == 0 || n > 100000000) return 0;
  double *samples = malloc(n * sizeof(double));
#ifdef BUG
  if (i <= n && n > 70000000) samples[i] = 1.5; // fails: BUG
#else
  if (i < n) samples[i] = 1.5;
#endif
  free(samples);
}
