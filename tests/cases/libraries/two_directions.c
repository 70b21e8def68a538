// flags: --no-malloc-may-fail --max-work 5e7
// expect: unknown precondition | --entry bits_reset*
// expect: unsafe invalid-deref | --entry bits_read* -DINCLUSIVE
// expect: unknown earlier-calls | --entry page_first*
// expect: unknown precondition | --entry sync_check*
// expect: unknown precondition | --entry sync_close*
// One type serves reading and writing, a call may leave its result unset, a client fills a buffer in, and `close` is
// not the last call.
#include <stdlib.h>

struct bits { unsigned char *bytes; int size, at; };
static unsigned char output[8];
void bits_readinit(struct bits *bits, unsigned char *bytes, int size) { *bits = (struct bits){bytes, size, 0}; }
void bits_writeinit(struct bits *bits) { *bits = (struct bits){output, 8, 0}; }
void bits_reset(struct bits *bits) { bits->bytes[bits->at = 0] = 0; }

int bits_read(struct bits *bits) {
#ifdef INCLUSIVE
  if (bits->at <= bits->size && bits->bytes != output) return bits->bytes[bits->at++]; // fails: INCLUSIVE
#endif
  return -1;
}

struct page { const char *header; };
struct sync { char *bytes, *spare; int is_ready; };
int page_take(const char *text, struct page *page) {
  if (text[0] != 'O') return 0;
  page->header = "OggS";
  return 1;
}
int page_first(const struct page *page) { return page->header[0]; }

void sync_init(struct sync *sync) { *sync = (struct sync){.spare = malloc(1)}; }
char *sync_buffer(struct sync *sync) { return sync->bytes ? sync->bytes : (sync->bytes = malloc(4)); }
int sync_check(const struct sync *sync) { return sync->bytes && sync->bytes[0] == 'O' ? 1 : abs(sync->is_ready); }
void sync_destroy(struct sync *sync) { free(sync->bytes), free(sync->spare); }
void sync_close(struct sync *sync) { free(sync->bytes), sync->bytes = NULL; }
