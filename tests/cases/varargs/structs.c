// expect: safe
// expect: unsafe assertion | -DCHANGED
// expect: unsafe vararg | -DSMALLER
// repeat: ILP32 reuse ll
#include <assert.h>
#include <stdarg.h>
extern int __VERIFIER_nondet_int(void);
struct tiny { char a, b, c; };
struct floats { float x, y, z; };
struct large { int *at; long long rest[4]; };
static int last(int n, ...) {
  va_list ap;
  va_start(ap, n);
  struct tiny t = va_arg(ap, struct tiny);
  struct floats f = va_arg(ap, struct floats);
  struct large l = va_arg(ap, struct large); // fails: SMALLER
  assert(t.c == 3 && f.y == 2.5f && f.z == 4 && l.rest[3] == 9);
  va_end(ap);
  return *l.at;
}
int main(void) {
  int x = __VERIFIER_nondet_int(), y = x;
  struct tiny t = {1, 2, 3};
  struct floats f = {1, 2.5f, 4};
  struct large l = {&y, {6, 7, 8, 9}};
#ifdef CHANGED
  y |= 1;
#endif
#ifdef SMALLER
  return last(3, t, f, t);
#endif
  assert(last(3, t, f, l) == x); // fails: CHANGED
}
