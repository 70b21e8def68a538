/* A ring buffer with an off-by-one in its wrap-around. Compile with -DFIXED for the repaired version. */
#include <assert.h>
#include <stdlib.h>

extern int __VERIFIER_nondet_int(void);

struct ring {
  int *cells;
  int capacity, next;
};

static void push(struct ring *ring, int value) {
#ifdef FIXED
  if (ring->next >= ring->capacity) ring->next = 0;
#else
  if (ring->next > ring->capacity) ring->next = 0;
#endif
  ring->cells[ring->next++] = value;
}

int main(void) {
  int capacity = __VERIFIER_nondet_int();
  int count = __VERIFIER_nondet_int();
  if (capacity < 10 || capacity > 1000000 || count > 40) return 0;
  struct ring ring = {malloc(capacity * sizeof(int)), capacity, 0};
  for (int i = 0; i < count; i++) push(&ring, i);
  assert(ring.next <= ring.capacity);
  free(ring.cells);
}
