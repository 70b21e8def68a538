// expect: safe
// expect: safe | --no-slice -DQUIET
// expect: unsafe assertion | -DBUG
// A turn that changes nothing of the slice closes its path.
#include <assert.h>
extern int __VERIFIER_nondet_int(void);
int is_locked;
unsigned requests;
int main(void) {
  while (__VERIFIER_nondet_int()) {
    int wants_lock = __VERIFIER_nondet_int();
    assert(!is_locked); // fails: BUG
    if (wants_lock) is_locked = 1;
#ifndef QUIET
    requests++;
#endif
#ifdef BUG
    if (requests == 3) continue;
#endif
    if (wants_lock) is_locked = 0;
  }
}
