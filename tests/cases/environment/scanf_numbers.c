// expect: safe
// expect: unsafe overflow | -DUNBOUNDED
// expect: unsafe uninitialized | -DUNCHECKED
// expect: unsafe invalid-deref | -DSMALL_TARGET
// expect: unsafe vararg | -DNO_POINTER
// expect: unsafe assertion | -DNOT_A_NUMBER
// repeat: ILP32
#include <assert.h>
#include <stdio.h>
int main(void) {
  int value, other = 0;
  short small;
  double real;
#if UNBOUNDED
  if (scanf("%d", &value) == 1) return value + 1; // fails: UNBOUNDED
#elif UNCHECKED
  scanf("%d", &value);
  if (value) return 1; // fails: UNCHECKED
#elif SMALL_TARGET
  scanf("%d", &small); // fails: SMALL_TARGET
#elif NO_POINTER
  scanf("%d", other); // fails: NO_POINTER
#elif NOT_A_NUMBER
  if (scanf("%lf", &real) == 1) assert(real == real); // fails: NOT_A_NUMBER
#endif
  int count = scanf("%3d,%d", &value, &other);
  assert(count >= EOF && count <= 2);
  if (count >= 1) assert(value >= -99 && value <= 999);
  if (count < 2) assert(other == 0);
  int next = getchar();
  if (count == 2) assert(next < '0' || next > '9' || ferror(stdin));
}
