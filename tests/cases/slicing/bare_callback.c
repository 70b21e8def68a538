// expect: safe
// expect: unsafe assertion | -DBUG
// No analysis can tell what this pointer calls, so the whole program is searched.
#include <assert.h>
extern void *__VERIFIER_nondet_pointer(void);
static int calls;
static void count(void) { calls++; }
int main(void) {
  void (*callback)(void) = __VERIFIER_nondet_pointer();
  if (callback != count) return 0;
  callback();
#ifdef BUG
  callback();
#endif
  assert(calls == 1); // fails: BUG
}
