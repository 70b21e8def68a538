// The header of a flexible struct ends at its last member, or after its padding.
// expect: safe | --check alloc-size
// expect: unsafe alloc-size | --check alloc-size -DELEMENTS
// expect: unsafe alloc-size | --check alloc-size -DNO_HEADER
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
  ALLOCATE(text, count + 100);
#ifdef ELEMENTS
  ALLOCATE(packet, sizeof(struct packet) + count); // fails: ELEMENTS
#endif
#ifdef NO_HEADER
  ALLOCATE(text, 3); // fails: NO_HEADER
#endif
}
