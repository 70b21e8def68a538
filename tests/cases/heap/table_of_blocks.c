// expect: safe
// expect: unsafe memory-leak | -DOVERWRITTEN
// Whether the pointer is overwritten depends on the input.
#include <stdlib.h>
extern unsigned __VERIFIER_nondet_uint(void);
static void *table[100];
int main(void) {
  unsigned i = __VERIFIER_nondet_uint() % 100, j = __VERIFIER_nondet_uint() % 100;
  table[i] = malloc(1);
#ifndef OVERWRITTEN
  if (i != j)
#endif
    table[j] = NULL; // fails: OVERWRITTEN
}
