// expect: safe
// expect: unsafe invalid-deref | -DBUG
#include <stdlib.h>

#define TEXT(n) #n
#define NAME(n) "name" TEXT(n),
#define X1 NAME(__COUNTER__)
#define X10 X1 X1 X1 X1 X1 X1 X1 X1 X1 X1
#define X100 X10 X10 X10 X10 X10 X10 X10 X10 X10 X10
#define X1000 X100 X100 X100 X100 X100 X100 X100 X100 X100 X100

static const char *const names[] = {X1000 X1000};

int main(void) {
  unsigned i = rand();
#ifdef BUG
  return i < 2000 && names[i][6] != 'n'; // fails: BUG
#endif
  return i < 2000 && names[i][0] != 'n';
}
