// Each step moves the cursor by another distance, so the obligations are about long sums.
// flags: --entry=harness --engine=bmc --check=unsigned-overflow,assertion
// expect: safe
// expect: unsafe assertion | -DBUG
#ifndef BUG
#define BUG 0
#endif
unsigned long nondet_size(void);
void harness(void) {
  unsigned long size = nondet_size(), at = 0, left = size;
  for (int field = 0; field < 12; field++) {
    unsigned long length = field % 3 + 1;
    if (nondet_size() && length <= left) at += length, left -= length - (BUG && field == 11);
  }
  __CPROVER_assert(at <= size && size - at == left, ""); // fails: BUG
}
