/* What string.c and wide_string.c share. They define CHAR and NAME(narrow, wide). */
#include "differential.h"

enum { SIZE = 48, ROUNDS = 60 };
static CHAR left[SIZE], right[SIZE], target[2 * SIZE];
static size_t count;

/* Few letters, so that texts often share prefixes and parts. */
static CHAR any_character(void) {
  static const int letters[] = {'a', 'a', 'a', 'b', 'b', 'A', 'B', '_', ',', -23};
  return PICK(letters);
}

static void fill(CHAR *text, unsigned length) {
  for (unsigned i = 0; i < SIZE; i++) text[i] = i == length ? 0 : any_character();
}

static void generate(void) {
  fill(left, below(below(2) ? SIZE : 6));
  fill(right, below(below(4) ? 4 : SIZE));
  for (unsigned i = 0, shared = below(3) ? 0 : below(SIZE - 1); i < shared; i++) right[i] = left[i];
  right[SIZE - 1] = 0;
  fill(target, below(8));
  count = below(below(2) ? SIZE : 4);
}

#define TEST(name, statement)                      \
  for (int round = 0; round < ROUNDS; round++) {   \
    generate();                                    \
    statement;                                     \
  }                                                \
  CHECK(name, checksum)

static void fold_target(const void *result) {
  fold_offset(result, target);
  for (unsigned i = 0; i < SIZE + 8; i++) fold(target[i]);
}

static void fold_copy(CHAR *copy) {
  for (CHAR *at = copy; *at; at++) fold(*at);
  free(copy);
}

static void fold_tokens(void) {
  CHAR *rest;
  for (CHAR *text = left, *token; (token = NAME(strtok_r, wcstok)(text, right, &rest)); text = NULL) {
    fold_offset(token, left);
    fold_offset(rest, left);
  }
  fold_bytes(left, sizeof left);
}

static void test_shared_functions(void) {
  TEST("strlen", fold(NAME(strlen, wcslen)(left)));
  TEST("strnlen", fold(NAME(strnlen, wcsnlen)(left, count)));
  TEST("strcpy", fold_target(NAME(strcpy, wcscpy)(target, left)));
  TEST("stpcpy", fold_target(NAME(stpcpy, wcpcpy)(target, left)));
  TEST("strncpy", fold_target(NAME(strncpy, wcsncpy)(target, left, count)));
  TEST("stpncpy", fold_target(NAME(stpncpy, wcpncpy)(target, left, count)));
  TEST("strcat", fold_target(NAME(strcat, wcscat)(target, left)));
  TEST("strncat", fold_target(NAME(strncat, wcsncat)(target, left, count)));
  TEST("strxfrm", fold_target(target + NAME(strxfrm, wcsxfrm)(target, left, count)));
  TEST("mempcpy", fold_target(NAME(mempcpy, wmempcpy)(target, left, count)));
  TEST("memmove", fold_target(NAME(memmove, wmemmove)(target + below(4), target + below(4), count)));
  TEST("memset", fold_target(NAME(memset, wmemset)(target, *left, count)));
  TEST("strdup", fold_copy(NAME(strdup, wcsdup)(left)));
  TEST("strcmp", fold_sign(NAME(strcmp, wcscmp)(left, right)));
  TEST("strcoll", fold_sign(NAME(strcoll, wcscoll)(left, right)));
  TEST("strncmp", fold_sign(NAME(strncmp, wcsncmp)(left, right, count)));
  TEST("strcasecmp", fold_sign(NAME(strcasecmp, wcscasecmp)(left, right)));
  TEST("strncasecmp", fold_sign(NAME(strncasecmp, wcsncasecmp)(left, right, count)));
  TEST("memcmp", fold_sign(NAME(memcmp, wmemcmp)(left, right, count)));
  TEST("strchr", fold_offset(NAME(strchr, wcschr)(left, *right), left));
  TEST("strchrnul", fold_offset(NAME(strchrnul, wcschrnul)(left, *right), left));
  TEST("strrchr", fold_offset(NAME(strrchr, wcsrchr)(left, *right), left));
  TEST("memchr", fold_offset(NAME(memchr, wmemchr)(left, *right, count), left));
  TEST("strspn", fold(NAME(strspn, wcsspn)(left, right)));
  TEST("strcspn", fold(NAME(strcspn, wcscspn)(left, right)));
  TEST("strpbrk", fold_offset(NAME(strpbrk, wcspbrk)(left, right), left));
  TEST("strstr", fold_offset(NAME(strstr, wcsstr)(left, right), left));
  TEST("strtok_r", fold_tokens());
}
