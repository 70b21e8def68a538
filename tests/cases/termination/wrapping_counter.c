// expect: safe | --check nontermination
// expect: unsafe nontermination | --check nontermination -DBUG
// expect: unsafe nontermination | --check nontermination --engine fuzz -DBUG
// repeat: ILP32
// The cycle is long enough for its turns to be skipped.
#ifdef BUG
typedef unsigned short counter;
#else
typedef unsigned counter;
#endif
int main(void) {
  for (counter i = 0; i < 65536; i++) {} // fails: BUG
}
