/* `scanf` on a string of CHAR, exactly as glibc does it. The including file defines NAME(narrow, wide). */
#include "scan_format.h"

long NAME(strtol, wcstol)(const CHAR *, CHAR **, int);
long long NAME(strtoll, wcstoll)(const CHAR *, CHAR **, int);
unsigned long NAME(strtoul, wcstoul)(const CHAR *, CHAR **, int);
unsigned long long NAME(strtoull, wcstoull)(const CHAR *, CHAR **, int);
float NAME(strtof, wcstof)(const CHAR *, CHAR **);
double NAME(strtod, wcstod)(const CHAR *, CHAR **);
long double NAME(strtold, wcstold)(const CHAR *, CHAR **);

struct source {
  const CHAR *start, *at;
};

static void skip_spaces(struct source *source) {
  static const CHAR spaces[] = {' ', '\t', '\n', '\v', '\f', '\r', 0};
  source->at += count_members(source->at, spaces);
}

static int is_exhausted(struct source *source) { return !*source->at; }
static size_t count_consumed(struct source *source) { return source->at - source->start; }

static int match_literal(struct source *source, CHAR literal) {
  int matches = *source->at == literal;
  source->at += matches;
  return matches;
}

/* The rest of the text, or a copy that is cut to the width. */
static const CHAR *open_field(const struct source *source, const struct directive *directive) {
  if (!directive->has_width) return source->at;
  size_t length = length_within(source->at, directive->width);
  CHAR *field = __cinch_create((directive->width + 1) * sizeof(CHAR), "a field of sscanf");
  /* The element after the field exists, and to copy it avoids a fork on an empty field. */
  copy_elements(field, source->at, length + 1);
  field[directive->width] = 0;
  return field;
}

static int close_field(struct source *source, const struct directive *directive, const CHAR *field, size_t length) {
  if (directive->has_width) __cinch_destroy((void *)field);
  source->at += length;
  return length != 0;
}

static size_t sign_length(const CHAR *text) { return (*text == '+') | (*text == '-'); }

static int match_integer(struct source *source, const struct directive *directive, unsigned long long *value) {
  static const CHAR nil[] = {'(', 'n', 'i', 'l', ')'};
  const CHAR *field = open_field(source, directive);
  CHAR *end;
  unsigned base = base_of(directive);
  if (integer_size(directive->modifier) > sizeof(long))
    *value =
        is_signed(directive) ? NAME(strtoll, wcstoll)(field, &end, base) : NAME(strtoull, wcstoull)(field, &end, base);
  else
    *value = is_signed(directive) ? NAME(strtol, wcstol)(field, &end, base) : NAME(strtoul, wcstoul)(field, &end, base);
  size_t length = end - field;
  /* A stream cannot give back the `x` of a prefix that no digit follows. */
  if (base % 16 == 0)
    length += (length == sign_length(field) + 1) & (peek_element(end - 1) == '0') & ((*end | 32) == 'x');
  if (directive->letter == 'p') length += 5 * (__cinch_common_span(field, nil, 5, sizeof(CHAR), 1, 1) == 5);
  return close_field(source, directive, field, length);
}

/* glibc reads greedily and cannot go back, so it takes an exponent that has no digit, and fails on some prefixes
 * that `strtod` accepts. It does not know `nan(...)`. */
static size_t greedy_length(const CHAR *field, size_t length, size_t width) {
  if (!length) return 0;
  const CHAR *start = field + sign_length(field), *end = field + length;
  if ((*start | 32) == 'n') return start + 3 - field;
  if ((*start | 32) == 'i') return (end == start + 3) & ((*end | 32) == 'i') ? 0 : length;
  if ((end == start + 1) & (*start == '0') & ((*end | 32) == 'x') & (length + 1 < width))
    return end[1] == '.' ? length + 2 : 0;
  CHAR marker = __cinch_select_int((*start == '0') & ((start[1] | 32) == 'x'), 'p', 'e'),
       markers[] = {marker, marker ^ 32};
  if (((*end | 32) == marker) && __cinch_span(field, length, sizeof(CHAR), markers, 2, 0) == length)
    return length + 1 + sign_length(end + 1);
  return length;
}

static int match_real(struct source *source, const struct directive *directive, union real *value) {
  const CHAR *field = open_field(source, directive);
  CHAR *end;
  if (directive->modifier == PLAIN) value->as_float = NAME(strtof, wcstof)(field, &end);
  else if (directive->modifier == AS_LONG) value->as_double = NAME(strtod, wcstod)(field, &end);
  else value->as_long_double = NAME(strtold, wcstold)(field, &end);
  return close_field(source, directive, field, greedy_length(field, end - field, directive->width));
}

static const CHAR *match_run(struct source *source, const struct character_set *set, size_t most, size_t *length) {
  enum { MOST_LISTED = 512 };
  CHAR listed[MOST_LISTED];
  size_t count = 0;
  /* The terminator ends every run. */
  if (set->is_negated) listed[count++] = 0;
  for (unsigned i = 0; i < set->count; i++)
    for (unsigned code = set->ranges[i].first; code <= set->ranges[i].last; code++) {
      if (count == MOST_LISTED) __cinch_unsupported("a scan set of more than 512 characters");
      listed[count++] = code;
    }
  const CHAR *run = source->at;
  *length = __cinch_span(run, most, sizeof(CHAR), listed, count, !set->is_negated);
  source->at += *length;
  return *length ? run : NULL;
}

static int scan_text(const CHAR *text, const CHAR *format, va_list arguments) {
  /* It must be a string, however little of it the format asks for. */
  length_of(text);
  return scan_from(&(struct source){text, text}, format, arguments);
}
