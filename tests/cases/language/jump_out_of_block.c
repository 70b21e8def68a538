// expect: unknown unsupported
// repeat: ILP32
// The jump ends the life of `inner`, which must not pass for live.
#include <setjmp.h>
static jmp_buf back;
static int *kept;
int main(void) {
  if (setjmp(back)) return *kept;
  {
    int inner = 0;
    kept = &inner;
    longjmp(back, 1);
  }
}
