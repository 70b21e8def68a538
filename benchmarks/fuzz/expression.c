/* A recursive-descent parser that builds a tree on the heap. */
#include <stdint.h>
#include <stdlib.h>

struct tree {
  struct tree *left, *right;
  unsigned operation, value;
};

struct parser {
  const uint8_t *at, *end;
  int depth;
};

static struct tree *node(unsigned operation, unsigned value, struct tree *left, struct tree *right) {
  struct tree *tree = malloc(sizeof *tree);
  *tree = (struct tree){left, right, operation, value};
  return tree;
}

static int accept(struct parser *parser, int wanted) {
  while (parser->at < parser->end && *parser->at == ' ') parser->at++;
  if (parser->at == parser->end || *parser->at != wanted) return 0;
  parser->at++;
  return 1;
}

static struct tree *sum(struct parser *parser);

static struct tree *atom(struct parser *parser) {
  if (parser->depth < 50 && accept(parser, '(')) {
    parser->depth++;
    struct tree *inner = sum(parser);
    parser->depth--;
    accept(parser, ')');
    return inner;
  }
  unsigned value = 0;
  while (parser->at < parser->end && *parser->at >= '0' && *parser->at <= '9') value = 10 * value + *parser->at++ - '0';
  return node(0, value, NULL, NULL);
}

static struct tree *product(struct parser *parser) {
  struct tree *tree = atom(parser);
  while (accept(parser, '*') || accept(parser, '/')) {
    unsigned operation = parser->at[-1];
    tree = node(operation, 0, tree, atom(parser));
  }
  return tree;
}

static struct tree *sum(struct parser *parser) {
  struct tree *tree = product(parser);
  while (accept(parser, '+')) tree = node('+', 0, tree, product(parser));
  return tree;
}

static unsigned consume(struct tree *tree) {
  if (!tree) return 0;
  unsigned left = consume(tree->left), right = consume(tree->right), value = tree->value;
  switch (tree->operation) {
    case '+': value = left + right; break;
    case '*': value = left * right; break;
    case '/': value = right ? left / right : 0; break;
  }
  free(tree);
  return value;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  if (size > 256) return 0;
  struct parser parser = {data, data + size, 0};
  consume(sum(&parser));
  return 0;
}
