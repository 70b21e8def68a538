// expect: safe
// expect: unsafe invalid-deref | -DNO_TERMINATOR
// expect: unsafe invalid-deref | -DAPPENDS
// expect: unsafe invalid-deref | -DCUT
// expect: unsafe invalid-deref | -DOVERLAP
// expect: unsafe memory-leak | -DKEPT
// repeat: ILP32
#include <stdlib.h>
#include <string.h>

#include "any_string.h"
int main(void) {
  char text[20], joined[22] = "a/", cut[8];
  fill(text, sizeof text);
  size_t length = strlen(text);
#ifdef NO_TERMINATOR
  char *copy = malloc(length);
#else
  char *copy = malloc(length + 1);
#endif
  strcpy(copy, text); // fails: NO_TERMINATOR
  assert(strcmp(copy, text) == 0);
  free(copy);
#ifdef APPENDS
  strcat(joined, "/");
#endif
  strcat(joined, text); // fails: APPENDS
  assert(strlen(joined) >= length + 2);
  strncpy(cut, text, sizeof cut);
#ifndef CUT
  cut[sizeof cut - 1] = 0;
#endif
  copy = strdup(cut); // fails: CUT
  assert(strncmp(copy, text, sizeof cut - 1) == 0);
#ifdef OVERLAP
  strcpy(joined, joined + 1); // fails: OVERLAP
#endif
#ifndef KEPT
  free(copy);
#endif
  copy = NULL; // fails: KEPT
}
