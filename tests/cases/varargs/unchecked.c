// expect: safe | --no-check vararg
// expect: unsafe assertion | --no-check vararg -DMISSING
// repeat: ILP32 ll
// With the kind off, an argument that was never passed has any value.
#include <assert.h>
#include <stdarg.h>
static int first(int n, ...) {
  va_list ap;
  va_start(ap, n);
  int value = va_arg(ap, int);
  va_end(ap);
  return value;
}
int main(void) {
#ifdef MISSING
  assert(first(0) != 1234); // fails: MISSING
#endif
  assert(first(1, 5) == 5);
}
