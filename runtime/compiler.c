/* Functions that compilers and glibc's macros call on a program's behalf. */
#include "text.h"

_Noreturn void __stack_chk_fail(void) { __cinch_fail("invalid-deref", "the stack protector detects an overflow"); }

_Noreturn void __assert_fail(const char *, const char *, unsigned, const char *);

_Noreturn void __assert_perror_fail(int code, const char *file, unsigned line, const char *function) {
  __assert_fail("the error code is zero", file, line, function);
}

/* Atomic objects that are too large or too loosely aligned for one instruction. C cannot name these functions,
 * because clang takes the names for its builtins. */
#define ATOMIC(type, name, ...)                             \
  type atomic_##name(__VA_ARGS__) __asm__("__atomic_" #name); \
  type atomic_##name(__VA_ARGS__)

ATOMIC(void, load, size_t size, const void *object, void *result, int order) { memcpy(result, object, size); }
ATOMIC(void, store, size_t size, void *object, const void *value, int order) { memcpy(object, value, size); }

/* The value and the result may be one object. */
ATOMIC(void, exchange, size_t size, void *object, const void *value, void *result, int order) {
  char previous[size];
  memcpy(previous, object, size);
  memcpy(object, value, size);
  memcpy(result, previous, size);
}

ATOMIC(_Bool, compare_exchange, size_t size, void *object, void *expected, const void *value, int order,
       int order_on_failure) {
  _Bool is_expected = __cinch_common_span(object, expected, size, 1, 0, 0) == size;
  if (is_expected) memcpy(object, value, size);
  else memcpy(expected, object, size);
  return is_expected;
}
