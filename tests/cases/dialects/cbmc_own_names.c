// expect: safe
// expect: unsafe assertion | -DEXPECTS_CBMCS
// repeat: ILP32
#include "parts/own_names.h"
#include <assert.h>
_Bool __CPROVER_overflow_plus(unsigned long a, unsigned long b) { return a == 3; }
char *__CPROVER_r_ok(const char *start) { return 0; }
__CPROVER_ssize_t (*unused)(void);
int main(void) {
  extern int __CPROVER_overflow_mult(int, int, int);
  char cells[2];
  assert(sizeof(__CPROVER_bool) == sizeof(int) && sizeof(__CPROVER_size_t) == 2);
  assert(__CPROVER_overflow_plus(3, 0) && __CPROVER_OBJECT_SIZE(0) == 7 && !__CPROVER_r_ok(cells));
#ifdef EXPECTS_CBMCS
  assert(__CPROVER_overflow_plus(-1UL, 1UL)); // fails: EXPECTS_CBMCS
#endif
  // The other names keep their meaning.
  assert(__CPROVER_overflow_minus(0u, 1u) && 2 * __CPROVER_POINTER_OFFSET(cells + 1) == 2);
  assert(__CPROVER_forall { int i; 0 <= i && i < 2 ==> __CPROVER_w_ok(cells + i) });
}
