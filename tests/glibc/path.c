#include <libgen.h>

#include "differential.h"

int main(void) {
  for (int round = 0; round < 2000; round++) {
    char path[8] = "";
    for (unsigned i = below(sizeof path); i--;) path[i] = "//a."[below(4)];
    fold_text(round % 2 ? dirname(path) : basename(path));
    fold_bytes(path, sizeof path);
  }
  fold_text(dirname(NULL)), fold_text(basename(NULL));
  CHECK("dirname and basename", checksum);
}
