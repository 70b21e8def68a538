// expect: safe
// expect: unsafe uninitialized | -DBRANCH
// expect: unsafe uninitialized | -DBIT_FIELD
// expect: unsafe uninitialized | -DADDRESS
// expect: unsafe uninitialized | -DOUTPUT
// expect: unsafe assertion | --no-check uninitialized -DBRANCH
#include <assert.h>
#include <stdio.h>
struct flags { unsigned set : 3, unset : 3; int never; };
int main(void) {
  struct flags original, copy;
  int cells[4] = {0};
  original.set = 5;
  copy = original;
  int moved = copy.never;
#if defined BRANCH
  assert(moved != 12345); // fails: BRANCH
#elif defined BIT_FIELD
  if (copy.unset) return 1; // fails: BIT_FIELD
#elif defined ADDRESS
  cells[moved & 3] = 1; // fails: ADDRESS
#elif defined OUTPUT
  printf("%d\n", moved); // fails: OUTPUT
#endif
  assert(copy.set == 5 && (moved & 0) == cells[0]);
}
