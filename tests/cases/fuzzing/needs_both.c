// expect: unsafe assertion
// expect: unsafe assertion | --jobs 1
// Only the fuzzer gets through the hash, and only the solver through the equation behind it.
#include <assert.h>
extern unsigned __VERIFIER_nondet_uint(void);
int main(void) {
  unsigned hash = 1;
  for (int i = 0; i < 200; i++) hash = (hash ^ hash >> 15) * (__VERIFIER_nondet_uint() | 1) + 1;
  if (hash % 61 != 7) return 0;
  unsigned key = __VERIFIER_nondet_uint();
  assert(key * 2654435761u + 12345 != 0xdeadbeef); // fails: always
}
