// expect: safe | --property termination
// expect: unsafe nontermination | --property termination -DBUG
// The state comes back only after three turns.
int cells[3] = {1, 2, 3};
int main(void) {
  while (cells[0] + cells[1] < 100) { // fails: BUG
    int first = cells[0];
    cells[0] = cells[1];
    cells[1] = cells[2];
#ifndef BUG
    first++;
#endif
    cells[2] = first;
  }
}
