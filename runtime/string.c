/* string.h and strings.h. `memcpy`, `memmove` and `memset` are primitives of the machine. */
#include "text.h"

#define ELEMENT int
#define NAME(narrow, wide) narrow

static int order_of(unsigned char left, unsigned char right) { return (int)((unsigned)left - right); }

#include "string_functions.h"

char *strndup(const char *text, size_t limit) { return duplicate(text, length_within(text, limit)); }

void *memccpy(char *target, const char *source, int last, size_t limit) {
  size_t at = count_before(source, limit, last);
  if (at < limit) return copy_elements(target, source, at + 1);
  copy_elements(target, source, limit);
  return NULL;
}

void *rawmemchr(const char *start, int wanted) { return (char *)start + count_before(start, SIZE_MAX, wanted); }

void *memrchr(const char *start, int wanted, size_t count) {
  __cinch_require_readable(start, count);
  size_t at = last_position(start, count, wanted), first_read = __cinch_select_size(at == NOT_FOUND, 0, at);
  require_written(start + first_read, count - first_read);
  return at == NOT_FOUND ? NULL : (char *)start + at;
}

void *memmem(const char *start, size_t count, const char *wanted, size_t length) {
  __cinch_require_readable(start, count);
  __cinch_require_readable(wanted, length);
  char *found = find_sequence(start, count, wanted, length, 0);
  require_written(start, found ? found - start + length : count);
  return found;
}

char *strcasestr(const char *text, const char *wanted) {
  return find_sequence(text, length_of(text), wanted, length_of(wanted), 1);
}

char *strtok_r(char *text, const char *delimiters, char **rest) { return next_token(text, delimiters, rest); }

char *strtok(char *text, const char *delimiters) {
  static char *unguarded_position;
  return next_token(text, delimiters, &unguarded_position);
}

char *strsep(char **rest, const char *delimiters) {
  char *token = *rest;
  if (!token) return NULL;
  *rest += count_strangers(token, delimiters);
  if (**rest) *(*rest)++ = 0;
  else *rest = NULL;
  return token;
}

/* The GNU one, which string.h declares. */
char *basename(const char *path) { return (char *)path + (last_position(path, length_of(path), '/') + 1); }

/* Runs of digits compare as integers, or as fractions if they start with a zero. */
int strverscmp(const char *left, const char *right) {
  size_t at = __cinch_common_span(left, right, SIZE_MAX, 1, 1, 0), run = at;
  int order = order_of(left[at], right[at]);
  if (!order) return 0;
  while (run && IS_DIGIT(left[run - 1])) run--;
  size_t left_digits = count_members(left + at, "0123456789"), right_digits = count_members(right + at, "0123456789");
  int by_length = (left_digits > right_digits) - (left_digits < right_digits);
  if (IS_BETWEEN(left[run], '1', '9') & IS_BETWEEN(right[run], '1', '9')) return by_length ? by_length : order;
  int follows_zeros = run < at && count_members(left + run, "0") >= at - run;
  return follows_zeros && !left_digits != !right_digits ? -by_length : order;
}

int bcmp(const char *left, const char *right, size_t count) { return compare_arrays(left, right, count); }
void bcopy(const void *source, void *target, size_t count) { memmove(target, source, count); }
void bzero(void *start, size_t count) { memset(start, 0, count); }
void explicit_bzero(void *start, size_t count) { memset(start, 0, count); }
void *memset_explicit(void *start, int byte, size_t count) { return memset(start, byte, count); }
char *index(const char *text, int wanted) { return find_first(text, wanted); }
char *rindex(const char *text, int wanted) { return find_last(text, wanted); }

void *memfrob(char *start, size_t count) {
  __cinch_require_writable(start, count);
  for (size_t at = 0; at < count; at++) start[at] ^= 42;
  return start;
}

int ffs(int value) { return __builtin_ffs(value); }
int ffsl(long value) { return __builtin_ffsl(value); }
int ffsll(long long value) { return __builtin_ffsll(value); }

/* What older glibc's macros expand to, in preprocessed files. */
char *__strdup(const char *text) { return duplicate(text, length_of(text)); }
char *__strndup(const char *text, size_t limit) { return duplicate(text, length_within(text, limit)); }
char *__strtok_r(char *text, const char *delimiters, char **rest) { return next_token(text, delimiters, rest); }
