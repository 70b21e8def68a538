// expect: unsafe nontermination | --property termination -DIDLE
// expect: unknown may-not-end | --property termination --engine bmc -DIDLE
// expect: unsafe nontermination | --property termination -DCOUNTS
// expect: unsafe nontermination | --check nontermination -DCOUNTS
// While termination is checked, no loop is dropped or closed.
int main(void) {
#ifdef IDLE
  for (;;) {} // fails: IDLE
#else
  for (unsigned i = 0; i != 1; i += 2) {} // fails: COUNTS
#endif
}
