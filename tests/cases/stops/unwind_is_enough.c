// expect: safe | --unwind 3
// expect: unknown unwind | --unwind 2
// expect: unsafe assertion | --unwind 3 -DBUG
// Each entry into a loop counts anew.
#include <assert.h>
int main(void) {
  int turns = 0;
  for (int i = 0; i < 3; i++)
    for (int j = 0; j < 3; j++) turns++;
#ifdef BUG
  turns++;
#endif
  assert(turns == 9); // fails: BUG
}
