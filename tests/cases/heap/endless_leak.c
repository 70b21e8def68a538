// expect: unsafe memory-leak
// The program never ends, so the leak cannot wait for an exit to be noticed.
#include <stdlib.h>
int main(void) {
  char *buffer = malloc(1);
  buffer = NULL; // fails: always
  for (unsigned turn = 0;; turn++) {}
}
