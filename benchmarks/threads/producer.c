/* A producer allocates for ever, and a consumer frees, through a queue of at most COUNT nodes. */
#include <assert.h>
#include <pthread.h>
#include <stdlib.h>

extern int __VERIFIER_nondet_int(void);

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t changed = PTHREAD_COND_INITIALIZER;
static struct node {
  struct node *next;
  int value;
} *head, **tail = &head;
static int length;

#ifdef ONCE
#define ROUNDS for (int round = 0; round < COUNT; round++)
#else
#define ROUNDS for (;;)
#endif

static void *produce(void *unused) {
  ROUNDS {
    struct node *node = malloc(sizeof *node);
    *node = (struct node){0, __VERIFIER_nondet_int() | 1};
    pthread_mutex_lock(&lock);
    while (length == COUNT) pthread_cond_wait(&changed, &lock);
    *tail = node, tail = &node->next, length++;
    pthread_cond_signal(&changed);
    pthread_mutex_unlock(&lock);
  }
  return 0;
}

int main(void) {
  pthread_t producer;
  pthread_create(&producer, 0, produce, 0);
  ROUNDS {
    pthread_mutex_lock(&lock);
    while (!length) pthread_cond_wait(&changed, &lock);
    struct node *node = head;
    head = node->next, length--;
    if (!head) tail = &head;
    pthread_cond_signal(&changed);
    pthread_mutex_unlock(&lock);
    assert(node->value);
    free(node);
  }
  pthread_join(producer, 0);
}
