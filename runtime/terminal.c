/* Terminals. Any descriptor may be one, with any settings. */
#include <stdarg.h>
#include <sys/ioctl.h>
#include <termios.h>

#include "descriptor.h"

int isatty(int number) { return !may_fail_on(number, 0); }

static int describe(int number, void *result, size_t size) {
  if (may_fail_on(number, 0)) return -1;
  __cinch_havoc(result, size);
  return 0;
}

int tcgetattr(int number, struct termios *settings) { return describe(number, settings, sizeof *settings); }

int tcsetattr(int number, int when, const struct termios *settings) {
  __cinch_require_readable(settings, sizeof *settings);
  return -may_fail_on(number, 0);
}

int tcflush(int number, int queue) { return -may_fail_on(number, 0); }
int tcdrain(int number) { return -may_fail_on(number, 0); }

int ioctl(int number, unsigned long request, ...) {
  if (request != TIOCGWINSZ) __cinch_unsupported("this request of ioctl");
  va_list arguments;
  va_start(arguments, request);
  struct winsize *size = va_arg(arguments, struct winsize *);
  va_end(arguments);
  return describe(number, size, sizeof *size);
}
