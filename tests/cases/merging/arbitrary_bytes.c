// expect: safe | --engine bmc --check assertion
// expect: unsafe assertion | --engine bmc --check assertion -DAPART
// Reads of one never-written array agree where their indexes do.
#include <assert.h>
extern unsigned __VERIFIER_nondet_uint(void);
int main(void) {
  int cells[1000];
  unsigned i = __VERIFIER_nondet_uint() % 1000, j = __VERIFIER_nondet_uint() % 1000;
  int first = cells[i], second = cells[j], fifth = cells[5];
#ifdef APART
  assert(i + 1 != j || first != 77 || second != 78 || fifth != 79); // fails: APART
#endif
  assert((i != j || first == second) && (j != 5 || second == fifth));
}
