// expect: unsafe assertion | --engine fuzz
// expect: unsafe assertion
// expect: unsafe assertion | --jobs 1
// Few paths stay in the loop for long, and the hash is beyond a solver.
#include <assert.h>
extern unsigned __VERIFIER_nondet_uint(void);
int main(void) {
  unsigned turns = 0, hash = 1;
  while (__VERIFIER_nondet_uint()) {
    hash = (hash ^ hash >> 15) * (__VERIFIER_nondet_uint() | 1) + turns;
    turns++;
    assert(turns < 3000 || hash % 1021 != 77); // fails: always
  }
}
