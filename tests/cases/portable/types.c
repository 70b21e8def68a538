// Which types share a size on every platform.
// expect: safe | --portable-sizes
// expect: safe | --portable-sizes --no-slice
// expect: unsafe alloc-size | --portable-sizes -DFLOAT
// expect: unsafe alloc-size | --portable-sizes -DRECORD
// expect: unsafe alloc-size | --portable-sizes -DMEMBER
// expect: unsafe alloc-size | --portable-sizes -DPOINTER
// expect: unsafe alloc-size | --portable-sizes -DROWS
// expect: unsafe alloc-size | --portable-sizes -DNAMES
// expect: unsafe alloc-size | --portable-sizes -DENUM
// repeat: ILP32
#include <stdint.h>
#include <stdlib.h>
typedef struct { int x; } first;
typedef struct { int y; } second;
struct node { struct node *next; };
typedef struct node *link;
enum colour { RED };
int main(void) {
  unsigned *same_but_for_sign = malloc(sizeof(int));
  first *record = malloc(2 * sizeof(first));
  link *links = malloc(sizeof(struct node *));
  const struct node *qualified = malloc(sizeof(struct node));
  uint8_t *bytes = malloc(sizeof(long) + 3);
  int *flat = malloc(sizeof(int[2][3])), (*rows)[3] = malloc(6 * sizeof(int));
  char (*names)[10] = malloc(20 * sizeof(char));
  enum colour *colours = malloc(sizeof *colours);
  void *untyped = malloc(3);
#ifdef FLOAT
  flat = malloc(sizeof(float)); // fails: FLOAT
#endif
#ifdef RECORD
  record = malloc(sizeof(second)); // fails: RECORD
#endif
#ifdef MEMBER
  record = malloc(sizeof(int)); // fails: MEMBER
#endif
#ifdef POINTER
  links = malloc(sizeof(void *)); // fails: POINTER
#endif
#ifdef ROWS
  rows = malloc(4 * sizeof(int)); // fails: ROWS
#endif
#ifdef NAMES
  names = malloc(10 + sizeof(int) * 5); // fails: NAMES
#endif
#ifdef ENUM
  colours = malloc(sizeof(int)); // fails: ENUM
#endif
  free(same_but_for_sign), free(record), free(links), free((void *)qualified), free(bytes);
  free(flat), free(rows), free(names), free(colours), free(untyped);
}
