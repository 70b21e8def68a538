// expect: safe
// expect: unsafe division-by-zero | -DNO_SLEEP
// repeat: ILP32
#include <time.h>
#include <unistd.h>
int main(void) {
  struct timespec start, end;
  clock_gettime(CLOCK_MONOTONIC, &start);
  if (start.tv_sec > 1000000) return 0;
#ifndef NO_SLEEP
  sleep(1);
#endif
  clock_gettime(CLOCK_MONOTONIC, &end);
  return 100 / (end.tv_sec - start.tv_sec); // fails: NO_SLEEP
}
