// expect: safe | --entry num_*
// expect: unsafe invalid-deref | --entry num_* -DWIDE
// expect: unsafe invalid-deref | --entry num_digit -DWIDE
// A pattern leaves out a `static` helper, whose every caller is in sight.
static int num_digit(int d) { return "0123456789"[d]; } // fails: WIDE

int num_last(unsigned n) {
#ifdef WIDE
  return num_digit(n % 16);
#endif
  return num_digit(n % 10);
}
