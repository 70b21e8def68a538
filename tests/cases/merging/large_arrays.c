// expect: safe | --engine bmc
// expect: unsafe assertion | --engine bmc -DCOLLIDES
// expect: unsafe assertion | --engine bmc -DWIPED
// repeat: ILP32
// An array costs what is accessed, whatever its size.
#include <assert.h>
#include <stdlib.h>
#include <string.h>
extern unsigned __VERIFIER_nondet_uint(void);
enum { COUNT = 1 << 24 };
unsigned cells[COUNT];
int main(void) {
  unsigned watched = __VERIFIER_nondet_uint() % COUNT, expected = 0;
  for (unsigned i = 1; i <= 8; i++) {
    unsigned at = __VERIFIER_nondet_uint() % COUNT;
    if (__VERIFIER_nondet_uint()) {
      cells[at] = i;
      if (at == watched) expected = i;
    } else if (__VERIFIER_nondet_uint()) {
      cells[100 * i] = 2 * i;
#ifndef COLLIDES
      if (100 * i == watched) expected = 2 * i;
#endif
    }
  }
  if (__VERIFIER_nondet_uint()) {
    memset(cells, 0, sizeof cells);
#ifndef WIPED
    expected = 0;
#endif
  }
  assert(cells[watched] == expected); // fails: COLLIDES WIPED
}
