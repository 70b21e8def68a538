/* Functions that compilers and glibc's macros call on a program's behalf. */
#include "text.h"

_Noreturn void __stack_chk_fail(void) { __cinch_fail("invalid-deref", "the stack protector detects an overflow"); }

_Noreturn void __assert_fail(const char *, const char *, unsigned, const char *);

_Noreturn void __assert_perror_fail(int code, const char *file, unsigned line, const char *function) {
  __assert_fail("the error code is zero", file, line, function);
}
