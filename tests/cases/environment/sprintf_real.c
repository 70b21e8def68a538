// expect: safe
// expect: unsafe invalid-deref | -DHUGE
// expect: not-safe | -DANY
#include <stdio.h>
double __VERIFIER_nondet_double(void);
int main(void) {
  double value = __VERIFIER_nondet_double();
  char text[16];
  sprintf(text, "%g", value);
  if (value > -1e6 && value < 1e6) sprintf(text, "%.2f", value);
#if HUGE
  sprintf(text, "%.2f", 1e13); // fails: HUGE
#elif ANY
  sprintf(text, "%.2f", value);
#endif
}
