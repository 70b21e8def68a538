#include <stdlib.h>
static void f(void) {
  char *p = malloc(4);
  p[0] = 1;
}
int main(void) {
  f();
  return 0;
}
