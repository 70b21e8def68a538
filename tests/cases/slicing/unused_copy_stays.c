// expect: safe
// expect: unsafe invalid-deref | -DBUG
// expect: unsafe invalid-deref | --property valid-memsafety -DBUG
// expect: unknown unchecked-fault | --check assertion -DBUG
// Nothing reads `name` afterwards, yet the copy is where the error is.
#include <string.h>
int main(void) {
#ifdef BUG
  char name[5];
#else
  char name[6];
#endif
  strcpy(name, "hello"); // fails: BUG
}
