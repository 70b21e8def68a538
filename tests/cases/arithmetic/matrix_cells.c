// expect: safe
// expect: safe | --engine symex
// expect: safe | --engine induction -DANY
// expect: unsafe invalid-deref | -DBUG
#include <cinch.h>

int main(void) {
  int rows = cinch_any_range(1, 256), cols = cinch_any_range(1, 256);
  short grid[rows][cols];
#if defined BUG
  grid[rows - 1][cols] = 1; // fails: BUG
#elif defined ANY
  grid[cinch_any_range(0, rows - 1)][cinch_any_range(0, cols - 1)] = 1;
#else
  grid[rows - 1][cols - 1] = 1;
#endif
}
