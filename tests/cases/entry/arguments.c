// expect: safe
// expect: unsafe invalid-deref | -DUNCOUNTED
// expect: unsafe invalid-deref | -DLONG_NAME
// repeat: ILP32
#include <assert.h>
#include <string.h>
int main(int argc, char **argv) {
  char name[16];
  assert(argc >= 1 && argv[0] && !argv[argc]);
#ifndef UNCOUNTED
  if (argc < 3) return 1;
#endif
  if (strcmp(argv[1], "--name")) return 1; // fails: UNCOUNTED
#ifndef LONG_NAME
  if (!argv[2] || strlen(argv[2]) >= sizeof name) return 1;
#endif
  strcpy(name, argv[2]); // fails: LONG_NAME
  assert(strlen(name) == strlen(argv[2]));
}
