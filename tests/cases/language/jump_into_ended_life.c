// expect: safe
// expect: unsafe uninitialized | -DBUG
// After the jump, `value` is as its latest life left it.
#include <setjmp.h>
static jmp_buf back;
int main(void) {
  for (volatile int turn = 0; turn < 2; turn++) {
    int value;
#ifdef BUG
    if (turn) longjmp(back, 1);
#endif
    value = 1;
    if (setjmp(back)) return value ? 1 : 0; // fails: BUG
  }
}
