// CBMC's loops keep what their first iteration has shown. A block from that iteration is still cut.
// flags: --entry=harness --max-work=2e8
// expect: safe
// expect: unsafe assertion | -DBUG
// expect: not-safe | -DBLOCK
#include <stdlib.h>
size_t digits(const char *text, size_t length)
  __CPROVER_requires(length < 100000 && __CPROVER_is_fresh(text, length))
  __CPROVER_ensures(__CPROVER_return_value > 0 ==> text[0] <= '9') // fails: BUG
{
  size_t i = 0;
  for (; i < length; i++) __CPROVER_loop_invariant(i <= length) {
#ifdef BUG
    if (text[i] > '9' + (i == 0)) break;
#else
    if (text[i] > '9') break;
#endif
  }
  return i;
}
static int *made;
static int *counter(void) {
  if (!made) made = calloc(1, sizeof *made);
  __CPROVER_assume(made != NULL);
  return made;
}
void harness(void) {
#ifdef BLOCK
  int *(*volatile find)(void) = counter;
  for (int i = 0; i < 5; i++) __CPROVER_loop_invariant(i >= 0) __CPROVER_assert(++*find() < 4, "");
#else
  const char *text;
  size_t length;
  digits(text, length);
#endif
}
