// expect: safe | --engine bmc
// expect: unsafe assertion | --engine bmc -DSINE
// expect: unsafe assertion | --engine bmc -DPRINTED
// These functions are exact only for constants, which each of the merged paths had.
#include <assert.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
extern int __VERIFIER_nondet_int(void);
int main(void) {
  double angle = 1;
  size_t alignment = 16;
  if (__VERIFIER_nondet_int()) angle = 2, alignment = 32;
  free(aligned_alloc(alignment, 64));
  char text[8];
  snprintf(text, sizeof text, "%.1f", angle);
  assert(sin(angle) > 0.5 && text[1] == '.');
#ifdef SINE
  assert(sin(angle) > 0.9); // fails: SINE
#elif defined PRINTED
  assert(text[0] == '1'); // fails: PRINTED
#endif
}
