// flags: --max-work=1e8 --no-malloc-may-fail --api globals.h
// expect: safe
// expect: unsafe invalid-deref | -DNO_LIMIT
// No client calls a function before pool_init, or after pool_shutdown.
#include "globals.h"

#include <stdlib.h>

static int *cells;
static unsigned used;

void pool_init(void) { cells = calloc(4, sizeof *cells); }

void pool_add(int value) {
#ifndef NO_LIMIT
  if (used == 4) return;
#endif
  cells[used++] = value; // fails: NO_LIMIT
}

void pool_shutdown(void) { free(cells); }
