int __VERIFIER_nondet_int(void);
int main(void) {
  int people = __VERIFIER_nondet_int();
  return people == 7 ? 100 / (people - 7) : 0;
}
