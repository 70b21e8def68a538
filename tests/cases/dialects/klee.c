// expect: safe
// expect: unsafe invalid-deref | -DINCLUSIVE
// expect: unsafe assertion | -DUNASSUMED
// expect: unsafe assertion | -DEMPTY_RANGE
// expect: unsafe assertion | -DREPORTS
// expect: unsafe invalid-deref | -DOVERSIZED
// repeat: ILP32
#include <klee/klee.h>
#include <stdlib.h>
int main(void) {
  char text[4];
#ifdef OVERSIZED
  klee_make_symbolic(text, 5, "text"); // fails: OVERSIZED
#endif
  klee_make_symbolic(text, sizeof text, "text");
#if defined INCLUSIVE
  int end = 5;
#elif defined EMPTY_RANGE
  int end = 0;
#else
  int end = klee_get_obj_size(text);
#endif
  int index = klee_range(0, end, "index"); // fails: EMPTY_RANGE
  char chosen = text[index]; // fails: INCLUSIVE
#ifndef UNASSUMED
  klee_assume(chosen != 'x');
#endif
  klee_assert(index != 2 || text[2] != 'x'); // fails: UNASSUMED
  klee_assert(klee_choose(3) < 3);
  klee_print_expr("chosen", chosen);
  if (klee_int("mode") == 7) {
    void *held = malloc(1);
#ifndef REPORTS
    klee_silent_exit(held != 0);
#endif
    klee_report_error(__FILE__, __LINE__, "mode 7", "user.err"); // fails: REPORTS
  }
}
