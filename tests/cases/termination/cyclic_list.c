// expect: safe | --check nontermination
// expect: unsafe nontermination | --check nontermination -DBUG
// repeat: ILP32
struct node { struct node *next; };
struct node nodes[5];
int main(void) {
  for (int i = 0; i < 4; i++) nodes[i].next = &nodes[i + 1];
#ifdef BUG
  nodes[4].next = &nodes[2];
#endif
  struct node *at = nodes;
  while (at) at = at->next; // fails: BUG
}
