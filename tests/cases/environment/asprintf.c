// expect: safe
// expect: unsafe memory-leak | -DLEAK
// repeat: ILP32
#define _GNU_SOURCE
#include <assert.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
int main(void) {
  char *text;
  if (asprintf(&text, "%s-%03d", "item", 7) < 0) return 1;
  assert(!strcmp(text, "item-007"));
#ifndef LEAK
  free(text);
#endif
  text = NULL; // fails: LEAK
}
