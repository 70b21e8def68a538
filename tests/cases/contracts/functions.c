// flags: --entry=caller --max-work=2e8
// expect: safe
// expect: unsafe assertion | -DPRE
// expect: unsafe assertion | -DPOST
// expect: unsafe assertion | -DWRITES
// expect: unknown weak-contract | -DWEAK
// expect: unknown unproved-contract | -DUNSEEN
// repeat: ILP32
#include <cinch.h>
int total, other;
int add(int *cell, int amount)
  cinch_requires(cinch_fresh(cell, sizeof *cell) && *cell >= 0 && *cell < 1000)
  cinch_requires(amount > 0 && amount < 10) // fails: PRE
  cinch_assigns(*cell, total)
  cinch_ensures(*cell == cinch_old(*cell) + amount) // fails: POST
#ifndef WEAK
  cinch_ensures(cinch_result == *cell)
#endif
{
#if defined POST
  amount += *cell == 7;
#elif defined WRITES
  other = 1; // fails: WRITES
#elif defined UNSEEN
  amount += *cell == 500;
#endif
  return total = *cell += amount;
}
void caller(void) {
  int cell = cinch_any_range(0, 100), amount = cinch_any_range(1, 9);
#ifdef PRE
  amount++;
#endif
  int sum = add(&cell, amount);
  cinch_assert(sum < 110 && other == 0);
}
