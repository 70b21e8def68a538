// flags: --max-work=1e8
// expect: safe
// expect: unsafe assertion | -DBUG
#include <smack-contracts.h>
#include <smack.h>
int counter;
int next(void) {
  requires(counter >= 0 && counter < 100);
  ensures(counter > 0); // fails: BUG
#ifdef BUG
  return counter--;
#else
  return counter++;
#endif
}
int main(void) {
  next();
  assert(counter > 0);
}
