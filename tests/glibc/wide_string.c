#define _GNU_SOURCE
#include <errno.h>
#include <stdlib.h>
#include <wchar.h>

#define CHAR wchar_t
#define NAME(narrow, wide) wide
#include "string_functions.h"

static char bytes[SIZE], narrowed[SIZE];

static const char *narrow_left(void) {
  for (unsigned i = 0; i < SIZE; i++) bytes[i] = left[i];
  return bytes;
}

static void fold_outcome(long result) {
  fold(result);
  fold(errno);
  errno = 0;
}

int main(void) {
  test_shared_functions();
  TEST("wcswidth", fold(wcswidth(left, count)));
  TEST("mbstowcs", fold_outcome(mbstowcs(below(4) ? target : NULL, narrow_left(), count)); fold_target(NULL));
  TEST("wcstombs", fold_outcome(wcstombs(below(4) ? narrowed : NULL, left, count)); fold_bytes(narrowed, SIZE));
  TEST("mbsnrtowcs", const char *rest = narrow_left();
       fold_outcome(mbsnrtowcs(below(4) ? target : NULL, &rest, below(8), count, NULL)); fold_offset(rest, bytes));
  TEST("wcsnrtombs", const wchar_t *rest = left;
       fold_outcome(wcsnrtombs(below(4) ? narrowed : NULL, &rest, below(8), count, NULL)); fold_offset(rest, left));
  for (int value = -1; value < 300; value++) {
    char byte = value;
    wchar_t wide = 1;
    fold(btowc(value < 256 ? value : 0)), fold(wctob(value)), fold(wcwidth(value));
    for (size_t available = 0; available < 2; available++) {
      fold_outcome(mbrtowc(&wide, &byte, available, NULL)), fold(wide);
      fold_outcome(mbtowc(&wide, &byte, available)), fold(wide);
      fold_outcome(mblen(&byte, available));
    }
    fold_outcome(wcrtomb(narrowed, value, NULL)), fold_outcome(wctomb(narrowed, value)), fold(*narrowed);
  }
  CHECK("single characters", checksum);
}
