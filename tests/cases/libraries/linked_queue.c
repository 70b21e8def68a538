// flags: --max-work 1e8
// expect: safe | --entry queue_*
// expect: unsafe invalid-deref | --entry queue_* -DSTALE
// The invariant of the type is a shape.
#include <stdlib.h>

struct entry { struct entry *previous, *next; };
struct queue { struct entry *head, *tail; };

struct queue *queue_new(void) { return calloc(1, sizeof(struct queue)); }

void queue_push(struct queue *queue) {
  struct entry *entry = calloc(1, sizeof *entry);
  if (!entry) return;
  entry->previous = queue->tail;
  if (queue->tail) queue->tail->next = entry; // fails: STALE
  else queue->head = entry;
  queue->tail = entry;
}

void queue_pop(struct queue *queue) {
  struct entry *entry = queue->head;
  if (!entry) return;
  queue->head = entry->next;
  if (queue->head) queue->head->previous = NULL;
#ifndef STALE
  else queue->tail = NULL;
#endif
  free(entry);
}

void queue_free(struct queue *queue) {
  while (queue->head) queue_pop(queue);
  free(queue);
}
