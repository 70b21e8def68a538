// flags: --entry=harness --check=unsigned-overflow,conversion,pointer-arithmetic,unrelated-pointers,float-overflow,nan
// expect: safe
// expect: unsafe unsigned-overflow | -DWRAP
// expect: unsafe conversion | -DIMPLICIT
// expect: unsafe conversion | -DCAST
// expect: unsafe pointer-arithmetic | -DPAST
// expect: unsafe unrelated-pointers | --no-check=pointer-arithmetic -DORDER
// expect: unsafe float-overflow | -DHUGE
// expect: unsafe nan | -DZERO
// expect: safe | -DWRAP -DPRAGMA
char packet[16], other[16];
void harness(void) {
  unsigned n;
  __CPROVER_assume(n <= 16);
  char *end = packet + n;
  unsigned char left = 16 - n;
  float scale = n < 16 ? 1e30f : 0;
  _Bool is_zeroed = __CPROVER_forall { int i; (i >= 0 && i < sizeof packet) ==> packet[i] == 0 };
  __CPROVER_assert(is_zeroed, "");
#ifdef PRAGMA
#pragma CPROVER check push
#pragma CPROVER check disable "unsigned-overflow"
#endif
#if defined WRAP
  n--; // fails: WRAP
#elif defined IMPLICIT
  left = n * 16; // fails: IMPLICIT
#elif defined CAST
  n = (unsigned)(left - 1); // fails: CAST
#elif defined PAST
  end++; // fails: PAST
#elif defined ORDER
  n = end < other; // fails: ORDER
#elif defined HUGE
  scale *= scale; // fails: HUGE
#elif defined ZERO
  scale /= scale; // fails: ZERO
#endif
#ifdef PRAGMA
#pragma CPROVER check pop
#endif
}
