// expect: safe | --engine bmc
// expect: unsafe vararg | --engine bmc -DSHORT
// repeat: ll
// The position in the list differs between the merged paths.
#include <stdarg.h>
extern int __VERIFIER_nondet_int(void);
struct large { long a, b, c; };
void take(int skips, ...) {
  va_list list;
  va_start(list, skips);
  if (skips) va_arg(list, struct large);
  va_arg(list, struct large); // fails: SHORT
  va_end(list);
}
int main(void) {
  struct large value = {0};
#ifdef SHORT
  take(__VERIFIER_nondet_int(), value);
#else
  take(__VERIFIER_nondet_int(), value, value);
#endif
}
