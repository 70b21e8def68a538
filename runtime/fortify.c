/* What `_FORTIFY_SOURCE` calls in place of the string functions. The last argument is the room that the compiler
 * saw at the target, in elements. The plain function runs first, since its report of an overflow says more. */
#define _GNU_SOURCE
#undef _FORTIFY_SOURCE
#include <stdlib.h>
#include <string.h>
#include <wchar.h>

#include "primitives.h"

size_t strlcpy(char *, const char *, size_t);
size_t strlcat(char *, const char *, size_t);
size_t wcslcpy(wchar_t *, const wchar_t *, size_t);
size_t wcslcat(wchar_t *, const wchar_t *, size_t);

_Noreturn void __chk_fail(void) { __cinch_fail("invalid-deref", "_FORTIFY_SOURCE detects a buffer overflow"); }

static void require_room(size_t needed, size_t room) {
  if (needed > room) __chk_fail();
}

/* `needed` is computed after the call, and may use its `result`. */
#define UNWRAP(...) __VA_ARGS__
#define FORTIFIED(type, name, parameters, arguments, needed) \
  type __##name##_chk(UNWRAP parameters, size_t room) {      \
    type result = name arguments;                            \
    require_room(needed, room);                              \
    return result;                                           \
  }

#define WITH_COUNT(type, name, Target, Source, needed) \
  FORTIFIED(type, name, (Target *target, Source source, size_t count), (target, source, count), needed)
#define WITHOUT_COUNT(name, CHAR, length) \
  FORTIFIED(CHAR *, name, (CHAR *target, const CHAR *source), (target, source), length(target) + 1)

#define FOR_ARRAYS(T, Element, mem)                    \
  WITH_COUNT(T *, mem##cpy, T, const T *, count)       \
  WITH_COUNT(T *, mem##pcpy, T, const T *, count)      \
  WITH_COUNT(T *, mem##move, T, const T *, count)      \
  WITH_COUNT(T *, mem##set, T, Element, count)

#define FOR_STRINGS(CHAR, str, stp)                                       \
  WITHOUT_COUNT(str##cpy, CHAR, str##len)                                 \
  WITHOUT_COUNT(stp##cpy, CHAR, str##len)                                 \
  WITHOUT_COUNT(str##cat, CHAR, str##len)                                 \
  WITH_COUNT(CHAR *, str##ncpy, CHAR, const CHAR *, count)                \
  WITH_COUNT(CHAR *, stp##ncpy, CHAR, const CHAR *, count)                \
  WITH_COUNT(CHAR *, str##ncat, CHAR, const CHAR *, str##len(target) + 1) \
  WITH_COUNT(size_t, str##lcpy, CHAR, const CHAR *, count)                \
  WITH_COUNT(size_t, str##lcat, CHAR, const CHAR *, count)

#define FOR_CONVERSIONS(To, From, whole, restartable, limited)                                            \
  WITH_COUNT(size_t, whole, To, const From *, count)                                                      \
  FORTIFIED(size_t, restartable, (To *target, const From **source, size_t count, mbstate_t *state),       \
            (target, source, count, state), count)                                                        \
  FORTIFIED(size_t, limited, (To *target, const From **source, size_t most, size_t count, mbstate_t *state), \
            (target, source, most, count, state), count)

FOR_ARRAYS(void, int, mem)
FOR_ARRAYS(wchar_t, wchar_t, wmem)
FOR_STRINGS(char, str, stp)
FOR_STRINGS(wchar_t, wcs, wcp)
FOR_CONVERSIONS(wchar_t, char, mbstowcs, mbsrtowcs, mbsnrtowcs)
FOR_CONVERSIONS(char, wchar_t, wcstombs, wcsrtombs, wcsnrtombs)
FORTIFIED(int, wctomb, (char *target, wchar_t character), (target, character), 1)
FORTIFIED(size_t, wcrtomb, (char *target, wchar_t character, mbstate_t *state), (target, character, state), 1)

void __explicit_bzero_chk(void *target, size_t count, size_t room) { __memset_chk(target, 0, count, room); }
