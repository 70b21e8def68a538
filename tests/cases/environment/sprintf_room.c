// expect: safe
// expect: unsafe invalid-deref | -DINTEGER
// expect: unsafe invalid-deref | -DSTRING
// expect: unsafe invalid-deref | -DWRONG_SIZE
// expect: unsafe invalid-deref | -DOVERLAP
// expect: unsafe assertion | -DDIGITS
// repeat: ILP32
#include <assert.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
int __VERIFIER_nondet_int(void);
int main(void) {
  int number = __VERIFIER_nondet_int();
  char text[12], hex[33], *user = getenv("USER");
  assert(sprintf(text, "%d", number) <= 11);
  assert((text[0] == '-') == (number < 0));
  for (int i = 0; i < 16; i++) sprintf(hex + 2 * i, "%02x", (unsigned char)__VERIFIER_nondet_int());
  assert(strlen(hex) == 32);
  if (!user) return 0;
  snprintf(text, sizeof text, "hello %s", user);
#if INTEGER
  sprintf(text, "%d.", number); // fails: INTEGER
#elif STRING
  sprintf(text, "hello %s", user); // fails: STRING
#elif WRONG_SIZE
  snprintf(text, sizeof text + 1, "hello %s", user); // fails: WRONG_SIZE
#elif OVERLAP
  sprintf(text, "!%.3s", text); // fails: OVERLAP
#elif DIGITS
  sprintf(text, "%d", number);
  assert(strcmp(text, "-42")); // fails: DIGITS
#endif
}
