// expect: safe no-body | parts/counter.c --remove-body store_one
// expect: unsafe assertion | parts/counter.c -DKEPT
// expect: unsafe assertion | parts/counter.c --remove-body store_one -DTRUSTS_RESULT
// expect: safe | parts/counter.c --remove-body store_one -DSTUB -DTRUSTS_RESULT
#include <assert.h>
int store_one(int *cell);
#ifdef STUB
int store_one(int *cell) { return 1; }
#endif
int main(void) {
  int cell = 0, result = store_one(&cell);
  assert(cell == 0); // fails: KEPT
#ifdef TRUSTS_RESULT
  assert(result == 1); // fails: TRUSTS_RESULT
#endif
}
