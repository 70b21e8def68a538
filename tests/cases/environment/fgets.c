// expect: safe
// expect: unsafe invalid-deref | -DTOO_LONG
// expect: unsafe invalid-deref | -DZERO_BYTE
// expect: unsafe uninitialized | -DUNCHECKED
// expect: unsafe invalid-deref | -DGETS
// repeat: ILP32
#include <assert.h>
#include <stdio.h>
#include <string.h>
char *gets(char *);
int main(void) {
  char line[16];
#if TOO_LONG
  fgets(line, sizeof line + 1, stdin); // fails: TOO_LONG
#elif GETS
  gets(line); // fails: GETS
#elif UNCHECKED
  fgets(line, sizeof line, stdin);
  puts(line); // fails: UNCHECKED
#endif
  if (!fgets(line, sizeof line, stdin)) {
    assert(feof(stdin) || ferror(stdin));
    return 1;
  }
  char *newline = strchr(line, '\n');
  assert(!newline || !newline[1]);
#if ZERO_BYTE
  line[strlen(line) - 1] = 0; // fails: ZERO_BYTE
#endif
}
