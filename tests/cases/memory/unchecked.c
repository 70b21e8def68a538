// expect: unsafe invalid-deref
// expect: unknown unchecked-fault | --check assertion
// expect: safe undefined-behaviour | --no-slice --property no-overflow
extern int __VERIFIER_nondet_int(void);
int main(void) {
  int cell = 0, *p = __VERIFIER_nondet_int() ? &cell : 0;
  return *p; // fails: always
}
