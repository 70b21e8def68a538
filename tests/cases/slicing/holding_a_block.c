// expect: safe
// expect: safe | --property valid-memsafety
// expect: unsafe memory-leak | -DOVERWRITES
// expect: unsafe memory-leak | --property valid-memsafety -DOVERWRITES
// expect: unsafe memory-leak | -DIN_PART
// Nothing reads these stores, but they decide whether the block is lost.
#include <stdlib.h>
union { void *pointer; unsigned short parts[4]; } keeper;
int main(void) {
  keeper.pointer = malloc(4);
#if defined OVERWRITES
  keeper.pointer = 0; // fails: OVERWRITES
#elif defined IN_PART
  keeper.parts[0] = 0; // fails: IN_PART
#endif
}
