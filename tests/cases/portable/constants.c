// A static variable and an enumerator keep the formula of their definition.
// expect: safe | --portable-sizes
// expect: safe | --portable-sizes --no-slice
// expect: unsafe alloc-size | --portable-sizes -DENUMERATOR
// expect: unsafe alloc-size | --portable-sizes -DTABLE
// expect: unsafe alloc-size | --portable-sizes -DCHANGED
// repeat: ILP32
#include <stdlib.h>
enum { ROW = 4 * sizeof(int), TWO_ROWS = 2 * ROW, WRITTEN_OUT = 16 };
static const size_t UNIT = sizeof(int);
size_t changing = 3 * sizeof(int);
static const struct { const char *name; unsigned size; } kinds[] = {{"int", sizeof(int)}, {"float", sizeof(float)}};
#define ALLOCATE(size) free((int *)malloc(size))
static int shadowed(int ROW) { return ROW++; }
int main(void) {
  static const size_t local = 2 * sizeof(int);
  const int folded = sizeof(int);
  switch (shadowed(4)) {
  case folded: break;
  case ROW:
  default: abort();
  }
  ALLOCATE(TWO_ROWS);
  ALLOCATE(3 * UNIT);
  ALLOCATE(changing + local);
  ALLOCATE(kinds[0].size);
#ifdef ENUMERATOR
  ALLOCATE(WRITTEN_OUT); // fails: ENUMERATOR
#endif
#ifdef TABLE
  ALLOCATE(kinds[1].size); // fails: TABLE
#endif
#ifdef CHANGED
  ALLOCATE(changing = 12); // fails: CHANGED
#endif
}
