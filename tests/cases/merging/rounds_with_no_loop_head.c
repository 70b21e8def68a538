// expect: unsafe assertion | --engine bmc -DJUMPS
// expect: unsafe assertion | --engine bmc -DARGUMENTS
// A round ends although no loop is there to be cut.
#include <assert.h>
#include <setjmp.h>
extern int __VERIFIER_nondet_int(void);
jmp_buf again;
int turns;
int main(int argc, char **argv) {
#ifdef JUMPS
  setjmp(again);
  turns++;
  if (__VERIFIER_nondet_int()) longjmp(again, 1);
  assert(turns != 2); // fails: JUMPS
#else
  int chosen = __VERIFIER_nondet_int();
  if (chosen >= 0 && chosen < argc) assert(argv[chosen][0] != 'x'); // fails: ARGUMENTS
#endif
}
