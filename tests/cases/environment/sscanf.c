// expect: safe
// expect: unsafe division-by-zero | -DDIVIDES
// expect: unsafe invalid-deref | -DSHORT_NAME
#include <assert.h>
#include <stdio.h>
int main(void) {
  char line[8], name[8], short_name[4];
  int value;
  if (!fgets(line, sizeof line, stdin)) return 1;
  sscanf(line, "%s", name);
  if (sscanf(line, "n=%2d", &value) == 1) assert(line[0] == 'n' && value < 100);
#if DIVIDES
  if (sscanf(line, "n=%d", &value) == 1) return 100 / (value - 42); // fails: DIVIDES
#elif SHORT_NAME
  sscanf(line, "%s", short_name); // fails: SHORT_NAME
#endif
}
