// expect: safe | --engine bmc
// expect: safe | --engine bmc --check unfreed-at-exit,invalid-deref,invalid-free
// expect: unsafe invalid-deref | --engine bmc -DUSED
// expect: unsafe invalid-free | --engine bmc -DTWICE
// expect: unsafe memory-leak | --engine bmc -DDROPPED
// expect: unsafe memory-leak | --engine bmc -DBEFORE_ASSUMING
// expect: unsafe unfreed-at-exit | --engine bmc --check unfreed-at-exit -DKEPT
// expect: unsafe invalid-deref | --engine bmc -DOUT_OF_SCOPE
// expect: unsafe uninitialized | --engine bmc -DUNSET
// repeat: ILP32 reuse
// Each block exists, or has been freed, on only some of the merged paths.
#include <stdlib.h>
extern int __VERIFIER_nondet_int(void);
extern void __VERIFIER_assume(int);
int *blocks[4];
int main(void) {
  int freed[4], set, *local = 0;
  for (int i = 0; i < 4; i++) {
    if (__VERIFIER_nondet_int()) blocks[i] = malloc(sizeof(int)); // fails: KEPT
    if ((freed[i] = __VERIFIER_nondet_int())) free(blocks[i]);
  }
  if (freed[0]) set = 1;
  if (freed[1] && freed[2]) {
    int inner = 0;
    local = &inner;
  }
#ifdef USED
  if (blocks[2] && !freed[1]) *blocks[2] = 1; // fails: USED
#elif defined TWICE
  if (!freed[1]) free(blocks[3]), freed[3] = 1; // fails: TWICE
#elif defined DROPPED
  if (freed[1]) blocks[2] = 0; // fails: DROPPED
#elif defined BEFORE_ASSUMING
  if (freed[1] == 5) blocks[2] = 0; // fails: BEFORE_ASSUMING
  __VERIFIER_assume(freed[1] != 5);
#elif defined KEPT
  freed[3] |= freed[0];
#elif defined OUT_OF_SCOPE
  if (local) *local = 1; // fails: OUT_OF_SCOPE
#elif defined UNSET
  if (freed[1] && set) abort(); // fails: UNSET
#endif
  if (freed[0] && !set || local && !freed[1]) abort();
  for (int i = 0; i < 4; i++) {
    if (freed[i] || !blocks[i]) continue;
    *blocks[i] = i;
    free(blocks[i]);
  }
}
