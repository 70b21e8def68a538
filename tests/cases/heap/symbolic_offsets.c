// expect: safe
// expect: unsafe assertion | -DALIASED
// repeat: ILP32
#include <assert.h>
#include <stdlib.h>
extern unsigned __VERIFIER_nondet_uint(void);
int main(void) {
  unsigned n = __VERIFIER_nondet_uint(), i = __VERIFIER_nondet_uint(), j = __VERIFIER_nondet_uint();
  if (n > 1000000 || i >= n || j >= n) return 0;
  int *cells = calloc(n, sizeof *cells);
  cells[i] = 0x01020304;
  assert(((char *)cells)[4 * i + 1] == 3);
#ifndef ALIASED
  if (i != j)
#endif
    assert(cells[j] == 0); // fails: ALIASED
  free(cells);
}
