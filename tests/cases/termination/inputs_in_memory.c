// expect: safe | --property termination
// expect: unsafe nontermination | --property termination --engine symex -DBUG
// repeat: ILP32
// The loop never ends only if it reads the same again and again.
extern int __VERIFIER_nondet_int(void);
extern _Bool __VERIFIER_nondet_bool(void);
struct { int key; _Bool is_ready; int tries; } request = {123456, 1, 0};
int main(void) {
  while (request.key > 100000 && request.is_ready && request.tries < 3) { // fails: BUG
    request.key = __VERIFIER_nondet_int();
    request.is_ready = __VERIFIER_nondet_bool();
#ifndef BUG
    request.tries++;
#endif
  }
}
