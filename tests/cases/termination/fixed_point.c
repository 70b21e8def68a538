// expect: safe | --property termination
// expect: unsafe nontermination | --property termination -DBUG
// expect: unsafe nontermination | --property termination --engine symex --no-slice -DBUG
// repeat: ILP32
// Only the solver can find the one step that makes no progress.
extern int __VERIFIER_nondet_int(void);
int main(void) {
  int left = 20, code = __VERIFIER_nondet_int();
  if (code < 1000000 || code > 1000009) return 0;
#ifdef BUG
  int step = code - 1000000;
#else
  int step = code - 999999;
#endif
  while (left > 0) left -= step; // fails: BUG
}
