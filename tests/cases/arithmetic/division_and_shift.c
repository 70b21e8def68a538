// expect: safe
// expect: unsafe division-by-zero | -DREMAINDER
// expect: safe | --no-check division-by-zero -DREMAINDER
// expect: unsafe shift | -DTOO_FAR
// expect: unsafe shift | -DNEGATIVE
// expect: unsafe shift | -DWIDE_AMOUNT
// expect: unsafe assertion | --no-check shift -DTOO_FAR
// repeat: ILP32
#include <assert.h>
extern unsigned char __VERIFIER_nondet_uchar(void);
int main(void) {
  int n = __VERIFIER_nondet_uchar();
#if defined REMAINDER
  assert(100 % n < n); // fails: REMAINDER
#elif defined TOO_FAR
  assert(8u >> n != 77); // fails: TOO_FAR
#elif defined NEGATIVE
  return 8u >> (n % 8 - 1); // fails: NEGATIVE
#elif defined WIDE_AMOUNT
  return 8u >> ((long long)n << 32); // fails: WIDE_AMOUNT
#endif
  assert(100 / (n + 1) <= 100 && 8u >> (n % 32) <= 8);
}
