// expect: safe
// expect: unsafe invalid-deref | -DOPTIONAL
// expect: unsafe invalid-deref | -DNO_OPERAND
// repeat: ILP32
#include <getopt.h>
#include <string.h>

#include "any_string.h"
int main(void) {
  static const struct option options[] = {{"in", required_argument, NULL, 'i'}, {0}};
  char first[5], second[3], *words[] = {"program", first, second, NULL};
  fill(first, sizeof first);
  fill(second, sizeof second);
  for (int option; (option = getopt_long(3, words, "i:o::", options, NULL)) != -1;) {
    if (option == 'i') assert(strlen(optarg) < sizeof first);
#ifdef OPTIONAL
    if (option == 'o') return strlen(optarg); // fails: OPTIONAL
#endif
  }
  assert(optind >= 1 && optind <= 3);
#ifdef NO_OPERAND
  return *words[optind]; // fails: NO_OPERAND
#endif
}
