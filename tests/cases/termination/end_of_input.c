// expect: safe | --property termination
// expect: unsafe nontermination | --property termination -DBUG
#include <stdio.h>
int main(void) {
  int left = 3;
  while (left > 0) { // fails: BUG
    int letter = getchar();
#ifdef BUG
    if (letter == EOF) continue;
#endif
    left -= letter == '\n' ? 3 : 1;
  }
}
