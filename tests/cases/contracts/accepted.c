// flags: --max-work=1e8
// expect: safe | --use-contract=wipe
// expect: unsafe assertion
// expect: unknown weak-contract | --use-contract=wipe -DWEAK
#include <cinch.h>
void wipe(int *cell) cinch_requires(cinch_writable(cell, sizeof *cell)) cinch_assigns(*cell)
#ifndef WEAK
  cinch_ensures(*cell == 0)
#endif
{
  cinch_assert(!"only the contract is meant"); // fails: always
}
int main(void) {
  int cell = 1;
  wipe(&cell);
  cinch_assert(cell == 0);
}
