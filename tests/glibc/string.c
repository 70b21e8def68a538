#define _GNU_SOURCE
#include <stdlib.h>
#include <string.h>

#define CHAR char
#define NAME(narrow, wide) narrow
#include "string_functions.h"

int __xpg_strerror_r(int, char *, size_t);

static void fill_version(char *text) {
  unsigned length = below(6);
  for (unsigned i = 0; i < length; i++) text[i] = "00019.a"[below(7)];
  text[length] = 0;
}

int main(void) {
  test_shared_functions();
  TEST("strndup", fold_copy(strndup(left, count)));
  TEST("memccpy", fold_target(memccpy(target, left, *right, count)));
  TEST("memrchr", fold_offset(memrchr(left, *right, count), left));
  TEST("memmem", fold_offset(memmem(left, count, right, below(4)), left));
  TEST("strcasestr", fold_offset(strcasestr(left, right), left));
  TEST("strtok", for (char *text = left, *token; (token = strtok(text, right)); text = NULL) fold_text(token));
  TEST("strsep", for (char *rest = left; rest;) fold_text(strsep(&rest, right)));
  TEST("basename", left[below(SIZE - 1)] = '/'; left[SIZE - 1] = 0; fold_offset(basename(left), left));
  TEST("memfrob", fold_target(memfrob(target, count)));
  TEST("ffs", fold(ffs(next_bits() << count)); fold(ffsll(next_bits() << count)));
  for (int round = 0; round < 1500; round++) {
    fill_version(left);
    fill_version(right);
    fold_sign(strverscmp(left, right));
  }
  CHECK("strverscmp", checksum);
  for (int code = -2; code < 140; code++) {
    fold_text(strerror(code)), fold_text(strsignal(code));
    fold_text(strerror_r(code, target, 1 + below(24)));
    fold(__xpg_strerror_r(code, target, below(40)));
    fold_text(target);
  }
  CHECK("strerror", checksum);
}
