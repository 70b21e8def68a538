// flags: --engine=bmc
// expect: safe
// expect: unknown unsupported | -DREACHED
// expect: unsafe assertion | -DBUG
char bytes[8];
unsigned nondet_unsigned(void);
int main(void) {
  unsigned half = nondet_unsigned(), at = half % 5 * (half % 5 < 3 ? 1 : 0) + half % 5;
#ifdef REACHED
  at += 5;
#endif
  _Bool is_readable = __CPROVER_r_ok(bytes + (at ^ half ^ half), 1);
#ifdef BUG
  __CPROVER_assert(!is_readable, ""); // fails: BUG
#endif
}
