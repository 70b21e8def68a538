#include <stdlib.h>
#include <string.h>
int __VERIFIER_nondet_int(void);
struct node { int value; struct node *next; };
static int table[100];
static struct node *push(struct node *rest, int value) {
  struct node *node = malloc(sizeof *node);
  node->value = value;
  node->next = rest;
  return node;
}
int main(void) {
  char name[8];
  strcpy(name, "ab");
  struct node *list = NULL;
  for (int i = 0; i < 2; i++)
    list = push(list, i ? __VERIFIER_nondet_int() : 0);
  struct node **link = &list->next;
  if (list->value == 41) free(*link);
  table[3] = list->next->value;
  free(list->next);
  free(list);
}
