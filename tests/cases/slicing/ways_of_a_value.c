// expect: safe
// expect: unsafe assertion | -DCALLBACK
// expect: unsafe assertion | -DVARIADIC
// expect: unsafe assertion | -DVLA
// expect: unsafe assertion | -DJUMP
// expect: unsafe assertion | -DHANDLER
// expect: unsafe assertion | --property unreach-call -DLAUNDERED
// repeat: ILP32
#include <setjmp.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdlib.h>
void reach_error(void);
extern uintptr_t __VERIFIER_nondet_ulong(void);
static int flag;
static jmp_buf back;
static void set(int *target) { *target = 1; }
static void apply(void (*action)(int *), int *target) { action(target); }
static void set_last(int count, ...) {
  va_list list;
  va_start(list, count);
  while (--count) va_arg(list, int *);
  *va_arg(list, int *) = 1;
  va_end(list);
}
static void inspect(void) {
  if (flag) reach_error(); // fails: CALLBACK VARIADIC VLA JUMP HANDLER LAUNDERED
}
int main(void) {
  int other;
  apply(set, &other);
#if defined CALLBACK
  apply(set, &flag);
#elif defined VARIADIC
  set_last(2, &other, &flag);
#elif defined VLA
  int *table[other + 1];
  table[other] = &flag;
  *table[1] = 1;
#elif defined JUMP
  volatile int turn = 0;
  if (setjmp(back)) flag = turn;
  else turn = 1, longjmp(back, 1);
#elif defined LAUNDERED
  uintptr_t guess = __VERIFIER_nondet_ulong();
  if (guess == (uintptr_t)&flag) *(int *)guess = 1;
#elif defined HANDLER
  atexit(inspect);
  return flag = 1;
#endif
  inspect();
}
