// flags: --max-work=2e8
// expect: safe | --entry decoder_*
// expect: unsafe invalid-deref | --entry decoder_* -DNO_WRAP
// expect: unsafe memory-leak | --entry decoder_* -DKEEPS
// expect: unsafe invalid-deref | --entry decoder_* -DUNTESTED
// repeat: ILP32
// Only decoder_init makes a state, and no client uses one after a failure or after decoder_end.
#include <stdlib.h>

struct opaque;
struct decoder { struct opaque *state; };
struct state { unsigned at; char *window; };

int decoder_init(struct decoder *d) {
  struct state *own = calloc(1, sizeof *own);
#ifndef UNTESTED
  if (!own) return -1;
#endif
  own->window = malloc(4); // fails: UNTESTED
  if (!own->window) return free(own), -1;
  d->state = (void *)own;
  return 0;
}

void decoder_put(struct decoder *d, char byte) {
  struct state *own = (void *)d->state;
  own->window[own->at++] = byte; // fails: NO_WRAP
#ifndef NO_WRAP
  if (own->at == 4) own->at = 0;
#endif
}

void decoder_end(struct decoder *d) {
  struct state *own = (void *)d->state;
#ifndef KEEPS
  free(own->window);
#endif
  free(own); // fails: KEEPS
}
