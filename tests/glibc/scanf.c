#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <wchar.h>

#include "differential.h"

enum { SIZE = 128, ROUNDS = 2000 };

static const char *const integer_parts[] = {" ",
                                            "\n",
                                            "-",
                                            "+",
                                            "0",
                                            "0",
                                            "1",
                                            "7",
                                            "9",
                                            "42",
                                            "0x",
                                            "x",
                                            "f",
                                            ",",
                                            "%",
                                            "2147483648",
                                            "99999999999999999999",
                                            "(nil)"};
static const char *const real_parts[] = {" ",  "-", "+", "0",   "1",     "25", ".",   ".", "e", "E-",
                                         "0x", "p", "a", "inf", "inity", "i",  "nan", "(", ")"};
static const char *const text_parts[] = {" ", "\t", "a", "b", "cab", "z", "-", "]", "^", ",", "1"};

static const char *const integer_formats[] = {"%d",  "%i",  "%u",   "%o",  "%x",   "%2d",   "%1d",
                                              "%3i", "%2x", "%hhd", "%hu", "%ld",  "%lli",  "%zu",
                                              "%jx", "%p",  " %d",  ",%d", "%%%d", "%*d%d", "%d,"};
static const char *const real_formats[] = {"%f", "%lf", "%le", "%3lf", "%1f", "%5lg", "%*f%lf"};
static const char *const text_formats[] = {"%s",       "%2s",   "%c",    " %c",     "%3c",   "%[a-c]",
                                           "%2[a-c]",  "%[^,]", "%[]a]", "%[^]-]",  "%[a-]", "%[c-a]",
                                           "%[-a-c^]", "%ls",   "%2lc",  "%l[a-z]", "%*s%s", "a b%c"};

static void scan(const char *text, const char *format) {
  /* Aligned for any target. What a conversion leaves alone is compared too. */
  long long targets[2][2][SIZE / 2];
  int counts[2] = {-1, -1};
  wchar_t wide_text[SIZE], wide_format[SIZE];
  memset(targets, '~', sizeof targets);
  for (size_t i = 0; i <= strlen(text); i++) wide_text[i] = text[i];
  for (size_t i = 0; i <= strlen(format); i++) wide_format[i] = format[i];
  fold(sscanf(text, format, targets[0][0], &counts[0], targets[0][1]));
  fold(swscanf(wide_text, wide_format, targets[1][0], &counts[1], targets[1][1]));
  for (int kind = 0; kind < 2; kind++) {
    fold(counts[kind]);
    for (int i = 0; i < 8; i++) fold(targets[kind][0][i]), fold(targets[kind][1][i]);
  }
}

#define TEST(name, parts, formats)                                           \
  for (int round = 0; round < ROUNDS; round++) {                             \
    char text[SIZE] = "", format[SIZE];                                      \
    for (unsigned count = below(6); count--;) strcat(text, PICK(parts));     \
    strcat(strcpy(format, PICK(formats)), "%n");                             \
    scan(text, strcat(format, PICK(formats)));                               \
  }                                                                          \
  CHECK(name, checksum)

int main(void) {
  TEST("integers", integer_parts, integer_formats);
  TEST("reals", real_parts, real_formats);
  TEST("text", text_parts, text_formats);
  char *word;
  int first, second;
  fold(sscanf("  word 1 2", "%3$ms %2$d %1$d", &first, &second, &word));
  fold_text(word);
  fold(first - second);
  free(word);
  CHECK("allocation and order", checksum);
}
