// expect: safe | --entry copies
// expect: unsafe vararg | --entry starts -DUNSTARTED
// expect: unknown precondition | --entry reads
// A `va_list` parameter was started by the caller, who also knows what is in it.
#include <stdarg.h>

int copies(va_list list) {
  va_list copy;
  va_copy(copy, list);
  va_end(copy);
  return 0;
}

int starts(void) {
  va_list own;
  return va_arg(own, int); // fails: UNSTARTED
}

int reads(va_list list) { return va_arg(list, int); }
