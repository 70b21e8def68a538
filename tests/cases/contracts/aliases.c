// flags: --entry=caller --max-work=2e8
// expect: safe
// expect: safe | -DSAME
// expect: unsafe assertion | -DOVERLAP
// expect: unsafe assertion | -DBUG
#include <cinch.h>
static int first(const char *bytes) cinch_requires(cinch_fresh(bytes, 4)) cinch_ensures(cinch_result == *bytes) {
  return *bytes;
}
int difference(const char *left, const char *right)
  cinch_requires(cinch_fresh(left, 4))
  cinch_requires(right == left || cinch_fresh(right, 4)) // fails: OVERLAP
#ifdef BUG
  cinch_ensures(right != left) // fails: BUG
#endif
  cinch_ensures(cinch_result == *left - *right)
{
  return first(left) - first(right);
}
void caller(void) {
  char bytes[8];
  cinch_any(bytes);
#if defined SAME || defined BUG
  cinch_assert(difference(bytes, bytes) == 0);
#elif defined OVERLAP
  difference(bytes, bytes + 3);
#else
  difference(bytes, bytes + 4);
#endif
}
