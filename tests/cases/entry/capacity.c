// expect: safe | --entry get
// expect: safe | --entry copy
// expect: unsafe invalid-deref | --entry get -DBUG
// A buffer has its capacity, the count beside that is no greater, and lengths follow in the order of their buffers.
#include <stddef.h>
#include <string.h>
struct vector { size_t size, capacity; int *buffer; };
int get(struct vector *vector, size_t index) {
#ifdef BUG
  return index <= vector->size ? vector->buffer[index] : 0; // fails: BUG
#else
  return index < vector->size ? vector->buffer[index] : 0;
#endif
}
void copy(const char *source, char *target, size_t given_size, size_t wanted_size) {
  if (given_size <= wanted_size) memcpy(target, source, given_size);
}
