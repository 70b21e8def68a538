// expect: safe
// expect: unsafe assertion | -DNAN_ALLOWED
// expect: unsafe vararg | -DNARROW
// repeat: ILP32 reuse ll
#include <assert.h>
#include <stdarg.h>
extern double __VERIFIER_nondet_double(void);
extern long long __VERIFIER_nondet_longlong(void);
static double expected_double;
static long long expected_integer;
static void receive(int n, ...) {
  va_list ap;
  va_start(ap, n);
  assert(va_arg(ap, int) == 'c');
  assert(va_arg(ap, long double) == 0.1L);
  assert(va_arg(ap, double) == expected_double); // fails: NAN_ALLOWED
  assert(va_arg(ap, long long) == expected_integer); // fails: NARROW
  assert(va_arg(ap, double) == 0.5);
  va_end(ap);
}
int main(void) {
  expected_double = __VERIFIER_nondet_double();
  expected_integer = __VERIFIER_nondet_longlong();
#ifndef NAN_ALLOWED
  if (expected_double != expected_double) return 0;
#endif
#ifdef NARROW
  receive(5, (char)'c', 0.1L, expected_double, 7, 0.5f);
#else
  receive(5, (char)'c', 0.1L, expected_double, expected_integer, 0.5f);
#endif
}
