// expect: safe | -DNUMBER
// expect: safe | -DNAME
// expect: unsafe invalid-deref | -DNUMBER -DTEN
// expect: unsafe assertion | -DNAME -DEMPTY
// A number and a file name from an argument of any length.
#include <assert.h>
#include <stdlib.h>
#include <string.h>
int main(int argc, char **argv) {
  if (argc < 2) return 1;
#ifdef NUMBER
  int counts[10], index = atoi(argv[1]);
#ifndef TEN
  if (index == 10) return 1;
#endif
  if (index >= 0 && index <= 10) counts[index] = 1; // fails: TEN
#else
  const char *slash = strrchr(argv[1], '/'), *name = slash ? slash + 1 : argv[1];
  assert(name <= argv[1] + strlen(argv[1]));
#ifdef EMPTY
  assert(*name || !slash); // fails: EMPTY
#endif
#endif
}
