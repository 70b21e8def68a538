// expect: safe | --property valid-memsafety
// expect: unsafe unfreed-at-exit | --property valid-memcleanup
// expect: unsafe memory-leak | --property valid-memsafety -DLOST
#include <stdlib.h>
static char *cache;
int main(void) {
  cache = malloc(16); // fails: always
#ifdef LOST
  cache = malloc(32); // fails: LOST
#endif
}
