// expect: safe
// expect: unsafe invalid-deref | -DFROM_ONE
// expect: unsafe invalid-deref | -DSHORT_BUFFER
// expect: unsafe assertion | -DSET_BACK
// repeat: ILP32
#include <assert.h>
#include <string.h>
#include <time.h>
int main(void) {
  static const char lengths[12] = {31, 29, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31};
  char text[20], line[26];
  time_t now = time(NULL);
  struct tm *date = localtime(&now);
  assert(lengths[date->tm_mon] > 28);
  assert(strftime(text, sizeof text, "%Y-%m-%d %H:%M:%S", date) == 19);
  assert(strlen(ctime_r(&now, line)) == 25);
#if defined FROM_ONE
  return lengths[date->tm_mon - 1]; // fails: FROM_ONE
#elif defined SHORT_BUFFER
  ctime_r(&now, text); // fails: SHORT_BUFFER
#elif defined SET_BACK
  assert(time(NULL) >= now); // fails: SET_BACK
#endif
}
