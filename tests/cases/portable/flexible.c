// A struct with a flexible member is a header and elements.
// expect: safe | --portable-sizes
// expect: safe | --portable-sizes --no-slice
// expect: unsafe alloc-size | --portable-sizes -DELEMENTS
// expect: unsafe alloc-size | --portable-sizes -DHEADER
// expect: unsafe alloc-size | --portable-sizes -DNO_HEADER
// expect: unsafe alloc-size | --portable-sizes -DSHORT
// repeat: ILP32
#include <stddef.h>
#include <stdlib.h>
struct packet { long stamp; short length; int words[]; };
struct text { int length; char bytes[]; };
struct old { int length; double cells[1]; };
unsigned char __VERIFIER_nondet_uchar(void);
#define ALLOCATE(type, size) free((struct type *)malloc(size))
int main(void) {
  size_t count = __VERIFIER_nondet_uchar();
  ALLOCATE(packet, sizeof(struct packet));
  ALLOCATE(packet, sizeof(struct packet) + count * sizeof(int));
  ALLOCATE(packet, offsetof(struct packet, words) + count * sizeof(int));
  ALLOCATE(packet, offsetof(struct packet, words[count]));
  ALLOCATE(text, sizeof(struct text) + count + 1);
  ALLOCATE(old, sizeof(struct old) + count * sizeof(double) - sizeof(double));
  ALLOCATE(old, count * sizeof(struct old));
#ifdef ELEMENTS
  ALLOCATE(packet, sizeof(struct packet) + count * 4); // fails: ELEMENTS
#endif
#ifdef HEADER
  ALLOCATE(packet, 16 + count * sizeof(int)); // fails: HEADER
#endif
#ifdef NO_HEADER
  ALLOCATE(text, count + 100); // fails: NO_HEADER
#endif
#ifdef SHORT
  ALLOCATE(packet, sizeof(struct packet) - sizeof(int)); // fails: SHORT
#endif
}
