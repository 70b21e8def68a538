/* Output to the standard streams. The text goes nowhere, but every argument is read as the format says. */
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

void __cinch_output();
void __cinch_bad_format(void);
int __VERIFIER_nondet_int(void);

static int any_count(void) { return __VERIFIER_nondet_int(); }

int vprintf(const char *format, va_list arguments) {
  while (*format) {
    if (*format++ != '%') continue;
    while (*format && strchr("-+ #0123456789*", *format))
      if (*format++ == '*') __cinch_output(va_arg(arguments, int));
    size_t precision = SIZE_MAX;
    if (*format == '.') {
      precision = 0;
      if (*++format == '*') format++, precision = va_arg(arguments, int);
      while (*format >= '0' && *format <= '9') precision = 10 * precision + (*format++ - '0');
    }
    int longs = 0;
    for (; *format && strchr("hlLjzt", *format); format++)
      longs += *format == 'h' ? 0 : *format == 'L' || *format == 'j' ? 2 : 1;
    char conversion = *format++;
    if (conversion == '%') continue;
    if (conversion && strchr("diouxXc", conversion)) {
      if (longs > 1) __cinch_output(va_arg(arguments, long long));
      else if (longs && conversion != 'c') __cinch_output(va_arg(arguments, long));
      else __cinch_output(va_arg(arguments, int));
    } else if (conversion && strchr("aAeEfFgG", conversion)) {
      if (longs > 1) __cinch_output(va_arg(arguments, long double));
      else __cinch_output(va_arg(arguments, double));
    } else if (conversion == 's') {
      strnlen(va_arg(arguments, const char *), precision);
    } else if (conversion == 'p') {
      __cinch_output(va_arg(arguments, void *));
    } else {
      __cinch_bad_format();
      break;
    }
  }
  return any_count();
}

int printf(const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  int count = vprintf(format, arguments);
  va_end(arguments);
  return count;
}

int puts(const char *text) {
  strlen(text);
  return any_count();
}

int putchar(int character) {
  __cinch_output(character);
  return (unsigned char)character;
}
