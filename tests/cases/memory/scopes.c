// expect: safe
// expect: unsafe invalid-deref | -DBLOCK
// expect: unsafe invalid-deref | -DRETURNED
// expect: unsafe invalid-deref | -DEARLIER_TURN
// expect: unsafe invalid-deref | -DLITERAL
// expect: unsafe invalid-deref | -DVLA
static int *address_of(int parameter) {
  int *address = &parameter;
  return address;
}
int main(void) {
  int outer = 0, n = 2, *p = &outer;
  {
    int inner = 1, variable[n];
    variable[0] = inner;
#if defined BLOCK
    p = &inner;
#elif defined LITERAL
    p = &(int){2};
#elif defined VLA
    p = variable;
#endif
  }
#ifdef RETURNED
  p = address_of(1);
#endif
  for (int i = 0; i < 2; i++) {
    int turn = i;
    outer += *p; // fails: BLOCK RETURNED EARLIER_TURN LITERAL VLA
#ifdef EARLIER_TURN
    p = &turn;
#endif
  }
  return 0;
}
