// expect: safe
// expect: unsafe overflow | -DSUBTRACTS
// expect: unsafe invalid-deref | -DCOUNT_IN_BYTES
// expect: unsafe assertion | -DUNSORTED
// repeat: ILP32
#include <stdlib.h>

#include "any_string.h"
static int compare(const void *left, const void *right) {
  int a = *(const int *)left, b = *(const int *)right;
#ifdef SUBTRACTS
  return a - b; // fails: SUBTRACTS
#endif
  return (a > b) - (a < b);
}
int main(void) {
  int numbers[4];
  for (int i = 0; i < 4; i++) numbers[i] = __VERIFIER_nondet_int();
  int key = numbers[0];
#if defined COUNT_IN_BYTES
  qsort(numbers, sizeof numbers, sizeof *numbers, compare); // fails: COUNT_IN_BYTES
#elif !defined UNSORTED
  qsort(numbers, 4, sizeof *numbers, compare);
  for (int i = 1; i < 4; i++) assert(numbers[i - 1] <= numbers[i]);
#endif
  assert(bsearch(&key, numbers, 4, sizeof *numbers, compare)); // fails: UNSORTED
}
