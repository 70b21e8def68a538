// expect: safe no-body
// expect: unsafe assertion | -DWRITTEN
// expect: unsafe assertion | -DRESULT
// expect: safe no-body | --property unreach-call -DWRITTEN
void reach_error(void);
int inspect(const int *cell);
void update(int *cell);
int main(void) {
  int cell = 1, result = inspect(&cell);
#if defined WRITTEN
  update(&cell);
#elif defined RESULT
  cell = result;
#endif
  if (cell != 1) reach_error(); // fails: WRITTEN RESULT
}
