// A contract must hold after any earlier calls.
// flags: --entry=next --max-work=1e8
// expect: safe
// expect: unsafe invalid-deref | -DBUG
#include <cinch.h>
static unsigned turn;
int cells[4];
int next(void) cinch_assigns(turn) {
#ifdef BUG
  return cells[turn++]; // fails: BUG
#else
  return cells[turn++ % 4];
#endif
}
