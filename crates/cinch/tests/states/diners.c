#include <pthread.h>
static pthread_mutex_t forks[2];
static _Thread_local int meals;
static void *dine(void *seat) {
  long left = (long)seat;
  meals++;
  pthread_mutex_lock(&forks[left]);
  pthread_mutex_lock(&forks[1 - left]);
  pthread_mutex_unlock(&forks[1 - left]);
  pthread_mutex_unlock(&forks[left]);
  return NULL;
}
int main(void) {
  pthread_t diners[2];
  for (long i = 0; i < 2; i++) pthread_create(&diners[i], NULL, dine, (void *)i);
  for (int i = 0; i < 2; i++) pthread_join(diners[i], NULL);
}
