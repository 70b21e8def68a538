// expect: safe undefined-behaviour | --no-slice --property unreach-call
// expect: safe undefined-behaviour | --no-slice --property unreach-call --engine bmc
// expect: unknown unchecked-fault | --property unreach-call -DONLY_PAST_IT
// expect: unknown unchecked-fault | --property unreach-call --engine bmc -DONLY_PAST_IT
// expect: unsafe assertion | --property unreach-call -DWITHOUT_IT
// A real run survives the overrun, so the property's promise is not enough to call the program safe.
extern int __VERIFIER_nondet_int(void);
extern void reach_error(void);
int main(void) {
  int cells[2], count = __VERIFIER_nondet_int() ? 2 : 3, *p = cells;
  p[count - 1] = 0;
#ifdef ONLY_PAST_IT
  if (count == 3) reach_error();
#elif defined WITHOUT_IT
  if (count >= 2) reach_error(); // fails: WITHOUT_IT
#endif
  if (count > 3) reach_error();
}
