/* Messages for people: `perror`, err.h, error.h and syslog.h. Their arguments are checked, and their text goes nowhere.
 */
#include <stdarg.h>

#include "stream.h"

_Noreturn void exit(int);
/* Defined in printf.c. */
void __cinch_check_format(const char *format, va_list arguments);

static void check_message(const char *format, va_list arguments) {
  if (format) __cinch_check_format(format, arguments);
}

#define CHECK_MESSAGE(check, format) \
  va_list arguments;                 \
  va_start(arguments, format);       \
  check(format, arguments);          \
  va_end(arguments)

void perror(const char *prefix) {
  if (prefix) length_of(prefix);
  stream_of(stderr);
}

#define WARNING(warn, err)                                                      \
  void v##warn(const char *format, va_list list) { check_message(format, list); } \
  void warn(const char *format, ...) { CHECK_MESSAGE(check_message, format); }  \
  void v##err(int status, const char *format, va_list list) {                   \
    check_message(format, list);                                                \
    exit(status);                                                               \
  }                                                                             \
  void err(int status, const char *format, ...) {                               \
    CHECK_MESSAGE(check_message, format);                                       \
    exit(status);                                                               \
  }

WARNING(warn, err)
WARNING(warnx, errx)

void error(int status, int code, const char *format, ...) {
  CHECK_MESSAGE(__cinch_check_format, format);
  if (status) exit(status);
}

void openlog(const char *identity, int options, int facility) {}
void closelog(void) {}
void vsyslog(int priority, const char *format, va_list list) { __cinch_check_format(format, list); }
void syslog(int priority, const char *format, ...) { CHECK_MESSAGE(__cinch_check_format, format); }
void __syslog_chk(int priority, int level, const char *format, ...) { CHECK_MESSAGE(__cinch_check_format, format); }
