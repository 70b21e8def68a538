#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <wchar.h>

#include "differential.h"

static char text[256], *end;
static wchar_t wide[256], *wide_end;
static unsigned length;

static void append(const char *piece) {
  do wide[length] = text[length] = *piece;
  while (*piece++ && ++length);
}

static void append_from(const char *letters, unsigned choices, unsigned most) {
  for (unsigned count = below(most + 1); count; count--) append((char[]){letters[below(choices)], 0});
}

static void start(void) {
  static const char *const starts[] = {"", "", "", "", "-", "-", "+", " ", "\t\n -", "- ", "+-", "                 "};
  length = errno = 0;
  end = NULL, wide_end = NULL;
  append(PICK(starts));
}

static void generate_integer(void) {
  static const char *const heads[] = {
    "", "", "", "", "0", "0x", "0X", "00x", "0x0x", "214748364", "429496729", "922337203685477580",
    "1844674407370955161", "0x7fffffffffffffff", "0xffffffff", "000000000000000000000000000000"};
  start();
  append(PICK(heads));
  append_from("0123456789aFzx -", below(2) ? 10 : 16, below(2) ? 2 : 22);
}

static void generate_real(void) {
  static const char *const edges[] = {
    "inf", "INFINITY", "infinit", "nan", "NaN(a_1)", "nan(", ".", "0x", "0x.p1", "1e", "1e+", "0e999999999999999999999",
    "1.7976931348623158e308", "1.797693134862315808e308", "2.4703282292062327e-324", "2.4703282292062328e-324",
    "2.2250738585072011e-308", "2.2250738585072012e-308", "2.2250738585072013e-308", "9007199254740993",
    "9007199254740993.00000000000000000000000001", "16777217", "3.4028235677973366e38", "7.006492321624085e-46",
    "0x1p-1074", "0x1.8p-1074", "0x1p-1075", "0x1.fffffffffffff8p1023", "1e-99999999999999999999", "1.2e4932"};
  static const char *const exponents[] = {"", "", "", "e", "e-", "E+", "e30", "e-31", "e-32", "e3", "e-4"};
  start();
  if (!below(4)) return append(PICK(edges));
  int is_hexadecimal = !below(4);
  append(is_hexadecimal ? "0x" : "");
  for (int part = 0; part < 2; part++) {
    append_from("0123456789abCDef", is_hexadecimal ? 16 : 10, below(2) ? 2 : 20);
    append(part || below(3) == 0 ? "" : ".");
  }
  append(is_hexadecimal ? below(2) ? "p-10" : "P" : PICK(exponents));
  append_from("0123456789", 10, 1 + is_hexadecimal);
}

static int any_base(void) {
  static const int bases[] = {0, 0, 0, 10, 10, 10, 16, 16, 2, 8, 11, 36, 1, 37, -1};
  return PICK(bases);
}

/* For some tiny results the model lets `errno` go either way. */
static void fold_rounded(double value, double least_normal) {
  fold_real(value);
  if (value != 0 && value >= -least_normal && value <= least_normal) errno = 0;
}

#define TEST(name, rounds, generate, statement)                       \
  for (int round = 0; round < rounds; round++) {                      \
    generate();                                                       \
    statement;                                                        \
    fold(errno), fold_offset(end, text), fold_offset(wide_end, wide); \
  }                                                                   \
  CHECK(name, checksum)

int main(void) {
  TEST("strtol", 500, generate_integer, fold(strtol(text, &end, any_base())));
  TEST("strtoul", 330, generate_integer, fold(strtoul(text, &end, any_base())));
  TEST("strtoll", 160, generate_integer, fold(strtoll(text, &end, any_base())));
  TEST("strtoumax", 160, generate_integer, fold(strtoumax(text, &end, any_base())));
  TEST("wcstol", 100, generate_integer, fold(wcstol(wide, &wide_end, any_base())));
  TEST("atoi", 100, generate_integer, fold(atoi(text)); fold(atol(text)); fold(atoll(text)));
  TEST("strtod", 260, generate_real, fold_rounded(strtod(text, &end), 0x1p-1022));
  TEST("strtof", 260, generate_real, fold_rounded(strtof(text, &end), 0x1p-126));
  TEST("strtold", 60, generate_real, fold_real(strtold(text, &end)));
  TEST("wcstof", 100, generate_real, fold_real(wcstof(wide, &wide_end)));
  TEST("wcstod", 100, generate_real, fold_real(wcstod(wide, &wide_end)));
}
