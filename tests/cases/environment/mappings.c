// expect: safe
// expect: unknown unsupported | -DFILE
// expect: unsafe invalid-deref | -DREAD_ONLY
// expect: not-safe | --engine absint -DREAD_ONLY
// expect: unsafe invalid-deref | -DPAST_THE_PAGE
// expect: unsafe invalid-deref | -DUNMAPPED
// repeat: ILP32
#include <assert.h>
#include <fcntl.h>
#include <stddef.h>
#include <sys/mman.h>
int main(void) {
  char *zeros = mmap(NULL, 100, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
#if FILE
  char *file = mmap(NULL, 100, PROT_READ, MAP_PRIVATE, open("data", O_RDONLY), 0);
#else
  char *file = mmap(NULL, 100, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
#endif
  if (zeros == MAP_FAILED || file == MAP_FAILED) return 1;
  assert(zeros[4095] == 0 && (size_t)zeros % 4096 == 0);
  zeros[0] = file[99];
#if READ_ONLY
  file[0] = 0; // fails: READ_ONLY
#elif PAST_THE_PAGE
  zeros[4096] = 0; // fails: PAST_THE_PAGE
#endif
  munmap(zeros, 100);
#if UNMAPPED
  return zeros[0]; // fails: UNMAPPED
#endif
}
