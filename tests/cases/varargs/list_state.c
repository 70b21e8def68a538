// expect: safe
// expect: unsafe vararg | -DENDED
// expect: unsafe vararg | -DNOT_STARTED
// expect: unsafe vararg | -DCOPY_ENDED
// repeat: ILP32
#include <assert.h>
#include <stdarg.h>
static int twice(int n, ...) {
  va_list ap, copy;
#ifndef NOT_STARTED
  va_start(ap, n);
#endif
  int first = va_arg(ap, int); // fails: NOT_STARTED
  va_end(ap);
#if !defined ENDED && !defined COPY_ENDED
  va_start(ap, n);
#endif
#ifdef COPY_ENDED
  va_copy(copy, ap); // fails: COPY_ENDED
#endif
  int again = va_arg(ap, int); // fails: ENDED
  va_end(ap);
  return first + again;
}
int main(void) { assert(twice(1, 21) == 42); }
