// expect: safe
// expect: unsafe overflow | -DSUM
// expect: unsafe assertion | -DOTHER_SEED
// expect: unknown inexact-model | -DOLD_SEED
// repeat: ILP32
#include <assert.h>
#include <stdlib.h>
int main(void) {
  char table[6] = {0};
  srand(7);
  int first = rand();
#ifdef OTHER_SEED
  srand(8);
#else
  srand(7);
#endif
  assert(rand() == first); // fails: OTHER_SEED
#ifdef OLD_SEED
  srand(8), rand(), srand(7);
  assert(rand() == first);
#endif
#ifdef SUM
  return first + rand(); // fails: SUM
#endif
  return table[rand() % 6];
}
