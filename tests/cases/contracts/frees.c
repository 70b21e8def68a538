// flags: --max-work=2e8 --no-malloc-may-fail
// expect: safe
// expect: unsafe invalid-deref | -DUSED
// expect: unsafe memory-leak | -DLOST
#include <cinch.h>
#include <stdlib.h>
int *make(void) cinch_assigns() cinch_ensures(cinch_fresh(cinch_result, sizeof(int)) && *cinch_result == 0) {
  return calloc(1, sizeof(int));
}
void release(int *cell) cinch_requires(cinch_fresh(cell, sizeof *cell)) cinch_frees(cell) cinch_ensures(cinch_freed(cell)) {
  free(cell);
}
int main(void) {
  int *cell = make();
  cinch_assert(*cell == 0);
#ifndef LOST
  release(cell);
#endif
#ifdef USED
  return *cell; // fails: USED
#endif
} // fails: LOST
