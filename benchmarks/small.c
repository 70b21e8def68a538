/* Twenty lines, for the time that any run takes. */
#include <assert.h>
#include <stdlib.h>

extern int __VERIFIER_nondet_int(void);

int main(void) {
  int count = __VERIFIER_nondet_int();
  if (count < 1 || count > 8) return 0;
  int *squares = malloc(count * sizeof *squares);
  int total = 0;
  for (int i = 0; i < count; i++) {
    squares[i] = i * i;
    total += squares[i];
  }
  assert(squares[count - 1] <= total);
  assert(total <= 140);
  free(squares);
  return 0;
}
