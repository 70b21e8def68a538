// expect: safe | --property termination --no-slice
// expect: unsafe nontermination | --property termination -DBUG
// The inner loop has the same states in each call. Only the caller's counter tells them apart.
static int spin(void) {
  int turns = 0;
  while (turns < 3) turns++;
  return turns;
}
int main(void) {
#ifdef BUG
  int step = 3;
#else
  int step = 2;
#endif
  for (int i = 0; i < 100; i += spin() - step) {} // fails: BUG
}
