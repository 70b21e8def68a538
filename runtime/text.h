/* What narrow and wide strings share. Define CHAR first to get the wide kind.
 *
 * Files that define the standard functions do not include their headers, which in newer glibc turn some of the
 * names into macros and redirect others. */
#ifndef CINCH_TEXT_H
#define CINCH_TEXT_H

#include "branchless.h"
#include "characters.h"

#ifndef CHAR
#define CHAR char
#endif

void *malloc(size_t);
void *memcpy(void *, const void *, size_t);
void *memmove(void *, const void *, size_t);
void *memset(void *, int, size_t);

/* A loop that no primitive covers takes this many elements without branching, so it forks once for each stride. */
enum { STRIDE = 16 };

/* Runs over the positions below `count` and some beyond, for as long as `goes_on` holds between strides. The
 * strides grow, so that long data forks seldom and short data costs little. */
#define FOR_EACH_POSITION(at, count, goes_on)                                                           \
  for (size_t at = 0, stop = STRIDE; (at < (count)) & (goes_on); stop += stop < 256 ? stop : 256) \
    for (; at < stop; at++)

#define NOT_FOUND SIZE_MAX

static inline size_t size_of_elements(size_t count) {
  return sizeof(CHAR) == 1 ? count : array_size(count, sizeof(CHAR));
}

static inline size_t length_within(const CHAR *text, size_t limit) {
  static const CHAR terminator = 0;
  return __cinch_span(text, limit, sizeof(CHAR), &terminator, 1, 0);
}

static inline size_t length_of(const CHAR *text) { return length_within(text, SIZE_MAX); }

static inline size_t count_before(const CHAR *start, size_t limit, CHAR wanted) {
  return __cinch_span(start, limit, sizeof(CHAR), &wanted, 1, 0);
}

static inline size_t count_members(const CHAR *text, const CHAR *set) {
  return __cinch_span(text, SIZE_MAX, sizeof(CHAR), set, length_of(set), 1);
}

/* The set's terminator is a member, so the span stops at the end of the text. */
static inline size_t count_strangers(const CHAR *text, const CHAR *set) {
  return __cinch_span(text, SIZE_MAX, sizeof(CHAR), set, length_of(set) + 1, 0);
}

/* Checks elements that were peeked at and decided a result. */
static inline void require_written(const CHAR *start, size_t count) {
  __cinch_common_span(start, start, count, sizeof(CHAR), 0, 0);
}

static inline const CHAR *after_spaces(const CHAR *text) {
  static const CHAR spaces[] = {' ', '\t', '\n', '\v', '\f', '\r', 0};
  return text + count_members(text, spaces);
}

static inline int is_same_text(const CHAR *left, const CHAR *right) {
  size_t at = __cinch_common_span(left, right, SIZE_MAX, sizeof(CHAR), 1, 0);
  return left[at] == right[at];
}

/* Returns the end of the copy. */
static inline CHAR *copy_elements(CHAR *target, const CHAR *source, size_t count) {
  memcpy(target, source, size_of_elements(count));
  return target + count;
}

/* The element, or anything if it cannot be read. */
static inline unsigned peek_element(const CHAR *at) {
  const char *bytes = (const char *)at;
  if (sizeof(CHAR) == 1) return __cinch_peek(bytes);
  return __cinch_peek(bytes) | (unsigned)__cinch_peek(bytes + 1) << 8 | (unsigned)__cinch_peek(bytes + 2) << 16 |
         (unsigned)__cinch_peek(bytes + 3) << 24;
}

/* Checks nothing. */
static inline size_t last_position(const CHAR *start, size_t count, CHAR wanted) {
  return __cinch_last_position(start, count, sizeof(CHAR), wanted);
}

#endif
