// expect: unsafe assertion
// Endless paths, with and without forks, lie on both sides of the bug.
#include <assert.h>
extern int __VERIFIER_nondet_int(void);
int main(void) {
  unsigned spins = 0;
  if (__VERIFIER_nondet_int()) for (;;) spins++;
  if (!__VERIFIER_nondet_int()) for (;;) if (__VERIFIER_nondet_int()) spins++;
  while (__VERIFIER_nondet_int()) spins++;
  assert(spins != 3); // fails: always
  for (;;) {}
}
