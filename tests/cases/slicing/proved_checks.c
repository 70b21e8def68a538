// expect: safe
// expect: unsafe invalid-deref | -DONE_TOO_FAR
// expect: unsafe overflow | -DTO_THE_TOP
// expect: unsafe uninitialized | -DUNWRITTEN
// expect: unsafe invalid-deref | -DENDED
// A billion turns go, because bounds prove their checks. A check that they nearly prove stays.
extern int __VERIFIER_nondet_int(void);
int grid[1000][1000];
int main(void) {
  for (int round = 0; round < 1000; round++)
    for (int row = 0; row < 1000; row++)
      for (int column = 0; column < 1000; column++) {
#if defined ONE_TOO_FAR
        grid[row][column + 1] = round; // fails: ONE_TOO_FAR
#elif defined TO_THE_TOP
        grid[row][column] = column + 2147482649; // fails: TO_THE_TOP
#elif defined UNWRITTEN
        unsigned index;
        grid[row][index % 1000] = 0; // fails: UNWRITTEN
#elif defined ENDED
        *({ int gone; &gone; }) = 0; // fails: ENDED
#else
        grid[row][column] = row * column;
#endif
      }
}
