// expect: safe | --entry harness
// expect: unsafe assertion | --entry harness -DUNASSUMED
// expect: unsafe assertion | --entry harness -DREPEATS
// expect: unsafe assertion | --entry harness -DOTHER_ARGUMENT
// expect: unsafe assertion | --entry harness -DBREAKS_CONTRACT
// expect: unsafe invalid-deref | --entry harness -DWILD
// repeat: ILP32
int nondet_int(void);
int __CPROVER_uninterpreted_hash(int);
static int half(int even) {
  __CPROVER_precondition(even % 2 == 0, "even"); // fails: BREAKS_CONTRACT
  return even / 2;
}
void harness(void) {
  struct { int length, capacity, *cells; } list;
#ifndef UNASSUMED
  __CPROVER_assume(list.length < list.capacity);
#endif
  __CPROVER_assert(list.length != list.capacity, "there is room"); // fails: UNASSUMED
  int key = nondet_int(), same = key;
#ifdef REPEATS
  __CPROVER_assert(key == nondet_int(), "calls agree"); // fails: REPEATS
#endif
#ifdef OTHER_ARGUMENT
  same ^= 1;
#endif
  int hash = __CPROVER_uninterpreted_hash(key);
  __CPROVER_assert(hash == __CPROVER_uninterpreted_hash(same), "hashes agree"); // fails: OTHER_ARGUMENT
#ifndef BREAKS_CONTRACT
  key &= ~1;
#endif
  half(key);
#ifdef WILD
  __CPROVER_assume(list.cells);
  *list.cells = 0; // fails: WILD
#endif
}
