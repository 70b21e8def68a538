/* Mutexes, condition variables, read-write locks, spin locks and `pthread_once`. The machine keeps who holds what;
 * memory has only a mutex's type, where glibc's initialisers put it. */
#define _GNU_SOURCE
#include "thread.h"

static int type_of(pthread_mutex_t *mutex) {
  /* Generated programs declare smaller mutexes of their own. */
  int *type = &mutex->__data.__kind;
  return __cinch_object_size(mutex) - __cinch_object_offset(mutex) > (size_t)((char *)type - (char *)mutex)
             ? __cinch_load_atomically(type)
             : PTHREAD_MUTEX_NORMAL;
}

int pthread_mutexattr_init(pthread_mutexattr_t *attributes) {
  attributes->__align = PTHREAD_MUTEX_NORMAL;
  return 0;
}

int pthread_mutexattr_destroy(pthread_mutexattr_t *attributes) {
  __cinch_require_writable(attributes, sizeof *attributes);
  return 0;
}

int pthread_mutexattr_settype(pthread_mutexattr_t *attributes, int type) {
  if ((unsigned)type > PTHREAD_MUTEX_ADAPTIVE_NP) return EINVAL;
  attributes->__align = type;
  return 0;
}

int pthread_mutexattr_gettype(const pthread_mutexattr_t *attributes, int *type) {
  *type = attributes->__align;
  return 0;
}

int pthread_mutexattr_setpshared(pthread_mutexattr_t *attributes, int is_shared) {
  return (unsigned)is_shared > 1 ? EINVAL : pthread_mutexattr_destroy(attributes);
}

int pthread_mutex_init(pthread_mutex_t *mutex, const pthread_mutexattr_t *attributes) {
  int type = attributes ? attributes->__align : PTHREAD_MUTEX_NORMAL;
  __cinch_reset_lock(mutex);
  if (!__cinch_can_write(&mutex->__data.__kind, sizeof(int))) return 0;
  for (int *word = (int *)mutex; word < &mutex->__data.__kind; word++) __cinch_store_atomically(word, 0);
  __cinch_store_atomically(&mutex->__data.__kind, type);
  return 0;
}

int pthread_mutex_destroy(pthread_mutex_t *mutex) {
  __cinch_atomic_begin();
  int is_free = __cinch_try_lock(mutex, EXCLUSIVE);
  if (is_free) __cinch_unlock(mutex);
  __cinch_atomic_end();
  return is_free ? 0 : EBUSY;
}

/* What `relock` gives if the caller has yet to get the lock. */
enum { NOT_HELD = -1 };

static int relock(pthread_mutex_t *mutex, int error) {
  int type = type_of(mutex);
  if (type != PTHREAD_MUTEX_RECURSIVE && type != PTHREAD_MUTEX_ERRORCHECK) return NOT_HELD;
  if (!__cinch_count_holds(mutex, EXCLUSIVE)) return NOT_HELD;
  if (type == PTHREAD_MUTEX_ERRORCHECK) return error;
  __cinch_lock_again(mutex);
  return 0;
}

int pthread_mutex_lock(pthread_mutex_t *mutex) {
  int result = relock(mutex, EDEADLK);
  if (result != NOT_HELD) return result;
  __cinch_lock(mutex, EXCLUSIVE);
  return 0;
}

int pthread_mutex_trylock(pthread_mutex_t *mutex) {
  int result = relock(mutex, EBUSY);
  return result != NOT_HELD ? result : __cinch_try_lock(mutex, EXCLUSIVE) ? 0 : EBUSY;
}

/* A deadline can pass at any moment, and a thread that waits longer is one that comes later. */
static int lock_in_time(void *lock, int grip, const struct timespec *deadline) {
  return __cinch_try_lock(lock, grip) ? 0 : is_deadline(deadline) ? ETIMEDOUT : EINVAL;
}

int pthread_mutex_timedlock(pthread_mutex_t *mutex, const struct timespec *deadline) {
  int result = relock(mutex, EDEADLK);
  return result != NOT_HELD ? result : lock_in_time(mutex, EXCLUSIVE, deadline);
}

static int may_unlock(pthread_mutex_t *mutex) {
  int type = type_of(mutex);
  return (type != PTHREAD_MUTEX_RECURSIVE && type != PTHREAD_MUTEX_ERRORCHECK) || __cinch_count_holds(mutex, EXCLUSIVE);
}

int pthread_mutex_unlock(pthread_mutex_t *mutex) {
  if (!may_unlock(mutex)) return EPERM;
  __cinch_unlock(mutex);
  return 0;
}

/* Attributes that change nothing in an execution. */
static int accept(void *attributes) {
  __cinch_require_writable(attributes, sizeof(int));
  return 0;
}

int pthread_condattr_init(pthread_condattr_t *attributes) { return accept(attributes); }
int pthread_condattr_destroy(pthread_condattr_t *attributes) { return accept(attributes); }
int pthread_condattr_setclock(pthread_condattr_t *attributes, clockid_t clock) { return accept(attributes); }
int pthread_condattr_setpshared(pthread_condattr_t *attributes, int is_shared) { return accept(attributes); }
int pthread_rwlockattr_init(pthread_rwlockattr_t *attributes) { return accept(attributes); }
int pthread_rwlockattr_destroy(pthread_rwlockattr_t *attributes) { return accept(attributes); }

int pthread_cond_init(pthread_cond_t *condition, const pthread_condattr_t *attributes) { return accept(condition); }
int pthread_cond_destroy(pthread_cond_t *condition) { return accept(condition); }

int pthread_cond_signal(pthread_cond_t *condition) {
  __cinch_wake(condition, 0);
  return 0;
}

int pthread_cond_broadcast(pthread_cond_t *condition) {
  __cinch_wake(condition, 1);
  return 0;
}

static int wait_on(pthread_cond_t *condition, pthread_mutex_t *mutex, int may_time_out) {
  if (!may_unlock(mutex)) return EPERM;
  __cinch_enlist(condition);
  __cinch_unlock(mutex);
  __cinch_sleep(may_time_out);
  return pthread_mutex_lock(mutex);
}

int pthread_cond_wait(pthread_cond_t *condition, pthread_mutex_t *mutex) { return wait_on(condition, mutex, 0); }

int pthread_cond_timedwait(pthread_cond_t *condition, pthread_mutex_t *mutex, const struct timespec *deadline) {
  if (!is_deadline(deadline)) return EINVAL;
  int error = wait_on(condition, mutex, 1);
  if (error || !__cinch_choose_bool()) return error;
  __cinch_note_failure(1, ETIMEDOUT);
  return ETIMEDOUT;
}

int pthread_cond_clockwait(pthread_cond_t *condition, pthread_mutex_t *mutex, clockid_t clock,
                           const struct timespec *deadline) {
  return pthread_cond_timedwait(condition, mutex, deadline);
}

int pthread_rwlock_init(pthread_rwlock_t *lock, const pthread_rwlockattr_t *attributes) {
  __cinch_reset_lock(lock);
  return 0;
}

int pthread_rwlock_destroy(pthread_rwlock_t *lock) { return accept(lock); }

/* Readers never wait for a writer that only waits, which is glibc's default. */
static int lock_as(pthread_rwlock_t *lock, int grip) {
  if (__cinch_count_holds(lock, EXCLUSIVE)) return EDEADLK;
  __cinch_lock(lock, grip);
  return 0;
}

int pthread_rwlock_rdlock(pthread_rwlock_t *lock) { return lock_as(lock, SHARED); }
int pthread_rwlock_wrlock(pthread_rwlock_t *lock) { return lock_as(lock, EXCLUSIVE); }
int pthread_rwlock_tryrdlock(pthread_rwlock_t *lock) { return __cinch_try_lock(lock, SHARED) ? 0 : EBUSY; }
int pthread_rwlock_trywrlock(pthread_rwlock_t *lock) { return __cinch_try_lock(lock, EXCLUSIVE) ? 0 : EBUSY; }

int pthread_rwlock_timedrdlock(pthread_rwlock_t *lock, const struct timespec *deadline) {
  return __cinch_count_holds(lock, EXCLUSIVE) ? EDEADLK : lock_in_time(lock, SHARED, deadline);
}

int pthread_rwlock_timedwrlock(pthread_rwlock_t *lock, const struct timespec *deadline) {
  return __cinch_count_holds(lock, EXCLUSIVE) ? EDEADLK : lock_in_time(lock, EXCLUSIVE, deadline);
}

int pthread_rwlock_unlock(pthread_rwlock_t *lock) {
  __cinch_unlock(lock);
  return 0;
}

int pthread_spin_init(pthread_spinlock_t *lock, int is_shared) { return pthread_rwlock_init((void *)lock, NULL); }
int pthread_spin_destroy(pthread_spinlock_t *lock) { return accept((void *)lock); }
int pthread_spin_trylock(pthread_spinlock_t *lock) { return pthread_rwlock_trywrlock((void *)lock); }
int pthread_spin_unlock(pthread_spinlock_t *lock) { return pthread_rwlock_unlock((void *)lock); }

int pthread_spin_lock(pthread_spinlock_t *lock) {
  __cinch_lock((void *)lock, EXCLUSIVE);
  return 0;
}

int pthread_once(pthread_once_t *control, void (*function)(void)) {
  __cinch_lock(control, EXCLUSIVE);
  if (!__cinch_load_atomically(control)) {
    function();
    __cinch_store_atomically(control, 1);
  }
  __cinch_unlock(control);
  return 0;
}
