#include <stdlib.h>
#include <string.h>
struct flags { unsigned low : 3; int high : 5; union { int bits; float real; }; };
struct packet { int length; short data[]; };
static int wide[1000000];
static int twice(int x) { return 2 * x; }
static void set(int *cell) {
  *cell = 9;
}
int main(void) {
  struct flags flags = {5, -3, {.real = 1.5f}};
  flags.high = 7;
  const char *text = "a\"b\n";
  int (*operation)(int) = twice;
  int grid[2][3] = {{1, 2, 3}, {4, 5, 6}};
  set(&grid[0][1]);
  wide[500000] = operation(4);
  struct packet *packet = malloc(sizeof *packet + 3 * sizeof(short));
  packet->data[1] = -2;
  int *cells = calloc(10, sizeof *cells);
  int *middle = cells + 4;
  char *odd = (char *)cells + 3, *copy = strdup("copy");
  int length = 2, sized[length], *stale;
  sized[1] = 4;
  { int inner = 1; stale = &inner; }
  free(packet);
  return *stale;
}
