// expect: safe | --no-check overflow
// expect: unsafe overflow
#include <assert.h>
#include <limits.h>
int main(void) {
  int x = INT_MAX;
  x++; // fails: always
  assert(x == INT_MIN);
}
