// None of this is ISO C.
// flags: --entry=harness
// expect: safe
// expect: unsafe assertion | -DBUG
struct pair { const int key; char *value; };
int poll(void), send(const char *frame);
static int poll(void) { return 0; }
int send(char *frame) { return *frame; }
void harness(void) {
  struct pair one, copy = {0};
  unsigned __CPROVER_bitvector[12] narrow;
  char zeros[4], same[4];
  __CPROVER_array_set(zeros, 0);
  __CPROVER_array_copy(same, zeros);
  copy = one;
#ifdef BUG
  copy.value = same;
#endif
  __CPROVER_assert(poll() + send(same + 2) == 0 && narrow < 4096, "");
  __CPROVER_assert(narrow == 0 || copy == one, ""); // fails: BUG
}
