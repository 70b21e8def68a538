// expect: safe
// expect: unsafe assertion | -DSWAPPED
// repeat: ILP32
#include <cinch.h>
int main(void) {
  int first = cinch_any_int(), second = cinch_any_int(), one, other;
#ifdef SWAPPED
  __asm__ volatile("" : "=r"(one), "=r"(other) : "1"(first), "0"(second));
#else
  __asm__ volatile("" : "=r"(one), "=r"(other) : "r"(7), "1"(second), "0"(first));
#endif
  cinch_assert(one == first && other == second); // fails: SWAPPED
}
