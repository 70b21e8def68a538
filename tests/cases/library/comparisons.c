// expect: safe
// expect: unsafe assertion | -DPASSWORD
// expect: unsafe assertion | -DSIGNED
// expect: unsafe assertion | -DFOLDED
// expect: unsafe invalid-deref | -DTOO_MANY
// repeat: ILP32
#include <string.h>
#include <strings.h>

#include "any_string.h"
int main(void) {
  char left[24], right[24];
  fill(left, sizeof left);
  fill(right, sizeof right);
  int order = strcmp(left, right);
  assert((order < 0) == (strcmp(right, left) > 0));
  if (order == 0) assert(strlen(left) == strlen(right) && strcasecmp(left, right) == 0);
  if (memcmp(left, right, sizeof left) == 0) assert(order == 0);
#if defined PASSWORD
  assert(strcmp(left, "correct horse battery")); // fails: PASSWORD
#elif defined SIGNED
  if (left[0] < right[0]) assert(order < 0); // fails: SIGNED
#elif defined FOLDED
  if (strcasecmp(left, right) == 0) assert(order == 0); // fails: FOLDED
#elif defined TOO_MANY
  return memcmp(left, "short", 8); // fails: TOO_MANY
#endif
}
