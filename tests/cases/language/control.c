// expect: safe
// expect: unsafe assertion | -DNO_BREAK
// expect: unsafe assertion | -DUNREACHABLE
#include <assert.h>
extern int __VERIFIER_nondet_int(void);
static int factorial(int n) { return n ? n * factorial(n - 1) : 1; }
int main(void) {
  int choice = __VERIFIER_nondet_int(), result = 0;
  void *after = &&done;
  switch (choice) {
  case 1 ... 4:
    result = factorial(choice);
#ifndef NO_BREAK
    break;
#endif
  case -7:
    result += 100;
    goto *after;
  case 1000:
#ifdef UNREACHABLE
    __builtin_unreachable(); // fails: UNREACHABLE
#endif
  default:
    goto done;
  }
done:
  assert(result <= 24 || choice == -7); // fails: NO_BREAK
}
