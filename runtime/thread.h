/* What POSIX's and C11's threads have in common. */
#ifndef CINCH_THREAD_H
#define CINCH_THREAD_H

#include <errno.h>
#include <pthread.h>
#include <time.h>

#include "primitives.h"

enum { EXCLUSIVE, SHARED };

/* A thread's function returns a pointer, or for C11 an `int`. */
void __cinch_start_thread(pthread_t *handle, void *function, void *argument, int returns_int, int is_detached);

static inline int is_deadline(const struct timespec *time) {
  __cinch_output(time->tv_sec);
  return (unsigned long)time->tv_nsec < 1000000000;
}

#endif
