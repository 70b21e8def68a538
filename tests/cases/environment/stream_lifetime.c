// expect: safe
// expect: unsafe invalid-deref | -DUNCHECKED
// expect: unsafe invalid-deref | -DAFTER_CLOSE
// expect: unsafe invalid-deref | -DTWICE
// expect: unsafe invalid-deref | -DSTANDARD
// expect: unsafe invalid-free | -DFREED
// repeat: ILP32
#include <stdio.h>
#include <stdlib.h>
int main(void) {
  FILE *log = fopen("log", "a");
#ifndef UNCHECKED
  if (!log) return perror("log"), 1;
#endif
  fprintf(log, "start\n"); // fails: UNCHECKED
#if FREED
  free(log); // fails: FREED
#endif
  fclose(log);
  fclose(stdout);
#if AFTER_CLOSE
  fputs("end\n", log); // fails: AFTER_CLOSE
#elif TWICE
  fclose(log); // fails: TWICE
#elif STANDARD
  puts("end"); // fails: STANDARD
#endif
  /* The library still holds a stream that is left open. */
  fopen("other", "r");
}
