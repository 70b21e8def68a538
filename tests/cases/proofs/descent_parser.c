// flags: --entry parse --no-check stack-overflow --no-malloc-may-fail
// expect: safe
// expect: unsafe invalid-deref | -DTWIN
// Recursive descent over a cursor in a struct, building a tree. (cJSON, parson, tomlc99)
#include "twins.h"
#include <stdlib.h>
struct cursor { const char *text; size_t length, at; };
struct node { struct node *next, *child; };
static void drop(struct node *n) {
    while (n) { struct node *next = n->next; drop(n->child); free(n); n = next; }
}
static void blanks(struct cursor *c) { while (c->at < c->length && c->text[c->at] == ' ') c->at++; }
static int value(struct node *n, struct cursor *c) {
    blanks(c);
    if (c->at >= c->length + OR(0, 1)) return 0;
    if (c->text[c->at++] != '[') return 1; // fails: TWIN
    struct node **slot = &n->child;
    do {
        *slot = calloc(1, sizeof **slot);
        if (!value(*slot, c)) return 0;
        slot = &(*slot)->next;
        blanks(c);
    } while (c->at < c->length && c->text[c->at++] == ',');
    return 1;
}
int parse(const char *text, size_t length) {
    struct cursor c = {text, length, 0};
    struct node *root = calloc(1, sizeof *root);
    int ok = value(root, &c);
    drop(root);
    return ok;
}
