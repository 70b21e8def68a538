/* An object costs what is written to it. */
#include <assert.h>
#include <stdlib.h>

int main(void) {
  size_t size = 1 << 30;
  char *block = malloc(size);
  block[0] = 1;
  block[size - 1] = 2;
  assert(block[0] + block[size - 1] == 3);
  free(block);
}
