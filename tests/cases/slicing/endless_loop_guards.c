// expect: safe
// expect: safe | --no-slice
// expect: safe | -DCOUNTS=1
// expect: unsafe assertion | -DCOUNTS=4000000000u -DBUG
// expect: safe | -DCALLED
// expect: unsafe assertion | -DBUG
// A loop that may not end keeps the assertion from being reached, whether or not it seems to count.
#include <assert.h>
extern int __VERIFIER_nondet_int(void);
static void hang(void) { for (;;) {} }
int main(void) {
  int x = __VERIFIER_nondet_int();
#if defined COUNTS
  if (x == 7) for (unsigned i = 0; i != COUNTS; i += 2) {}
#elif defined CALLED
  if (x == 7) hang();
#elif !defined BUG
  while (x == 7) {}
#endif
  assert(x != 7); // fails: BUG
}
