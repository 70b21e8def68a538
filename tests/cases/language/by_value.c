// expect: safe
// expect: unsafe assertion | -DSHARED
// repeat: ILP32 ll
#include <assert.h>
extern int __VERIFIER_nondet_int(void);
struct small { float x, y; int tag; };
struct large { long long cells[5]; };
union bits { float real; unsigned word; };
static struct small swapped(struct small s) { return (struct small){s.y, s.x, s.tag}; }
static struct large cleared(struct large l) {
  l.cells[4] = 0;
  return l;
}
static unsigned word_of(union bits b) { return b.word; }
int main(void) {
  int tag = __VERIFIER_nondet_int();
  struct small s = swapped((struct small){1, 2, tag});
  struct large before = {{1, 2, 3, 4, tag}}, after = cleared(before);
  assert(s.x == 2 && s.y == 1 && s.tag == tag && word_of((union bits){1.0f}) == 0x3f800000);
  assert(after.cells[3] == 4 && after.cells[4] == 0 && before.cells[4] == tag);
#ifdef SHARED
  assert(before.cells[4] == after.cells[4]); // fails: SHARED
#endif
}
