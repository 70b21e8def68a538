/* COUNT philosophers dine for ever. Each takes the fork with the lower number first, so none starves in a deadlock. */
#include <assert.h>
#include <pthread.h>

static pthread_mutex_t forks[COUNT];
static int is_dirty[COUNT];

static void *dine(void *seat) {
  long left = (long)seat, right = (left + 1) % COUNT;
  long first = left < right ? left : right, second = left + right - first;
  for (;;) {
    pthread_mutex_lock(&forks[first]);
    pthread_mutex_lock(&forks[second]);
    assert(!is_dirty[first]);
    is_dirty[first] = 1;
    is_dirty[first] = 0;
    pthread_mutex_unlock(&forks[second]);
    pthread_mutex_unlock(&forks[first]);
#ifdef ONCE
    return 0;
#endif
  }
}

int main(void) {
  pthread_t threads[COUNT];
  for (long seat = 0; seat < COUNT; seat++) pthread_create(&threads[seat], 0, dine, (void *)seat);
  for (int seat = 0; seat < COUNT; seat++) pthread_join(threads[seat], 0);
}
