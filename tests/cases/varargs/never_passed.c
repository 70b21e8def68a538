// expect: safe
// expect: unsafe vararg | -DTOO_FEW
// expect: unsafe vararg | -DWRONG_TYPE
// repeat: ILP32 reuse ll
#include <stdarg.h>
static int second(int n, ...) {
  va_list ap;
  va_start(ap, n);
  (void)va_arg(ap, int);
  int value = va_arg(ap, int); // fails: TOO_FEW WRONG_TYPE
  va_end(ap);
  return value;
}
int main(void) {
#if defined TOO_FEW
  return second(2, 10);
#elif defined WRONG_TYPE
  return second(2, 10, 20.0);
#else
  return second(2, 10, (char)0);
#endif
}
