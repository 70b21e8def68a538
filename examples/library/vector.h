#include <stddef.h>

typedef struct vector vector;

vector *vector_new(void);
void vector_free(vector *v);
/* Returns -1 if the vector is full. */
int vector_push(vector *v, int value);
size_t vector_size(const vector *v);
int vector_get(const vector *v, size_t index);
