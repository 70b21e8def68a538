// expect: safe | --entry pop,push,third,by_value
// expect: unsafe invalid-deref | --entry third -DSHORT_LIST
// expect: unsafe invalid-deref | --entry pop -DAFTER_FREE
// expect: unsafe invalid-deref | --entry push -DFULL
// expect: unsafe memory-leak | --entry push -DDROPS
// expect: safe | --entry apply
// flags: --no-malloc-may-fail
// repeat: ILP32
#include <stdlib.h>
struct node { int value; struct node *next; };
struct stack { struct node *top; short *marks; size_t used, capacity; };
int third(const struct node *list) {
  struct node copy = *list;
#ifndef SHORT_LIST
  if (copy.next && list->next->next)
#endif
    return list->next ? copy.next->next->value : 0; // fails: SHORT_LIST
  return 0;
}
void pop(struct stack *stack) {
  struct node *top = stack->top;
  if (!top) return;
#ifdef AFTER_FREE
  free(top);
#endif
  stack->top = top->next; // fails: AFTER_FREE
  free(top);
}
struct node *push(struct stack *stack, int value) {
  struct node *node = malloc(sizeof *node);
  *node = (struct node){value, stack->top};
#ifdef FULL
  if (stack->used <= stack->capacity) stack->marks[stack->used++] = 1; // fails: FULL
#else
  if (stack->used < stack->capacity) stack->marks[stack->used++] = 1;
#endif
#ifdef DROPS
  node = NULL; // fails: DROPS
#endif
  return node;
}
int by_value(struct stack stack) { return stack.used && stack.top && stack.top->value; }
int apply(int (*function)(int)) { return function(1); }
