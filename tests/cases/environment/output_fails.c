// expect: safe
// expect: unsafe assertion | -DPRINTF
// expect: unsafe assertion | -DSHORT
// expect: unsafe uninitialized | -DUNWRITTEN
#include <assert.h>
#include <stdio.h>
#include <unistd.h>
int main(void) {
  /* None of these forks. */
  for (int i = 0; i < 200; i++) printf("%d\n", i), puts("x"), putchar('y'), fflush(stdout);
  int count = printf("%5d|%s", 42, "abc");
  assert(count == 9 || (count < 0 && ferror(stdout)));
  ssize_t written = write(1, "abcd", 4);
  assert(written == -1 || (written >= 1 && written <= 4));
  assert(fputc('x', stdin) == EOF);
  char bytes[4];
  bytes[0] = 1;
  fwrite(bytes, 1, 1, stdout);
#if PRINTF
  assert(count == 9); // fails: PRINTF
#elif SHORT
  assert(written == -1 || written == 4); // fails: SHORT
#elif UNWRITTEN
  fwrite(bytes, 1, 2, stdout); // fails: UNWRITTEN
#endif
}
