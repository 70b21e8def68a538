// expect: safe
// expect: unsafe invalid-deref | -DONE_MORE
extern unsigned __VERIFIER_nondet_uint(void);
static char cells[3000];
int main(void) {
  unsigned n = __VERIFIER_nondet_uint();
#ifdef ONE_MORE
  if (n > sizeof cells + 1) return 0;
#else
  if (n > sizeof cells) return 0;
#endif
  for (unsigned i = 0; i < n; i++) cells[i] = 1; // fails: ONE_MORE
}
