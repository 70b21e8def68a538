// expect: safe | --property termination
// expect: unsafe nontermination | --property termination -DBUG
#include <pthread.h>
int is_done;
static void *work(void *unused) {
#ifndef BUG
  is_done = 1;
#endif
  return unused;
}
int main(void) {
  pthread_t worker;
  pthread_create(&worker, 0, work, 0);
  pthread_join(worker, 0);
  while (!is_done) {} // fails: BUG
}
