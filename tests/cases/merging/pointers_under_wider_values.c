// expect: safe | --engine bmc
// expect: unsafe memory-leak | --engine bmc -DFIRST_LOST
// expect: unsafe invalid-deref | --engine bmc -DPAST_MEMBER
// expect: unsafe memory-leak | --engine bmc -DHALF_CLEARED
// repeat: ILP32
// One path has pointers where the other has one wider number, or a part of a pointer where the other has all of it.
#include <stdint.h>
#include <stdlib.h>
extern int __VERIFIER_nondet_int(void);
union {
  struct { char *first, *second; } pair;
#ifdef __SIZEOF_INT128__
  __int128 wide;
#else
  long long wide;
#endif
  short parts[2];
} shared;
struct { int count; char name[4], rest[4]; } record;
int main(void) {
  int has_pointers = __VERIFIER_nondet_int();
  if (has_pointers) {
#ifdef PAST_MEMBER
    shared.pair.first = record.name;
#else
    shared.pair.first = malloc(8);
#endif
    shared.pair.second = malloc(8);
  } else {
    shared.wide = __VERIFIER_nondet_int();
  }
#ifdef FIRST_LOST
  shared.pair.first = 0; // fails: FIRST_LOST
#else
  if (!has_pointers) return 0;
  shared.pair.first[5] = 1; // fails: PAST_MEMBER
#endif
#ifdef HALF_CLEARED
  if ((uintptr_t)shared.pair.first % 3 == 3) return 1;
  if (__VERIFIER_nondet_int()) shared.parts[0] = 0; // fails: HALF_CLEARED
#endif
}
