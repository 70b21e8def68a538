// A wrong invariant must not hide the fault behind it.
// flags: --max-work=5e7
// expect: unsafe assertion
// expect: not-safe | --check=invalid-deref
// expect: not-safe | --property=valid-memsafety
#include <cinch.h>
int main(void) {
  int cells[2];
  for (int i = 0; i < 3; i++) cinch_loop_invariant(i < 1) cells[i] = 0; // fails: always
}
