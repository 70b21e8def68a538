// expect: safe
// expect: unsafe invalid-deref | -DEOF_AS_INDEX
// expect: unsafe assertion | -DERROR_PASSES
#include <assert.h>
#include <stdio.h>
static int counts[256];
int main(void) {
  int first = getchar();
#if EOF_AS_INDEX
  counts[first]++; // fails: EOF_AS_INDEX
#elif ERROR_PASSES
  if (first == EOF) assert(getchar() == EOF); // fails: ERROR_PASSES
#endif
  if (first == EOF) {
    if (feof(stdin)) assert(getchar() == EOF);
    return 0;
  }
  counts[first]++;
  ungetc(first, stdin);
  ungetc('x', stdin);
  assert(getchar() == 'x');
  char line[4];
  assert(fgets(line, sizeof line, stdin) && (unsigned char)line[0] == first);
}
