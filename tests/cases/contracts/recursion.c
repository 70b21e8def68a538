// flags: --entry=depth --max-work=2e8 --no-check=stack-overflow
// expect: safe
// expect: unsafe assertion | -DBUG
#include <cinch.h>
#ifndef BUG
#define BUG 0
#endif
int depth(int n) cinch_requires(n >= 0 && n < 1000000) cinch_assigns()
  cinch_ensures(cinch_result == n) // fails: BUG
{
  return n == 0 ? 0 : depth(n - 1) + 1 + (BUG && n == 3);
}
