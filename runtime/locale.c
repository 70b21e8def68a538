/* Locales. Only the C locale is modelled, so the functions that take a locale ignore it. */
#define _GNU_SOURCE
#include <ctype.h>
#include <langinfo.h>
#include <limits.h>
#include <locale.h>

#include "text.h"

/* Any other locale may be missing from the system, and programs often forget that. */
static int is_available(const char *name) {
  if (!*name) __cinch_note_assumption("the environment selects the C locale");
  else if (!is_same_text(name, "C") && !is_same_text(name, "POSIX")) {
    if (__cinch_any_bool()) __cinch_unsupported("locales other than C");
    errno = ENOENT;
    return 0;
  }
  return 1;
}

char *setlocale(int category, const char *name) {
  if ((unsigned)category > LC_IDENTIFICATION) {
    errno = EINVAL;
    return NULL;
  }
  return !name || is_available(name) ? "C" : NULL;
}

struct lconv *localeconv(void) {
  enum { NONE = CHAR_MAX };
  static struct lconv conventions = {".",  "",   "",   "",   "",   "",   "",   "",   "",   "",   NONE, NONE,
                                     NONE, NONE, NONE, NONE, NONE, NONE, NONE, NONE, NONE, NONE, NONE, NONE};
  return &conventions;
}

char *nl_langinfo(nl_item item) {
  switch (item) {
  case CODESET: return "ANSI_X3.4-1968";
  case RADIXCHAR: return ".";
  case THOUSEP: return "";
  default: __cinch_unsupported("this item of nl_langinfo");
  }
}

/* As in glibc, there is one object for the C locale, and freeing it does nothing. ctype.h reads its tables. */
locale_t newlocale(int categories, const char *name, locale_t base) {
  static struct __locale_struct c_locale;
  if (!name || (categories != 1 << LC_ALL && categories & ~LC_ALL_MASK)) {
    errno = EINVAL;
    return NULL;
  }
  c_locale.__ctype_b = *__ctype_b_loc();
  c_locale.__ctype_tolower = *__ctype_tolower_loc();
  c_locale.__ctype_toupper = *__ctype_toupper_loc();
  return is_available(name) ? &c_locale : NULL;
}

locale_t duplocale(locale_t locale) { return newlocale(LC_ALL_MASK, "C", NULL); }
void freelocale(locale_t locale) { __cinch_require_readable(locale, sizeof *locale); }

locale_t uselocale(locale_t locale) {
  static _Thread_local locale_t current;
  locale_t previous = current ? current : LC_GLOBAL_LOCALE;
  if (locale) current = locale;
  return previous;
}

#define UNWRAP(...) __VA_ARGS__
#define IN_LOCALE(type, name, parameters, arguments) \
  type(name) parameters;                             \
  type(name##_l)(UNWRAP parameters, locale_t locale) { return (name)arguments; }

#define CLASSIFIER(name, NAME)           \
  IN_LOCALE(int, is##name, (int c), (c)) \
  IN_LOCALE(int, isw##name, (unsigned c), (c))
FOR_EACH_CLASS(CLASSIFIER)

IN_LOCALE(int, tolower, (int c), (c))
IN_LOCALE(int, toupper, (int c), (c))
IN_LOCALE(unsigned, towlower, (unsigned c), (c))
IN_LOCALE(unsigned, towupper, (unsigned c), (c))
IN_LOCALE(unsigned long, wctype, (const char *name), (name))
IN_LOCALE(int, iswctype, (unsigned c, unsigned long class), (c, class))
IN_LOCALE(const int *, wctrans, (const char *name), (name))
IN_LOCALE(unsigned, towctrans, (unsigned c, const int *mapping), (c, mapping))
IN_LOCALE(char *, strerror, (int code), (code))
IN_LOCALE(char *, nl_langinfo, (nl_item item), (item))

#define FOR_STRINGS(CHAR, prefix)                                                                             \
  IN_LOCALE(int, prefix##coll, (const CHAR *left, const CHAR *right), (left, right))                          \
  IN_LOCALE(int, prefix##casecmp, (const CHAR *left, const CHAR *right), (left, right))                       \
  IN_LOCALE(int, prefix##ncasecmp, (const CHAR *left, const CHAR *right, size_t most), (left, right, most))   \
  IN_LOCALE(size_t, prefix##xfrm, (CHAR *target, const CHAR *source, size_t room), (target, source, room))    \
  IN_LOCALE(size_t, prefix##ftime, (CHAR *text, size_t room, const CHAR *format, const struct tm *date),      \
            (text, room, format, date))                                                                       \
  IN_LOCALE(float, prefix##tof, (const CHAR *text, CHAR **end), (text, end))                                  \
  IN_LOCALE(double, prefix##tod, (const CHAR *text, CHAR **end), (text, end))                                 \
  IN_LOCALE(long double, prefix##told, (const CHAR *text, CHAR **end), (text, end))                           \
  IN_LOCALE(long, prefix##tol, (const CHAR *text, CHAR **end, int base), (text, end, base))                   \
  IN_LOCALE(long long, prefix##toll, (const CHAR *text, CHAR **end, int base), (text, end, base))             \
  IN_LOCALE(unsigned long, prefix##toul, (const CHAR *text, CHAR **end, int base), (text, end, base))         \
  IN_LOCALE(unsigned long long, prefix##toull, (const CHAR *text, CHAR **end, int base), (text, end, base))

struct tm;
FOR_STRINGS(char, str)
FOR_STRINGS(wchar_t, wcs)
