/* The classes of characters in the C locale. They are macros so that they can fill tables, and do not fork. */
#ifndef CINCH_CHARACTERS_H
#define CINCH_CHARACTERS_H

#define IS_BETWEEN(c, first, last) ((unsigned)(c) - (first) <= (unsigned)(last) - (first))

#define IS_UPPER(c) IS_BETWEEN(c, 'A', 'Z')
#define IS_LOWER(c) IS_BETWEEN(c, 'a', 'z')
#define IS_ALPHA(c) IS_LOWER((c) | 32)
#define IS_DIGIT(c) IS_BETWEEN(c, '0', '9')
#define IS_ALNUM(c) (IS_ALPHA(c) | IS_DIGIT(c))
#define IS_XDIGIT(c) (IS_DIGIT(c) | IS_BETWEEN((c) | 32, 'a', 'f'))
#define IS_SPACE(c) (((c) == ' ') | IS_BETWEEN(c, '\t', '\r'))
#define IS_BLANK(c) (((c) == ' ') | ((c) == '\t'))
#define IS_PRINT(c) IS_BETWEEN(c, ' ', '~')
#define IS_GRAPH(c) IS_BETWEEN(c, '!', '~')
#define IS_PUNCT(c) (IS_GRAPH(c) & !IS_ALNUM(c))
#define IS_CNTRL(c) (((unsigned)(c) < ' ') | ((c) == 127))

#define TO_LOWER(c) ((c) | IS_UPPER(c) << 5)
#define TO_UPPER(c) ((c) ^ IS_LOWER(c) << 5)

/* Each class with its name in lower and in upper case. */
#define FOR_EACH_CLASS(F)                                                                          \
  F(upper, UPPER) F(lower, LOWER) F(alpha, ALPHA) F(digit, DIGIT) F(xdigit, XDIGIT) F(space, SPACE) \
  F(print, PRINT) F(graph, GRAPH) F(blank, BLANK) F(cntrl, CNTRL) F(punct, PUNCT) F(alnum, ALNUM)

#endif
