/* Defines a function that ends in `format, ...` together with its twin that takes a `va_list`. */
#ifndef CINCH_VARIADIC_H
#define CINCH_VARIADIC_H

#include <stdarg.h>

/* `result` may use the leading parameters, `format` and `arguments`. Each leading parameter ends with a comma. */
#define FORMATTED(name, list_name, result, ...)                                    \
  int list_name(__VA_ARGS__ const CHAR *format, va_list arguments) { return result; } \
  int name(__VA_ARGS__ const CHAR *format, ...) {                                  \
    va_list arguments;                                                             \
    va_start(arguments, format);                                                   \
    int count = result;                                                            \
    va_end(arguments);                                                             \
    return count;                                                                  \
  }

#endif
