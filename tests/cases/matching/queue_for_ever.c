// expect: safe
// expect: unsafe memory-leak | -DBUG
// expect: unsafe assertion | -DDATA
// repeat: ILP32 reuse
// Finitely many shapes, with new blocks and new inputs in them at every turn.
#include <assert.h>
#include <stdlib.h>
extern int __VERIFIER_nondet_int(void);
struct node { struct node *next; int value; };
int main(void) {
  struct node *head = 0;
  for (int length = 0;;) {
    int value = __VERIFIER_nondet_int();
    if (value > 0 && length < 4) {
      struct node *node = malloc(sizeof *node), **end = &head;
      *node = (struct node){0, value};
#ifdef DATA
      if (length == 3) node->value--;
#endif
      while (*end) end = &(*end)->next;
      *end = node, length++;
    } else if (head) {
      struct node *first = head;
      assert(first->value > 0); // fails: DATA
      head = first->next, length--;
#ifdef BUG
      if (length != 3)
#endif
        free(first);
    } // fails: BUG
  }
}
