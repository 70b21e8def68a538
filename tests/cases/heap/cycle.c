// expect: safe
// expect: unsafe memory-leak | -DCYCLE
// expect: not-safe | --engine absint -DCYCLE
// expect: unsafe memory-leak | -DTAIL
// expect: unsafe memory-leak | -DRETURNS
// expect: safe | -DEXITS
// expect: unsafe unfreed-at-exit | --check unfreed-at-exit -DEXITS
// flags: --no-malloc-may-fail
#include <stdlib.h>
struct node { struct node *next; };
static struct node *ring(void) {
  struct node *head = malloc(sizeof *head); // fails: EXITS
  head->next = malloc(sizeof *head);
  head->next->next = head;
  return head;
}
int main(void) {
  struct node *head = ring();
#if defined CYCLE
  head = NULL; // fails: CYCLE
  exit(0);
#elif defined EXITS
  exit(0);
#elif !defined RETURNS
#ifndef TAIL
  free(head->next);
#endif
  free(head); // fails: TAIL
#endif
} // fails: RETURNS
