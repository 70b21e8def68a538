// prover: absint
// flags: --no-check stack-overflow
#include "twins.h"

struct item { struct item *next, *prev; int value; };
struct queue { struct item *first, *last; };

static void enqueue(struct queue *queue) {
  struct item *own = calloc(1, sizeof *own);
  if (!own) return;
  own->prev = queue->last;
  if (queue->last) queue->last->next = own;
  else queue->first = own;
  queue->last = own;
}

void tail_pointer(void) {
  struct queue queue = {0};
  while (more()) enqueue(&queue);
  for (struct item *own = queue.first, *next; own; own = next) {
    next = own->next;
    free(own);
    if (OR(0, next && next->next)) own->value = 0; // twin: tail_pointer invalid-deref
  }
}

#define FOUR(text) text "a", text "bb", text "ccc", text "dddd"
#define SIXTEEN(text) FOUR(text "e"), FOUR(text "f"), FOUR(text "g"), FOUR(text "h")

void table_of_strings(void) {
  static const char *const words[] = {SIXTEEN("i"), SIXTEEN("j"), SIXTEEN("k"), SIXTEEN("l"), SIXTEEN("m")};
  const char *word = words[cinch_any_range(0, 79)];
  while (*word) word++;
  volatile char last = word[OR(0, 1)]; // twin: table_of_strings invalid-deref
}

struct reader { const char *bytes; size_t size, at; };

static int list(struct reader *in);

static int value(struct reader *in) {
  if (in->at == in->size) return 0;
  return in->bytes[in->at++] != '[' || list(in);
}

static int list(struct reader *in) {
  while (value(in)) {
    if (OR(in->at == in->size, 0)) return 0;
    if (in->bytes[in->at++] != ',') return 1; // twin: mutual_recursion invalid-deref
  }
  return 0;
}

void mutual_recursion(void) {
  size_t size = any_length();
  char *bytes = cinch_any_buffer(size);
  value(&(struct reader){bytes, size, 0});
  free(bytes);
}
