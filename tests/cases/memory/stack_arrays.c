// expect: safe
// expect: unsafe invalid-deref | -DROW
// expect: unsafe invalid-deref | -DALLOCA
// repeat: ILP32
#include <alloca.h>
#include <assert.h>
extern unsigned char __VERIFIER_nondet_uchar(void);
int main(void) {
  int rows = __VERIFIER_nondet_uchar() % 16 + 1, columns = __VERIFIER_nondet_uchar() % 16 + 1;
  short grid[rows][columns];
  char *scratch = alloca(rows);
  grid[rows - 1][columns - 1] = scratch[rows - 1] = 5;
#if defined ROW
  grid[rows][0] = 1; // fails: ROW
#elif defined ALLOCA
  scratch[columns] = 1; // fails: ALLOCA
#endif
  assert(sizeof grid == 2u * rows * columns && grid[rows - 1][columns - 1] == 5);
}
