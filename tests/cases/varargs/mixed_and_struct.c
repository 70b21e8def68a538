// expect: safe
// expect: safe | --data-model ILP32
// expect: unsafe assertion | -DBUG
// expect: unsafe assertion | --data-model ILP32 -DBUG
// repeat: reuse ll
#include <assert.h>
#include <stdarg.h>
struct pair { int tag; double weight; };
static double mix(const char *shape, ...) {
  va_list ap;
  double sum = 0;
  va_start(ap, shape);
  for (; *shape; shape++) {
    if (*shape == 'i') sum += va_arg(ap, int);
    if (*shape == 'd') sum += va_arg(ap, double);
    if (*shape == 'p') sum += *va_arg(ap, int *);
    if (*shape == 's') { struct pair p = va_arg(ap, struct pair); sum += p.tag * p.weight; }
  }
  va_end(ap);
  return sum;
}
int main(void) {
  double (*through)(const char *, ...) = mix;
  int seven = 7;
  double sum = through("idps", 1, 0.5, &seven, (struct pair){2, 0.25});
#ifdef BUG
  assert(sum != 9.0); // fails: BUG
#else
  assert(sum == 9.0);
#endif
}
