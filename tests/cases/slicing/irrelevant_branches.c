// expect: safe
// expect: safe | --property unreach-call
// expect: unsafe assertion | -DBUG
// repeat: ILP32
// There are 2^64 paths and a loop of any length, and the assertion depends on none of them.
extern unsigned __VERIFIER_nondet_uint(void);
void reach_error(void);
struct totals { unsigned odd, count; } totals;
static void note(struct totals *into, unsigned value) {
  into->count++;
  if (value % 2) totals.odd++;
}
int main(void) {
  unsigned hash = 0, rounds = __VERIFIER_nondet_uint();
  for (int i = 0; i < 64; i++) note(&totals, __VERIFIER_nondet_uint());
  for (unsigned i = 0; i < rounds; i++) hash = hash * 31 + totals.odd;
#ifdef BUG
  totals.count += rounds == 1000;
#endif
  if (totals.count != 64) reach_error(); // fails: BUG
}
