/* The sets of characters that `scanf` reads runs of, and arbitrary runs from them. */
#ifndef CINCH_CHARACTER_SET_H
#define CINCH_CHARACTER_SET_H

#include "failure.h"
#include "text.h"

enum { MOST_RANGES = 128 };

struct character_set {
  _Bool is_negated;
  unsigned count;
  struct range {
    unsigned first, last;
  } ranges[MOST_RANGES];
};

static inline unsigned code_of(CHAR character) { return sizeof(CHAR) == 1 ? (unsigned char)character : character; }

static inline void start_set(struct character_set *set, int is_negated) {
  set->is_negated = is_negated;
  set->count = 0;
}

static inline void add_range(struct character_set *set, unsigned first, unsigned last) {
  if (set->count == MOST_RANGES) __cinch_unsupported("a scan set of more than 128 parts");
  set->ranges[set->count++] = (struct range){first, last};
}

static inline int is_member(const struct character_set *set, unsigned code) {
  int is_listed = 0;
  for (unsigned i = 0; i < set->count; i++) is_listed |= IS_BETWEEN(code, set->ranges[i].first, set->ranges[i].last);
  return is_listed ^ set->is_negated;
}

/* What a stream can deliver: any byte, or in the C locale any ASCII character. */
#define LAST_INPUT_CODE (sizeof(CHAR) == 1 ? 255 : 127)

/* A letter if there is one, since people read it. */
static inline unsigned some_member(const struct character_set *set) {
  unsigned code = 'a';
  for (unsigned tried = 0; tried < LAST_INPUT_CODE && !is_member(set, code); tried++)
    code = (code + 1) & LAST_INPUT_CODE;
  return code;
}

static inline int lacks_only_low_codes(const struct character_set *set, unsigned long long *excluded) {
  *excluded = 0;
  for (unsigned i = 0; i < set->count; i++) {
    if (set->ranges[i].last >= 64) return 0;
    for (unsigned code = set->ranges[i].first; code <= set->ranges[i].last; code++) *excluded |= 1ULL << code;
  }
  return set->is_negated;
}

/* A long run marks where its first zero is, which may be just after it. `strlen` and its kin then cross the bytes
 * before that in one step, at the price of a fork or two. */
static inline void draw_outside(char *run, size_t length, size_t most, unsigned long long excluded) {
  enum { LONGEST_SHORT_RUN = 32 };
  __cinch_havoc_outside(run, most, excluded);
  if ((most <= LONGEST_SHORT_RUN) | (excluded & 1)) return;
  size_t first_zero = any_size_between(0, length);
  __cinch_havoc_outside(run, first_zero, excluded | 1);
  run[first_zero] = 0;
}

/* A new object that starts with `length` arbitrary members, of at most `most`, and has room for two more
 * elements. The set is not empty. */
static inline CHAR *any_run(const struct character_set *set, size_t length, size_t most) {
  enum { RUN_STRIDE = 32, LONGEST_UNFORKED_RUN = 4096 };
  CHAR *run = __cinch_create((most + RUN_STRIDE + 2) * sizeof(CHAR), "input");
  unsigned long long excluded;
  if (sizeof(CHAR) == 1 && lacks_only_low_codes(set, &excluded)) {
    draw_outside((char *)run, length, most, excluded);
    return run;
  }
  /* To draw more than is needed costs less than a fork for each stride, up to a point. */
  size_t drawn = __cinch_select_size(most <= LONGEST_UNFORKED_RUN, most, length);
  unsigned substitute = some_member(set);
  for (size_t stride = 0; stride < drawn; stride += RUN_STRIDE)
    for (size_t at = stride; at < stride + RUN_STRIDE; at++) {
      unsigned code = (__cinch_choose_byte() ^ substitute) & LAST_INPUT_CODE;
      run[at] = __cinch_select_int(is_member(set, code), code, substitute);
    }
  return run;
}

#endif
