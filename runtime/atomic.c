/* What clang calls for atomic objects that are too large or too loosely aligned for an instruction. The names are
 * those of builtins, so they are given as labels. */
#include <string.h>

#include "primitives.h"

typedef unsigned long long u64;

static void begin(int order) {
  if (order == __ATOMIC_SEQ_CST) __cinch_atomic_begin();
  else __cinch_weak_atomic_begin();
}

#define DEFINE(result, name, ...)                           \
  result atomic_##name(__VA_ARGS__) __asm__("__atomic_" #name); \
  result atomic_##name(__VA_ARGS__)

/* Only the object is accessed atomically, so the other operands pass through copies. */
DEFINE(void, load, size_t size, void *object, void *result, int order) {
  char old[size];
  begin(order);
  memcpy(old, object, size);
  __cinch_atomic_end();
  memcpy(result, old, size);
}

DEFINE(void, store, size_t size, void *object, void *value, int order) {
  char new[size];
  memcpy(new, value, size);
  begin(order);
  memcpy(object, new, size);
  __cinch_atomic_end();
}

DEFINE(void, exchange, size_t size, void *object, void *value, void *result, int order) {
  char old[size], new[size];
  memcpy(new, value, size);
  begin(order);
  memcpy(old, object, size);
  memcpy(object, new, size);
  __cinch_atomic_end();
  memcpy(result, old, size);
}

DEFINE(_Bool, compare_exchange, size_t size, void *object, void *expected, void *value, int order, int failure_order) {
  char old[size], new[size];
  memcpy(old, expected, size);
  memcpy(new, value, size);
  begin(failure_order == __ATOMIC_SEQ_CST ? order : failure_order);
  _Bool is_expected = __cinch_common_span(object, old, size, 1, 0, 0) == size;
  if (is_expected) memcpy(object, new, size);
  else memcpy(old, object, size);
  __cinch_atomic_end();
  if (!is_expected) memcpy(expected, old, size);
  return is_expected;
}

DEFINE(_Bool, is_lock_free, size_t size, void *object) { return size <= 8 && !(size & (size - 1)); }

DEFINE(u64, load_8, u64 *object, int order) {
  u64 result;
  atomic_load(8, object, &result, order);
  return result;
}

DEFINE(void, store_8, u64 *object, u64 value, int order) { atomic_store(8, object, &value, order); }

DEFINE(_Bool, compare_exchange_8, u64 *object, u64 *expected, u64 value, int order, int failure_order) {
  return atomic_compare_exchange(8, object, expected, &value, order, failure_order);
}

#define DEFINE_UPDATE(name, update)                  \
  DEFINE(u64, name, u64 *object, u64 value, int order) { \
    begin(order);                                    \
    u64 old = *object;                               \
    *object = update;                                \
    __cinch_atomic_end();                            \
    return old;                                      \
  }

DEFINE_UPDATE(exchange_8, value)
DEFINE_UPDATE(fetch_add_8, old + value)
DEFINE_UPDATE(fetch_sub_8, old - value)
DEFINE_UPDATE(fetch_and_8, old & value)
DEFINE_UPDATE(fetch_or_8, old | value)
DEFINE_UPDATE(fetch_xor_8, old ^ value)
DEFINE_UPDATE(fetch_nand_8, ~(old & value))
