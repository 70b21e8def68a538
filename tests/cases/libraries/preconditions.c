// flags: --max-work=1e8 --no-malloc-may-fail
// expect: safe | --entry table_find
// expect: unsafe invalid-deref | --entry table_find -DINCLUSIVE
// expect: unknown precondition | --entry table_get
// expect: safe | --entry table_get --requires=table_get:index<8
// expect: unknown precondition | --entry table_pop
// expect: unknown precondition | --entry wide*
// expect: safe | --entry widen --parameter=widen.from:buffer(2*count)
// A function that tries to validate a number is at fault if it fails. One that does not try leaves that to its caller.
#include <assert.h>
#include <stdlib.h>

struct table { unsigned count; int cells[8]; };

struct table *table_new(void) { return calloc(1, sizeof(struct table)); }
void table_free(struct table *table) { free(table); }

int table_find(const struct table *table, unsigned index) {
#ifdef INCLUSIVE
  if (index > 8) return -1;
#else
  if (index >= 8) return -1;
#endif
  return table->cells[index]; // fails: INCLUSIVE
}

int table_get(const struct table *table, unsigned index) { return table->cells[index]; }

int table_pop(struct table *table) {
  assert(table->count > 0);
  return table->cells[--table->count % 8];
}

void widen(short *to, const unsigned char *from, size_t count) {
  for (size_t i = 0; i < count; i++) to[i] = from[2 * i] ^ from[2 * i + 1];
}
