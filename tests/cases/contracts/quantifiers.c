// flags: --entry=harness --max-work=3e8
// expect: safe
// expect: unsafe assertion | -DASSUMED
// expect: unsafe assertion | -DASSERTED
// expect: unsafe assertion | -DEXISTS
#include <stdlib.h>
void harness(void) {
  unsigned count, at;
  __CPROVER_assume(count > 1 && count < 1000000 && at < count);
  int *cells = malloc(count * sizeof *cells);
  __CPROVER_assume(cells != NULL);
#ifdef ASSUMED
  __CPROVER_assume(__CPROVER_forall { unsigned k; k < count - 1 ==> cells[k] > 0 });
#else
  __CPROVER_assume(__CPROVER_forall { unsigned k; k < count ==> cells[k] > 0 });
#endif
  __CPROVER_assert(cells[at] > 0, "one"); // fails: ASSUMED
#if defined ASSERTED
  cells[at] = 0;
#elif defined EXISTS
  __CPROVER_assert(__CPROVER_exists { unsigned k; k < count && cells[k] > 1 }, "some"); // fails: EXISTS
#endif
  __CPROVER_assert(__CPROVER_forall { unsigned k; k < count ==> cells[k] != 0 }, "all"); // fails: ASSERTED
}
