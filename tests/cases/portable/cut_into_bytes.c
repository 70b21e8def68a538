// A size that is taken apart loses its formula, which is no reason for an alarm.
// expect: unknown unsupported | --portable-sizes
#include <stdlib.h>
int main(void) {
  size_t size = sizeof(int), copy;
  for (size_t i = 0; i < sizeof size; i++) ((char *)&copy)[i] = ((char *)&size)[i];
  int *cell = malloc(copy);
  free(cell);
}
