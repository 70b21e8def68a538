// expect: safe | --property valid-memsafety
// expect: unsafe invalid-deref | --property valid-memsafety -DSHORT
// expect: unsafe invalid-deref | --property valid-memsafety -DMOVED
// repeat: ILP32
// Nobody knows whether this loop always ends, but every access in it is proved, and no check follows.
extern unsigned __VERIFIER_nondet_uint(void);
static void collatz(unsigned start) {
#ifdef SHORT
  unsigned *cells = __builtin_alloca(7);
#else
  unsigned *cells = __builtin_alloca(8);
#endif
  for (*cells = start; *cells > 1; *cells = *cells % 2 ? 3 * *cells + 1 : *cells / 2) {
    cells[1] = *cells; // fails: SHORT MOVED
#ifdef MOVED
    if (*cells == 16) cells++;
#endif
  }
}
int main(void) { collatz(__VERIFIER_nondet_uint()); }
