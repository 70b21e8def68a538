/* Starting and ending threads, and their keys. Starting one never fails. */
#define _GNU_SOURCE
#include <sched.h>
#include <setjmp.h>
#include <stdint.h>

#include "thread.h"

/* The least that POSIX allows. */
enum { KEY_COUNT = 128, DESTRUCTOR_ROUNDS = 4 };

static struct {
  void (*destructor)(void *);
  /* Odd while the key is in use. A value that was set in an earlier life of the key counts as null. */
  unsigned life;
} keys[KEY_COUNT];

static _Thread_local struct {
  void *value;
  unsigned life;
} values[KEY_COUNT];

/* One more than the greatest key for which the thread has set a value. */
static _Thread_local unsigned keys_set;

static _Thread_local __pthread_unwind_buf_t *innermost_cleanup;
static _Thread_local void *pending_result;

int pthread_key_create(pthread_key_t *key, void (*destructor)(void *)) {
  __cinch_atomic_begin();
  unsigned free_key = 0;
  while (free_key < KEY_COUNT && keys[free_key].life % 2) free_key++;
  if (free_key < KEY_COUNT) {
    keys[free_key].destructor = destructor;
    keys[free_key].life++;
  }
  __cinch_atomic_end();
  if (free_key == KEY_COUNT) return EAGAIN;
  *key = free_key;
  return 0;
}

static int is_key(pthread_key_t key) { return key < KEY_COUNT && keys[key].life % 2; }

int pthread_key_delete(pthread_key_t key) {
  if (!is_key(key)) return EINVAL;
  keys[key].life++;
  return 0;
}

void *pthread_getspecific(pthread_key_t key) {
  return is_key(key) && values[key].life == keys[key].life ? values[key].value : NULL;
}

int pthread_setspecific(pthread_key_t key, const void *value) {
  if (!is_key(key)) return EINVAL;
  values[key].value = (void *)value;
  values[key].life = keys[key].life;
  if (key >= keys_set) keys_set = key + 1;
  return 0;
}

static _Noreturn void finish(void *result) {
  for (int round = 0; round < DESTRUCTOR_ROUNDS && keys_set; round++) {
    unsigned count = keys_set;
    keys_set = 0;
    for (unsigned key = 0; key < count; key++) {
      void *value = pthread_getspecific(key);
      if (!value || !keys[key].destructor) continue;
      values[key].value = NULL;
      keys[key].destructor(value);
    }
  }
  __cinch_thread_exit(result);
}

/* The argument is held by the thread's own function alone, so a leak of it shows there. */
static void *take(void **holder) {
  void *value = *holder;
  *holder = NULL;
  return value;
}

static void run(void *function, void *argument, int returns_int) {
  if (returns_int) finish((void *)(intptr_t)((int (*)(void *))function)(take(&argument)));
  finish(((void *(*)(void *))function)(take(&argument)));
}

void __cinch_start_thread(pthread_t *handle, void *function, void *argument, int returns_int, int is_detached) {
  /* glibc stores the handle first, so the new thread may read it. */
  *handle = __cinch_next_thread();
  unsigned thread = __cinch_spawn(run, function, argument, returns_int);
  if (is_detached) __cinch_detach(thread);
}

/* An attribute object keeps these, and forgets what has no effect on an execution. */
struct attributes {
  int detach_state;
  size_t stack_size;
};

int pthread_attr_init(pthread_attr_t *attributes) {
  *(struct attributes *)attributes = (struct attributes){PTHREAD_CREATE_JOINABLE, 8 << 20};
  return 0;
}

int pthread_attr_destroy(pthread_attr_t *attributes) {
  __cinch_require_writable(attributes, sizeof(struct attributes));
  return 0;
}

int pthread_attr_setdetachstate(pthread_attr_t *attributes, int state) {
  if (state != PTHREAD_CREATE_JOINABLE && state != PTHREAD_CREATE_DETACHED) return EINVAL;
  ((struct attributes *)attributes)->detach_state = state;
  return 0;
}

int pthread_attr_getdetachstate(const pthread_attr_t *attributes, int *state) {
  *state = ((const struct attributes *)attributes)->detach_state;
  return 0;
}

int pthread_attr_setstacksize(pthread_attr_t *attributes, size_t size) {
  if (size < 16384) return EINVAL;
  ((struct attributes *)attributes)->stack_size = size;
  return 0;
}

int pthread_attr_getstacksize(const pthread_attr_t *attributes, size_t *size) {
  *size = ((const struct attributes *)attributes)->stack_size;
  return 0;
}

int pthread_attr_setscope(pthread_attr_t *attributes, int scope) {
  pthread_attr_destroy(attributes);
  return scope == PTHREAD_SCOPE_SYSTEM ? 0 : scope == PTHREAD_SCOPE_PROCESS ? ENOTSUP : EINVAL;
}

int pthread_attr_setguardsize(pthread_attr_t *attributes, size_t size) { return pthread_attr_destroy(attributes); }

int pthread_create(pthread_t *handle, const pthread_attr_t *attributes, void *(*function)(void *), void *argument) {
  int is_detached = attributes && ((const struct attributes *)attributes)->detach_state == PTHREAD_CREATE_DETACHED;
  __cinch_start_thread(handle, function, argument, 0, is_detached);
  return 0;
}

pthread_t pthread_self(void) { return __cinch_self(); }

int(pthread_equal)(pthread_t first, pthread_t second) { return first == second; }

int pthread_join(pthread_t thread, void **result) {
  if (thread == __cinch_self()) return EDEADLK;
  if (!__cinch_is_joinable(thread)) return EINVAL;
  void *value = __cinch_join(thread);
  if (result) *result = value;
  return 0;
}

int pthread_tryjoin_np(pthread_t thread, void **result) {
  return __cinch_has_ended(thread) ? pthread_join(thread, result) : EBUSY;
}

int pthread_timedjoin_np(pthread_t thread, void **result, const struct timespec *deadline) {
  if (!deadline || __cinch_has_ended(thread)) return pthread_join(thread, result);
  return is_deadline(deadline) ? ETIMEDOUT : EINVAL;
}

int pthread_detach(pthread_t thread) {
  if (!__cinch_is_joinable(thread)) return EINVAL;
  __cinch_detach(thread);
  return 0;
}

/* glibc's `pthread_cleanup_push` calls `setjmp` and then this. After a jump it runs the handler, and unwinds on. */
void __cleanup_fct_attribute __pthread_register_cancel(__pthread_unwind_buf_t *cleanup) {
  cleanup->__pad[0] = innermost_cleanup;
  innermost_cleanup = cleanup;
}

void __cleanup_fct_attribute __pthread_unregister_cancel(__pthread_unwind_buf_t *cleanup) {
  innermost_cleanup = cleanup->__pad[0];
}

void __cleanup_fct_attribute __pthread_unwind_next(__pthread_unwind_buf_t *done) { pthread_exit(pending_result); }

void pthread_exit(void *result) {
  __pthread_unwind_buf_t *cleanup = innermost_cleanup;
  if (!cleanup) finish(result);
  pending_result = result;
  innermost_cleanup = cleanup->__pad[0];
  longjmp((void *)cleanup, 1);
}

/* `pthread_cancel` has no model, so these change nothing. */
int pthread_setcancelstate(int state, int *old) {
  static _Thread_local int current;
  if (old) *old = current;
  current = state;
  return 0;
}

int pthread_setcanceltype(int type, int *old) {
  static _Thread_local int current;
  if (old) *old = current;
  current = type;
  return 0;
}

void pthread_testcancel(void) {}

/* Any thread can run at any moment as it is. */
int sched_yield(void) { return 0; }
