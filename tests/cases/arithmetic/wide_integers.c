// expect: safe
// expect: unsafe overflow | -DSQUARED
#include <assert.h>
extern long __VERIFIER_nondet_long(void);
int main(void) {
  long x = __VERIFIER_nondet_long(), sum;
  __int128 wide = (__int128)x * 4;
  _Bool truth = wide;
  assert(wide >> 2 == x && truth == (x != 0));
  assert(__builtin_add_overflow(x, 1, &sum) == (x == __LONG_MAX__));
  assert(__builtin_bswap64(__builtin_bswap64(x)) == (unsigned long)x);
  if (x) assert(__builtin_ctzl(x) + __builtin_clzl(x) < 64 && __builtin_popcountl(x) > 0);
#ifdef SQUARED
  wide *= (__int128)1 << 64; // fails: SQUARED
#endif
}
