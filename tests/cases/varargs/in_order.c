// expect: safe
// expect: unsafe assertion | -DSWAPPED
// repeat: ILP32 reuse ll
// More arguments than any calling convention has registers, read in a loop.
#include <assert.h>
#include <stdarg.h>
extern int __VERIFIER_nondet_int(void);
static void collect(int *out, int n, ...) {
  va_list ap;
  va_start(ap, n);
  for (int i = 0; i < n; i++) out[i] = va_arg(ap, int);
  va_end(ap);
}
int main(void) {
  int a = __VERIFIER_nondet_int(), b = __VERIFIER_nondet_int(), got[9];
#ifdef SWAPPED
  collect(got, 9, 1, 2, 3, 4, 5, 6, 7, b, a);
#else
  collect(got, 9, 1, 2, 3, 4, 5, 6, 7, a, b);
#endif
  for (int i = 0; i < 7; i++) assert(got[i] == i + 1);
  assert(got[7] == a && got[8] == b); // fails: SWAPPED
}
