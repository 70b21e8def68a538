// flags: --entry=harness
// expect: safe
// expect: unsafe invalid-deref | --nondet-static
const unsigned first = 0;
unsigned used;
char cache[4];
void harness(void) {
  __CPROVER_assert(first == 0, "");
  cache[used] = 0; // fails: always
}
