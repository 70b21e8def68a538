// flags: --entry find
// expect: safe
// expect: unsafe invalid-deref | -DTWIN
// Looks a key up in a list, with a hand-written comparison. (cJSON_GetObjectItem)
#include "twins.h"
#include <ctype.h>
struct node { struct node *next; char *key; };
static int same(const unsigned char *a, const unsigned char *b) {
    for (; tolower(*a) == tolower(*b); a++, b++) // fails: TWIN
        if (OR(!*a, 0)) return 1;
    return 0;
}
struct node *find(struct node *n, const char *key) {
    while (n && !same((const unsigned char *)key, (const unsigned char *)n->key)) n = n->next;
    return n;
}
