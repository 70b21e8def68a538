// expect: safe
// expect: unsafe invalid-deref | -DBEYOND
// expect: unsafe invalid-deref | -DWRAPS
// repeat: ILP32
#include <assert.h>
#include <errno.h>
#include <stdint.h>
#include <stdlib.h>
int main(void) {
  void *other;
  char *block = aligned_alloc(64, 128);
  assert((uintptr_t)block % 64 == 0 && posix_memalign(&other, 3, 8) == EINVAL);
#if defined BEYOND
  block[128] = 0; // fails: BEYOND
#elif defined WRAPS
  *(char *)reallocarray(NULL, SIZE_MAX / 2 + 2, 2) = 0; // fails: WRAPS
#endif
  free(block);
}
