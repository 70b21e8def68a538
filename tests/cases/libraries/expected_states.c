// flags: --no-malloc-may-fail --max-work 5e7
// expect: unknown precondition | --entry reader_next*
// expect: unsafe invalid-deref | --entry reader_next* -DON_ESCAPE
// expect: unknown precondition | --entry reader_pause*
// expect: unknown precondition | --entry reader_prime*
// expect: safe | --entry event_*
// expect: unsafe memory-leak | --entry event_* -DKEPT
// expect: unknown precondition | --entry table_new*
// Faults that need a handle which a caller would not have in that state, beside some that do not.
#include <assert.h>
#include <stdlib.h>

struct reader { const char *input; int has_failed, is_paused; };
struct reader *reader_new(void) { return calloc(1, sizeof(struct reader)); }
void reader_set_input(struct reader *reader) { reader->input = "a"; }
void reader_fail(struct reader *reader) { reader->has_failed = 1; }

int reader_next(struct reader *reader, const char *pushed, size_t length) {
#ifdef ON_ESCAPE
  return length > 0 && pushed[0] == '\\' ? *reader->input : 0; // fails: ON_ESCAPE
#else
  return *reader->input;
#endif
}

void reader_pause(struct reader *reader) {
  if (!reader->has_failed) reader->is_paused = 1;
  else
    assert(0 && "a reader that has failed cannot pause");
}

/* It must be called before reader_fail. */
int reader_prime(struct reader *reader) { return "a"[2 * reader->has_failed]; }

// The `end` in a name does not make it a destructor.
struct event { int *value; };
void event_start_initialize(struct event *event) { event->value = malloc(sizeof(int)); }
void event_end_initialize(struct event *event) { event->value = NULL; }
void event_delete(struct event *event) {
#ifdef KEPT
  if (event->value) *event->value = 0;
  event->value = NULL; // fails: KEPT
#else
  free(event->value);
#endif
}

struct table { size_t used; };
struct table *table_new(size_t element_size, const char *name) {
  while (element_size % 8) element_size++;
  struct table *table = malloc(sizeof *table + element_size);
  if (table) table->used = 0;
  return table;
}
size_t table_used(const struct table *table) { return table->used; }
