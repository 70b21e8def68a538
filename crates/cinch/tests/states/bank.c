#include <assert.h>
#include <pthread.h>
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static int balance;
static void *deposit(void *amount) {
  pthread_mutex_lock(&lock);
  int seen = balance;
  pthread_mutex_unlock(&lock);
  pthread_mutex_lock(&lock);
  balance = seen + *(int *)amount;
  pthread_mutex_unlock(&lock);
  return NULL;
}
int main(void) {
  pthread_t other;
  int five = 5;
  pthread_create(&other, NULL, deposit, &five);
  deposit(&five);
  pthread_join(other, NULL);
  assert(balance == 10);
}
