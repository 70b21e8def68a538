// expect: safe | --engine symex
// expect: safe | --engine bmc
// expect: unsafe invalid-deref | --engine symex -DPAST_MEMBER
// expect: unsafe invalid-deref | --engine bmc -DPAST_MEMBER
// expect: unsafe memory-leak | --engine symex -DSAME_HALF
// expect: unsafe memory-leak | --engine bmc -DSAME_HALF
// expect: unsafe memory-leak | --engine symex -DCOMPARED
// expect: unsafe memory-leak | --engine bmc -DCOMPARED
// Two parts of a pointer are the pointer, and one part that is written twice is not.
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
extern unsigned __VERIFIER_nondet_uint(void);
extern void __VERIFIER_assume(int);
struct { int count; char name[4], rest[4]; } record;
char *from, *to, *sentinels[2] = {0, (char *)-1};
uint32_t halves[4];
void keep(uintptr_t address) {
  halves[0] = address;
  halves[2 + __VERIFIER_nondet_uint() % 2] = 7;
#ifdef SAME_HALF
  halves[0] = address;
#else
  halves[1] = address >> 32;
#endif
} // fails: SAME_HALF
int main(void) {
  unsigned cut = __VERIFIER_nondet_uint();
  if (cut < 1 || cut > 7) return 0;
  from = record.name;
  memcpy(&to, &from, cut);
  memcpy((char *)&to + cut, (char *)&from + cut, 8 - cut);
  to[3] = 1;
#ifdef PAST_MEMBER
  to[5] = 1; // fails: PAST_MEMBER
#elif defined COMPARED
  to = malloc(1);
  if (to != sentinels[cut % 2]) to = 0; // fails: COMPARED
  __VERIFIER_assume(0);
#endif
  keep((uintptr_t)malloc(1));
}
