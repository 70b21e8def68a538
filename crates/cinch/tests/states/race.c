#include <pthread.h>
int __VERIFIER_nondet_int(void);
static int hits;
static void *count(void *unused) {
  int wanted = __VERIFIER_nondet_int();
  if (wanted == 7) hits++;
  return unused;
}
int main(void) {
  pthread_t other;
  pthread_create(&other, NULL, count, NULL);
  hits = 1;
  pthread_join(other, NULL);
}
