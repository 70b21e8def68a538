/* Unnamed semaphores and barriers. No signal handler runs, so no wait is interrupted. */
#include <limits.h>
#include <semaphore.h>

#include "thread.h"

static int fail_with(int code) {
  errno = code;
  return -1;
}

int sem_init(sem_t *semaphore, int is_shared, unsigned value) {
  if (value > INT_MAX) return fail_with(EINVAL);
  __cinch_store_atomically((int *)semaphore, value);
  return 0;
}

int sem_destroy(sem_t *semaphore) {
  __cinch_require_writable(semaphore, sizeof(int));
  return 0;
}

/* Tells whether there was a unit to take. */
static int take(sem_t *semaphore, int waits) {
  int *value = (int *)semaphore, has_taken = 0;
  __cinch_atomic_begin();
  if (*value > 0) --*value, has_taken = 1;
  else if (waits) __cinch_block("a semaphore that is zero");
  __cinch_atomic_end();
  return has_taken;
}

int sem_wait(sem_t *semaphore) { return take(semaphore, 1) - 1; }
int sem_trywait(sem_t *semaphore) { return take(semaphore, 0) ? 0 : fail_with(EAGAIN); }

int sem_timedwait(sem_t *semaphore, const struct timespec *deadline) {
  return take(semaphore, 0) ? 0 : fail_with(is_deadline(deadline) ? ETIMEDOUT : EINVAL);
}

int sem_post(sem_t *semaphore) {
  int *value = (int *)semaphore, has_room = 0;
  __cinch_atomic_begin();
  if (*value < INT_MAX) ++*value, has_room = 1;
  __cinch_atomic_end();
  return has_room ? 0 : fail_with(EOVERFLOW);
}

int sem_getvalue(sem_t *semaphore, int *value) {
  *value = __cinch_load_atomically((int *)semaphore);
  return 0;
}

/* No thread arrives for the next round while one has yet to leave this one. */
struct barrier {
  unsigned size, arrived, leaving;
};

int pthread_barrierattr_init(pthread_barrierattr_t *attributes) { return sem_destroy((void *)attributes); }
int pthread_barrierattr_destroy(pthread_barrierattr_t *attributes) { return sem_destroy((void *)attributes); }

int pthread_barrier_init(pthread_barrier_t *barrier, const pthread_barrierattr_t *attributes, unsigned size) {
  if (!size) return EINVAL;
  *(struct barrier *)barrier = (struct barrier){size, 0, 0};
  return 0;
}

int pthread_barrier_destroy(pthread_barrier_t *opaque) {
  __cinch_atomic_begin();
  if (((struct barrier *)opaque)->leaving) __cinch_block("threads to leave a barrier");
  __cinch_atomic_end();
  return 0;
}

/* POSIX lets any one thread be the serial one; in glibc it is the last to arrive. */
int pthread_barrier_wait(pthread_barrier_t *opaque) {
  struct barrier *barrier = (void *)opaque;
  __cinch_atomic_begin();
  if (barrier->leaving) __cinch_block("threads to leave a barrier");
  int is_last = ++barrier->arrived == barrier->size;
  if (is_last) barrier->leaving = barrier->size - 1, barrier->arrived = 0;
  __cinch_atomic_end();
  if (is_last) return PTHREAD_BARRIER_SERIAL_THREAD;
  __cinch_atomic_begin();
  if (!barrier->leaving) __cinch_block("more threads at a barrier");
  barrier->leaving--;
  __cinch_atomic_end();
  return 0;
}
