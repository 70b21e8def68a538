// expect: safe | --property unreach-call
// expect: safe | --property no-data-race
// expect: unsafe assertion | --property unreach-call -DBUG
// expect: unsafe data-race | --property no-data-race -DPLAIN
#include <pthread.h>
#include <stdlib.h>
extern void reach_error(void), __VERIFIER_atomic_begin(void), __VERIFIER_atomic_end(void);
static int taken, count;
void __VERIFIER_atomic_acquire(void) {
#ifndef BUG
  if (taken) abort();
#endif
  taken = 1; // fails: PLAIN
}
static void *work(void *unused) {
  __VERIFIER_atomic_acquire();
  if (++count != 1) reach_error(); // fails: BUG
  count--;
  __VERIFIER_atomic_begin();
  taken = 0;
  __VERIFIER_atomic_end();
  return 0;
}
int main(void) {
  pthread_t a, b;
  pthread_create(&a, 0, work, 0);
#ifdef PLAIN
  while (taken == 0) {}
  return taken;
#endif
  pthread_create(&b, 0, work, 0);
}
