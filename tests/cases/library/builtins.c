// expect: safe
// expect: unsafe assertion | -DSTALE
// expect: unsafe assertion | -DHOST_ORDER
// repeat: ILP32
#include <arpa/inet.h>
#include <complex.h>
#include <stdatomic.h>

#include "any_string.h"
struct triple { long parts[3]; };
int main(void) {
  _Atomic struct triple shared = (struct triple){1, 2, 3};
  struct triple seen = atomic_exchange(&shared, ((struct triple){4, 5, 6}));
#ifndef STALE
  seen = shared;
#endif
  assert(atomic_compare_exchange_strong(&shared, &seen, seen)); // fails: STALE
  _Atomic long long counter = 1;
  assert(atomic_fetch_add(&counter, 2) == 1 && counter == 3);
  unsigned value = __VERIFIER_nondet_int();
  assert(ntohl(htonl(value)) == value);
#ifdef HOST_ORDER
  assert(htons(value) == (value & 0xFFFF)); // fails: HOST_ORDER
#endif
  double complex z = 3 + 4 * I;
  assert(cabs(z) == 5 && z * conj(z) == 25 && creal(z / z) == 1);
  assert(__builtin_strlen("abc") == 3 && __builtin_popcount(value) <= 32 && __builtin_fma(2, 3, 4) == 10);
}
