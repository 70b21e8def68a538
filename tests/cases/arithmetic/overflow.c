// expect: safe
// expect: unsafe overflow | -DADD
// expect: unsafe overflow | -DMULTIPLY
// expect: unsafe overflow | -DNEGATE
// expect: unsafe overflow | -DQUOTIENT
// expect: unsafe overflow | -DSHIFT
// expect: unsafe overflow | -DFLOAT
// expect: unsafe overflow | -DCONSTANT
// expect: safe | --property no-overflow -DFLOAT
// repeat: ILP32
#include <limits.h>
extern int __VERIFIER_nondet_int(void);
int main(void) {
  int x = __VERIFIER_nondet_int(), result;
  short small = x;
  unsigned wraps = x * 3u + UINT_MAX;
  small++;
  result = small * 65535 + (int)(small * 0.0f);
#if defined ADD
  result = x + 1; // fails: ADD
#elif defined MULTIPLY
  result = small * 70000; // fails: MULTIPLY
#elif defined NEGATE
  result = -x; // fails: NEGATE
#elif defined QUOTIENT
  result = x / (__VERIFIER_nondet_int() | 1); // fails: QUOTIENT
#elif defined SHIFT
  result = 1 << (x & 31); // fails: SHIFT
#elif defined FLOAT
  result = (int)(x * 1.5); // fails: FLOAT
#elif defined CONSTANT
  result = INT_MAX + 1; // fails: CONSTANT
#endif
  return result == (int)wraps;
}
