/* Strings whose length and characters are arbitrary. */
#include <assert.h>
#include <stddef.h>

extern char __VERIFIER_nondet_char(void);
extern int __VERIFIER_nondet_int(void);
extern size_t __VERIFIER_nondet_size_t(void);
extern void __VERIFIER_assume(int);

/* Any bytes, with a terminator in the last place at the latest. */
static inline void fill(char *text, size_t size) {
  for (size_t i = 0; i + 1 < size; i++) text[i] = __VERIFIER_nondet_char();
  text[size - 1] = 0;
}

static inline size_t any_below(size_t limit) {
  size_t value = __VERIFIER_nondet_size_t();
  __VERIFIER_assume(value < limit);
  return value;
}
