// Sizes are mathematical integers, and stay formulas through any arithmetic.
// expect: safe | --portable-sizes
// expect: safe | --portable-sizes --no-slice
// expect: unsafe alloc-size | --portable-sizes -DSUM
// expect: unsafe alloc-size | --portable-sizes -DINPUT
// expect: unsafe alloc-size | --portable-sizes -DCOUNT
// expect: unsafe alloc-size | --portable-sizes -DHALF
// expect: unsafe alloc-size | --portable-sizes -DROUNDED
// expect: unsafe alloc-size | --portable-sizes -DVARIABLE
// repeat: ILP32
#include <stdlib.h>
unsigned char __VERIFIER_nondet_uchar(void);
size_t __VERIFIER_nondet_size_t(void);
#define ALLOCATE(size) free((double *)malloc(size))
int main(void) {
  size_t any = __VERIFIER_nondet_size_t(), few = __VERIFIER_nondet_uchar();
  short table[7], variable[few + 1];
  ALLOCATE(any * sizeof(double));
  ALLOCATE(sizeof(double) * any * few + sizeof(double));
  ALLOCATE(sizeof(double) << 3);
  ALLOCATE(4 * sizeof(double) / 2);
  ALLOCATE(sizeof table / sizeof table[0] * sizeof(double));
  ALLOCATE(sizeof variable / sizeof *variable * sizeof(double));
  ALLOCATE(sizeof(double[few + 1]));
  ALLOCATE(sizeof(double) + sizeof(int) - sizeof(unsigned));
  ALLOCATE(4096 - 4096 % sizeof(double));
  ALLOCATE((any + sizeof(double) - 1) / sizeof(double) * sizeof(double));
  size_t stepped = sizeof(double) + 1;
  ALLOCATE(--stepped);
  ALLOCATE(sizeof(double) + (few == 300));
#ifdef SUM
  ALLOCATE(sizeof(double) + 8); // fails: SUM
#endif
#ifdef INPUT
  ALLOCATE(sizeof(double) + (few == 77) * 8); // fails: INPUT
#endif
#ifdef COUNT
  ALLOCATE(few * 8); // fails: COUNT
#endif
#ifdef HALF
  ALLOCATE(sizeof(double) / 2 * 2); // fails: HALF
#endif
#ifdef ROUNDED
  ALLOCATE((3 * sizeof(double) + 15) & ~15); // fails: ROUNDED
#endif
#ifdef VARIABLE
  ALLOCATE(4 * sizeof variable); // fails: VARIABLE
#endif
}
