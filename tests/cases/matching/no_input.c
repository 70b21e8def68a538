// expect: safe
// expect: unsafe invalid-free | -DBUG
#include <stdlib.h>
int main(void) {
  char *old = 0;
  for (unsigned char turn = 0;; turn += 3) {
    char *new = malloc(8);
#ifdef BUG
    if (turn == 200) free(old);
#endif
    free(old); // fails: BUG
    old = new;
  }
}
