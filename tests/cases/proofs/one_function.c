// prover: absint
// Abstract interpretation leaves each of these checks open. Induction proves it of the function's integers alone, with
// what the analysis knows of the arguments and of the memory.
#include "twins.h"

struct record {
  struct record *next;
  unsigned char width;
  unsigned flags;
};

static struct record *any_records(unsigned most_width) {
  struct record *list = NULL;
  while (cinch_any_int()) {
    struct record *own = malloc(sizeof *own);
    *own = (struct record){list, cinch_any_range(1, most_width), cinch_any_uint()};
    list = own;
  }
  return list;
}

static unsigned lowest_bit(unsigned word) { return word & -word; }

static unsigned masked(const struct record *own) {
  unsigned mask = (1u << own->width) - 1, flags = own->flags & mask;
  cinch_assert((lowest_bit(flags) & ~mask) == 0);
  cinch_assert((mask & (mask + 1)) == 0 && mask < 1u << 20); // twin: fields assertion
  return flags;
}

void fields(void) {
  for (struct record *own = any_records(OR(20, 21)), *next; own; own = next) {
    masked(own);
    next = own->next;
    free(own);
  }
}

static void toggle(const unsigned *words, size_t count) {
  unsigned set = 0, clear = -1;
  for (size_t i = 0; i < count; i++) {
    unsigned word = words[i];
    set ^= word, clear ^= OR(word, word | 1);
  }
  cinch_assert(set == ~clear); // twin: checksums assertion
}

void checksums(void) {
  size_t size = any_length();
  unsigned *words = cinch_any_buffer(size * sizeof *words);
  toggle(words, size);
  free(words);
}

static unsigned spread(unsigned code, unsigned shift) {
  unsigned spent = code & ((1u << shift) - 1), rest = code >> shift << shift;
  return 1000 / ((spent | rest) - code + OR(1, shift)); // twin: parts division-by-zero
}

void parts(void) { spread(cinch_any_uint(), cinch_any_range(0, 31)); }
