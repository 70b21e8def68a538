// expect: safe
// expect: unsafe assertion | -DWRONG_END
// expect: unknown inexact-model | -DCONTENTS
#include <assert.h>
#include <unistd.h>
int main(void) {
  int ends[2];
  char byte;
  if (pipe(ends)) return 1;
  assert(ends[0] != ends[1] && lseek(ends[0], 0, SEEK_SET) == -1);
#if WRONG_END
  assert(write(ends[0], "x", 1) == 1); // fails: WRONG_END
#endif
  if (write(ends[1], "x", 1) != 1 || read(ends[0], &byte, 1) != 1) return 1;
#if CONTENTS
  /* This holds, but the model keeps no contents. */
  assert(byte == 'x');
#endif
}
