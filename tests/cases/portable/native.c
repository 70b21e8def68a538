// Without portable sizes, the numbers of this platform decide.
// expect: safe | --check alloc-size
// expect: safe | --check alloc-size --no-slice
// expect: unsafe alloc-size | --check alloc-size -DODD
// expect: unsafe alloc-size | --check alloc-size -DPOINTER
// expect: unsafe alloc-size | --check alloc-size -DCALLOC
// expect: unsafe alloc-size | --check alloc-size -DWRAPS
// repeat: ILP32
#include <stdlib.h>
struct triple { int a, b, c; };
unsigned short __VERIFIER_nondet_ushort(void);
size_t __VERIFIER_nondet_size_t(void);
int main(void) {
  size_t count = __VERIFIER_nondet_ushort();
  struct triple *some = malloc(count * 12), *none = malloc(0), *zeroed = calloc(3, 4);
  char *bytes = malloc(count);
#ifdef ODD
  some = malloc(count * 8); // fails: ODD
#endif
#ifdef POINTER
  some = malloc(sizeof some); // fails: POINTER
#endif
#ifdef CALLOC
  zeroed = calloc(2, 5); // fails: CALLOC
#endif
#ifdef WRAPS
  some = malloc(__VERIFIER_nondet_size_t() * sizeof *some); // fails: WRAPS
#endif
  free(some), free(none), free(zeroed), free(bytes);
}
