// flags: --no-malloc-may-fail --max-work 5e7
// expect: unknown precondition | --entry terminate*
// expect: unsafe invalid-deref | --entry unwarned* -DUNWARNED
// expect: unknown precondition | --entry count*
// expect: unsafe invalid-deref | --entry count* -DESCAPES
// expect: unknown precondition | --entry classify*
// expect: unsafe invalid-deref | --entry classify* -DBYTES
// expect: unknown precondition | --entry pad*
// expect: unsafe invalid-deref | --entry pad* -DTESTED
// expect: unknown precondition | --entry digest*
// expect: unknown precondition | --entry resize*
// expect: unknown precondition | --entry widen*
// expect: unknown precondition | --entry print*
// expect: unknown precondition | --entry last_extra*
// Faults that need an argument which the function leaves to its caller, beside some that do not.
#include <assert.h>
#include <stdio.h>

/* `text` must have room for one more byte. */
void terminate(char *text, size_t length) { text[length] = 0; }

/* Nothing is said of its room. */
void unwarned(char *text, size_t length) { text[length] = 0; } // fails: UNWARNED

size_t count_letters(const char *text, size_t length, int is_terminated) {
  size_t at = 0;
#ifdef ESCAPES
  if (length > 0 && text[length - 1] == '\\') return text[length]; // fails: ESCAPES
#else
  while (is_terminated ? text[at] > ' ' : at < length) at++;
#endif
  return at;
}

#ifdef BYTES
typedef unsigned char unit;
#else
typedef unsigned unit;
#endif
static const char classes[128];
int classify(const unit *units, size_t count) { return count ? classes[units[0]] : 0; } // fails: BYTES

int pad(const char *key, size_t key_size) {
  char block[64] = {0};
#ifdef TESTED
  if (key_size > 65) return -1;
#endif
  for (size_t i = 0; i < key_size; i++) block[i] = key[i]; // fails: TESTED
  return block[0];
}

static int mix(const char *secret, size_t size) {
  assert(size >= 16);
  return secret[15];
}
int digest(const char *secret, size_t secret_size) { return mix(secret, secret_size); }

int resize(const char secret[16], int size) { return mix(secret, size); }

typedef int my_bool;
void widen(char *out, my_bool is_wide) { *out = classes[is_wide > 1 ? 128 : 0]; }

int print_zero(const char *format) {
  char text[16];
  return sprintf(text, format, 0);
}

struct header { const char *extra; unsigned extra_max, extra_len; };
int last_extra(const struct header *header) {
  unsigned length = header->extra_len & 0xffff;
  return length && header->extra_max ? header->extra[length - 1] : 0;
}
