// expect: unknown may-not-end | --property termination -DIDLE
// expect: unknown timeout | --property termination --timeout 2 -DCOUNTS
// expect: unknown timeout | --check nontermination --timeout 2 -DCOUNTS
// While termination is checked, no loop is dropped or closed.
int main(void) {
#ifdef IDLE
  for (;;) {}
#else
  for (unsigned i = 0; i != 1; i += 2) {}
#endif
}
