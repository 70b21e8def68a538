// expect: safe
// expect: unsafe invalid-deref | -DMISSING
// expect: unknown unsupported | -DFOREIGN
// repeat: ILP32
#include <locale.h>
#include <string.h>
int main(void) {
#if defined MISSING
  return strlen(setlocale(LC_ALL, "de_DE")); // fails: MISSING
#elif defined FOREIGN
  setlocale(LC_ALL, "de_DE");
#endif
  return strlen(setlocale(LC_ALL, "")) + *localeconv()->decimal_point;
}
