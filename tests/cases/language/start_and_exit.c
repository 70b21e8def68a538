// expect: safe | --check assertion,unfreed-at-exit
// expect: unsafe unfreed-at-exit | --check assertion,unfreed-at-exit -DAT_ONCE
#include <assert.h>
#include <stdlib.h>
static char *buffer;
static int stage;
__attribute__((constructor)) static void begin(void) { buffer = malloc(4); } // fails: AT_ONCE
__attribute__((destructor)) static void end(void) {
  assert(stage == 2);
  free(buffer);
}
static void first(void) { assert(stage++ == 0); }
static void second(void) { assert(stage++ == 1); }
int main(void) {
  atexit(second);
  atexit(first);
#ifdef AT_ONCE
  _Exit(0);
#endif
}
