// expect: safe | --engine bmc
// expect: unsafe assertion | --engine bmc -DSECOND_ENTRY
// expect: unsafe assertion | --engine bmc -DTHROWN
#include <assert.h>
#include <setjmp.h>
extern int __VERIFIER_nondet_int(void);
jmp_buf caught;
int turns, thrown;
static void may_throw(void) {
  if (__VERIFIER_nondet_int()) longjmp(caught, 1);
}
static void count(void) {
  int i = 0;
  if (__VERIFIER_nondet_int()) goto inside;
  for (; i < 5; i++) {
    turns++;
  inside:
    may_throw();
  }
#ifdef SECOND_ENTRY
  assert(turns == 5); // fails: SECOND_ENTRY
#endif
}
int main(void) {
  if (setjmp(caught)) thrown = 1; else count();
#ifdef THROWN
  assert(!thrown || turns != 3); // fails: THROWN
#endif
  assert(turns <= 5 && (thrown || turns >= 4));
}
