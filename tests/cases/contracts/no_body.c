// flags: --max-work=1e8
// expect: safe | --stub=receive
// expect: unknown unproved-contract
// expect: unsafe assertion | --stub=receive -DPRE
// expect: unsafe invalid-deref | --stub=receive -DWEAK
#include <cinch.h>
int receive(char *buffer, int room)
  cinch_requires(room > 0 && cinch_writable(buffer, room)) // fails: PRE
  cinch_assigns(cinch_bytes(buffer, room))
#ifdef WEAK
  cinch_ensures(cinch_result >= 0 && cinch_result <= room);
#else
  cinch_ensures(cinch_result >= 0 && cinch_result < room);
#endif
int main(void) {
  char line[8];
#ifdef PRE
  line[receive(line, 9)] = 0;
#else
  line[receive(line, 8)] = 0; // fails: WEAK
#endif
}
