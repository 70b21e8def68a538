// expect: safe | --property termination
// expect: unsafe nontermination | --property termination -DBUG
// repeat: ILP32
extern unsigned __VERIFIER_nondet_uint(void);
static unsigned search(unsigned low, unsigned high, unsigned key) { // fails: BUG
  if (low >= high) return low;
  unsigned middle = (low + high) / 2;
  if (key <= middle) return search(low, middle, key);
#ifdef BUG
  return search(middle, high, key);
#else
  return search(middle + 1, high, key);
#endif
}
int main(void) { return search(0, 100, __VERIFIER_nondet_uint()); }
