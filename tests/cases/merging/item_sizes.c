// flags: --engine=bmc --check=assertion --max-work=4e8
// expect: safe
// expect: unsafe assertion | -DBUG
#ifndef BUG
#define BUG 0
#endif
unsigned long nondet_size(void);
int main(void) {
  unsigned long count = nondet_size(), size = nondet_size(), at = nondet_size(), bytes;
  __CPROVER_assume(size <= 8);
  if (__builtin_mul_overflow(count, size, &bytes) || at >= count + (BUG && size == 8)) return 0;
  __CPROVER_assert(at * size + size <= bytes, ""); // fails: BUG
}
