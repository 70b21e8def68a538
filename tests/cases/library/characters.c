// expect: safe
// expect: unsafe invalid-deref | -DANY_INT
// expect: unsafe assertion | -DHEXADECIMAL
// repeat: ILP32
#include <ctype.h>

#include "any_string.h"
int main(void) {
  unsigned char c = __VERIFIER_nondet_char();
  if (isdigit(c)) assert(c >= '0' && c <= '9');
  if (isupper(c)) assert(islower(tolower(c)) && toupper(tolower(c)) == c);
#if defined ANY_INT
  return (isalpha)(__VERIFIER_nondet_int()); // fails: ANY_INT
#elif defined HEXADECIMAL
  if (isxdigit(c)) assert(c <= 'F'); // fails: HEXADECIMAL
#endif
}
