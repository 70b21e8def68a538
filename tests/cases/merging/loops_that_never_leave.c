// expect: safe | --engine bmc
// expect: unsafe assertion | --engine bmc -DINSIDE
// expect: unsafe assertion | --engine bmc -DBESIDE
#include <assert.h>
extern int __VERIFIER_nondet_int(void);
int main(void) {
  unsigned state = 0;
  if (__VERIFIER_nondet_int()) {
    for (;;) {
#if defined INSIDE || defined BESIDE
      state = __VERIFIER_nondet_int() == (int)state + 7 ? state + 1 : 0;
#endif
#ifdef INSIDE
      assert(state != 20); // fails: INSIDE
#endif
    }
  }
#ifdef BESIDE
  state = 1;
#endif
  assert(state == 0); // fails: BESIDE
}
