// expect: safe | --property termination --no-slice
// expect: unsafe nontermination | --property termination -DBUG
// Calls with the same arguments are no cycle if the earlier one has returned, or if memory has changed.
int fuel = 50;
static int leaf(int value) { return value; }
static int descend(int depth) { return depth == 0 ? leaf(0) : leaf(0) + descend(depth - 1) + descend(depth - 1); }
static void burn(int value) { // fails: BUG
#ifndef BUG
  fuel--;
#endif
  if (fuel > 0) burn(value);
}
int main(void) {
  burn(descend(10));
}
