// expect: safe
// expect: unsafe memory-leak | -DUNWINDS_PAST_BLOCK
// expect: unsafe invalid-deref | -DRETURNED
// repeat: ILP32
#include <assert.h>
#include <setjmp.h>
#include <stdlib.h>
static jmp_buf on_error;
static void descend(int depth, int status) {
#ifdef UNWINDS_PAST_BLOCK
  char *scratch = malloc(1);
#endif
  if (depth == 0) longjmp(on_error, status); // fails: UNWINDS_PAST_BLOCK RETURNED
  descend(depth - 1, status);
}
static void arm(void) { setjmp(on_error); }
int main(void) {
  volatile int landings = 0;
  switch (setjmp(on_error)) {
  case 0:
#ifdef RETURNED
    arm();
#endif
    descend(3, 7);
  case 7:
    landings++;
    descend(1, 0);
  case 1:
    landings++;
  }
  assert(landings == 2);
}
