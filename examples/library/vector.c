#include "vector.h"

#include <stdlib.h>

#define CAPACITY 3

struct vector {
  size_t count;
  int *cells;
};

vector *vector_new(void) {
  vector *v = calloc(1, sizeof *v);
  if (v && !(v->cells = calloc(CAPACITY, sizeof *v->cells))) {
    free(v);
    return NULL;
  }
  return v;
}

void vector_free(vector *v) {
  free(v->cells);
  free(v);
}

int vector_push(vector *v, int value) {
  if (v->count > CAPACITY) return -1;
  v->cells[v->count++] = value;
  return 0;
}

size_t vector_size(const vector *v) { return v->count; }

int vector_get(const vector *v, size_t index) { return v->cells[index]; }
