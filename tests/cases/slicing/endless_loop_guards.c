// expect: safe
// expect: safe | --no-slice
// expect: unknown timeout | --timeout 3 -DCOUNTS
// expect: safe | -DCALLED
// expect: unsafe assertion | -DBUG
// A loop that may not end keeps the assertion from being reached, whether or not it seems to count.
#include <assert.h>
extern int __VERIFIER_nondet_int(void);
static void hang(void) { for (;;) {} }
int main(void) {
  int x = __VERIFIER_nondet_int();
#if defined COUNTS
  if (x == 7) for (unsigned i = 0; i != 1; i += 2) {}
#elif defined CALLED
  if (x == 7) hang();
#elif !defined BUG
  while (x == 7) {}
#endif
  assert(x != 7); // fails: BUG
}
