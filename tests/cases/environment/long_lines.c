// expect: safe
// expect: unsafe invalid-deref | -DNO_ROOM_FOR_PREFIX
// expect: unsafe assertion | -DZERO_BYTE
#include <assert.h>
#include <stdio.h>
#include <string.h>
int main(void) {
  char line[4096], command[4096 + 4];
  if (!fgets(line, sizeof line, stdin)) return 1;
#if ZERO_BYTE
  assert(strchr(line, '\n') || feof(stdin) || strlen(line) == sizeof line - 1); // fails: ZERO_BYTE
#endif
  line[strcspn(line, "\n")] = 0;
  sprintf(command, "cat %s", line);
#if NO_ROOM_FOR_PREFIX
  sprintf(command, "less %s", line); // fails: NO_ROOM_FOR_PREFIX
#endif
  puts(command);
}
