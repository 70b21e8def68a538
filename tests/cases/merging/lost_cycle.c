// expect: safe | --engine bmc
// expect: unsafe memory-leak | --engine bmc -DCUT
#include <stdlib.h>
extern int __VERIFIER_nondet_int(void);
struct node { struct node *next, *previous; } *head;
int main(void) {
  for (int i = 0; i < 5; i++) {
    if (!__VERIFIER_nondet_int()) continue;
    struct node *node = malloc(sizeof *node);
    *node = (struct node){head, 0};
    if (head) head->previous = node;
    head = node;
  }
  // The nodes before it are held only by their backward links.
  if (head && head->next) head = head->next;
#ifdef CUT
  if (head && head->next && head->next->next) head->next = 0; // fails: CUT
#endif
}
