// expect: safe | --engine symex
// expect: safe | --engine bmc
// expect: unsafe invalid-deref | --engine symex -DPAST_MEMBER
// expect: unsafe invalid-deref | --engine bmc -DPAST_MEMBER
// expect: unsafe memory-leak | --engine symex -DCLEARED
// expect: unsafe memory-leak | --engine bmc -DCLEARED
// expect: unsafe memory-leak | --engine symex -DONE_BYTE
// expect: unsafe memory-leak | --engine bmc -DONE_BYTE
// expect: unsafe memory-leak | --engine symex -DHASHED
// expect: unsafe memory-leak | --engine bmc -DHASHED
// repeat: ILP32
// A length or a mask that depends on the input does to a pointer what each of its values would.
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
extern unsigned __VERIFIER_nondet_uint(void);
struct { int count; char name[4], rest[4]; } record;
struct message { char text[8], *target, tail[8]; } from, to;
uintptr_t kept;
int main(void) {
  from.target = record.name;
  unsigned length = __VERIFIER_nondet_uint();
  if (length < sizeof to - 4 || length > sizeof to) return 0;
  memcpy(&to, &from, length);
#ifdef PAST_MEMBER
  to.target[5] = 1; // fails: PAST_MEMBER
#endif
  to.target[3] = 1;
  to.target = malloc(1);
  memset(&to, 0, __VERIFIER_nondet_uint() % 9);
#ifdef CLEARED
  memset(&to, 0, 10 + __VERIFIER_nondet_uint() % 2); // fails: CLEARED
#elif defined ONE_BYTE
  to.tail[0] = 0, ((char *)&to)[8] = 0; // fails: ONE_BYTE
#elif defined HASHED
  kept = (uintptr_t)malloc(1) & (255 | __VERIFIER_nondet_uint() % 1024); // fails: HASHED
#endif
}
