// expect: safe
// expect: safe | --no-slice
// expect: unsafe assertion | -DOFF_BY_ONE
// expect: unsafe assertion | -DONCE
// expect: unsafe overflow | -DSIGNED
// expect: unsafe overflow | -DNESTED
// expect: unsafe overflow | -DINPUTS
// expect: unsafe overflow | --engine fuzz -DINPUTS
// repeat: ILP32
// Billions of turns that only count are skipped, up to the very one that differs.
#include <assert.h>
extern int __VERIFIER_nondet_int(void);
static unsigned long long total;
static unsigned plus_two(unsigned value) { return value + 2; }
int main(void) {
  unsigned even = 0;
  int count = 0;
  for (unsigned long long i = 0; i < 10000000001; i++) {
    total += 3, even = plus_two(even);
    assert(even % 2 == 0);
#if defined ONCE
    assert(i != 7777777777); // fails: ONCE
#elif defined OFF_BY_ONE
    if (i == 5000000000) total++;
#elif defined SIGNED
    count++; // fails: SIGNED
#endif
  }
  assert(total == 30000000003 && even == (unsigned)20000000002); // fails: OFF_BY_ONE
#if defined NESTED
  for (;;) {
    for (int j = 0; j < 50000; j++) assert(j != even);
    count -= 2; // fails: NESTED
  }
#elif defined INPUTS
  while (__VERIFIER_nondet_int()) count++; // fails: INPUTS
#endif
}
