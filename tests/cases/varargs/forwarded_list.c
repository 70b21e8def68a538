// expect: safe
// expect: safe | --data-model ILP32
// expect: unsafe assertion | -DBUG
// expect: unsafe assertion | --data-model ILP32 -DBUG
// repeat: reuse ll
#include <assert.h>
#include <stdarg.h>
extern short __VERIFIER_nondet_short(void);
static long vtotal(int n, va_list ap) {
  long total = 0;
  while (n--) total = 2 * total + va_arg(ap, int);
  return total;
}
static long total(int n, ...) {
  va_list ap, again;
  va_start(ap, n);
  va_copy(again, ap);
  long first = vtotal(n, ap), second = vtotal(n, again);
  va_end(again);
  va_end(ap);
  assert(first == second);
  return first;
}
int main(void) {
  int x = __VERIFIER_nondet_short();
#ifdef BUG
  assert(total(3, 1, x, 5) == total(3, x, 1, 5)); // fails: BUG
#else
  assert(total(3, 1, x, 5) == 9 + 2 * x);
#endif
}
