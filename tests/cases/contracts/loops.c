// flags: --entry=clear --max-work=3e8
// expect: safe
// expect: unsafe assertion | -DENTRY
// expect: unsafe assertion | -DSTEP
// expect: unsafe assertion | -DMEASURE
// expect: unsafe assertion | -DAFTER
// expect: unknown weak-contract | -DWEAK
#include <cinch.h>
#ifndef AFTER
#define AFTER 0
#endif
void clear(int *cells, int count)
  cinch_requires(count >= 0 && count < 1000000 && cinch_fresh(cells, count * sizeof *cells))
  cinch_ensures(cinch_forall(k, 0, count, cells[k] == AFTER)) // fails: AFTER
{
  int i = 0;
#ifdef ENTRY
  i = count > 0;
#endif
  while (i < count)
    cinch_loop_invariant(0 <= i && i <= count)
#ifndef WEAK
    cinch_loop_invariant(cinch_forall(k, 0, i, cells[k] == 0)) // fails: ENTRY STEP
#endif
#ifdef MEASURE
    cinch_decreases(i) // fails: MEASURE
#else
    cinch_decreases(count - i)
#endif
  {
#ifdef STEP
    cells[i++] = count == 3;
#else
    cells[i++] = 0;
#endif
  }
}
