# Prints a program of `count` functions with loops, blocks, members and calls. Needs `-v count=N`.
BEGIN {
    print "#include <assert.h>\n#include <stdlib.h>"
    print "struct node { struct node *next; unsigned value, visits; };"
    print "static unsigned f0(struct node *list) { return list->value; }"
    for (i = 1; i <= count; i++) {
        print "static unsigned statistics" i "[8];"
        print "static unsigned f" i "(struct node *list) {"
        print "  struct node *node = malloc(sizeof *node);"
        print "  *node = (struct node){NULL, list->value + 1, 0};"
        print "  for (int i = 0; i < 8; i++) statistics" i "[i] += node->value;"
        print "  unsigned result = f" int(i / 2) "(node);"
        print "  if (result % 2) list->visits++;"
        print "  free(node);"
        print "  return result;\n}"
    }
    print "int main(void) {\n  struct node first = {0};"
    for (i = 1; i <= count; i++) print "  assert(f" i "(&first) > 0);"
    print "}"
}
