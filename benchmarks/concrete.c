/* Code with no input: a sieve, a sort through calls, and a linked list. */
#include <assert.h>
#include <stdlib.h>

enum { LIMIT = 1000000, COUNT = 3000, NODES = 1000 };

struct node {
  struct node *next;
  unsigned value;
};

static int is_before(const unsigned *left, const unsigned *right) { return *left < *right; }

int main(void) {
  char *is_composite = calloc(LIMIT, 1);
  int primes = 0;
  for (int number = 2; number < LIMIT; number++) {
    if (is_composite[number]) continue;
    primes++;
    for (int multiple = 2 * number; multiple < LIMIT; multiple += number) is_composite[multiple] = 1;
  }
  assert(primes == 78498);
  free(is_composite);

  unsigned values[COUNT], state = 1;
  for (int i = 0; i < COUNT; i++) {
    unsigned value = state = state * 1664525 + 1013904223;
    int at = i;
    for (; at > 0 && is_before(&value, &values[at - 1]); at--) values[at] = values[at - 1];
    values[at] = value;
  }

  struct node *list = NULL;
  for (int i = 0; i < NODES; i++) {
    struct node *node = malloc(sizeof *node);
    *node = (struct node){list, values[i]};
    list = node;
  }
  for (int round = 0; round < NODES; round++)
    for (struct node *node = list; node->next; node = node->next) assert(node->next->value <= node->value);
  for (struct node *next; list; list = next) {
    next = list->next;
    free(list);
  }
}
