/* Small computations that do not fork, for models that may run on symbolic values. */
#ifndef CINCH_BRANCHLESS_H
#define CINCH_BRANCHLESS_H

#include <errno.h>
#include <stdint.h>

#include "primitives.h"

static inline void set_errno_if(int condition, int code) {
  int *location = &errno;
  *location = __cinch_select_int(condition, code, *location);
}

static inline size_t min_size(size_t a, size_t b) { return __cinch_select_size(a < b, a, b); }
static inline int min_int(int a, int b) { return __cinch_select_int(a < b, a, b); }
static inline int max_int(int a, int b) { return __cinch_select_int(a > b, a, b); }

/* A product that would wrap gives a size that no object has, so the access faults. */
static inline size_t array_size(size_t count, size_t element_size) {
  size_t size;
  int wraps = __builtin_mul_overflow(count, element_size, &size);
  return __cinch_select_size(wraps, SIZE_MAX, size);
}

#endif
