/* The `strtol` family for strings of CHAR. The including file defines NAME(narrow, wide).
 *
 * An automaton runs over fixed positions without branching, so symbolic text gives one term and no fork for each
 * character. It peeks, and after each stride checks the characters that it really needed. */
#include <limits.h>

/* C23 lets `0b` start a binary number. glibc 2.38 and later export that reading under other names. */
enum dialect { C17, C23 };

struct integer {
  unsigned long long magnitude;
  _Bool is_negative, is_too_large;
};

static unsigned base_of_prefix(const CHAR *text, enum dialect dialect) {
  text = after_spaces(text);
  text += (*text == '+') | (*text == '-');
  if (*text != '0') return 10;
  if ((text[1] | 32) == 'x') return 16;
  if (dialect == C23 && (text[1] | 32) == 'b') return 2;
  return 8;
}

/* At least the base if the character is no digit. */
static unsigned digit_value(unsigned character, unsigned base) {
  if (base <= 10) return character - '0';
  unsigned letter = __cinch_select_int(IS_ALPHA(character), (character & 31) + 9, 36);
  return __cinch_select_int(IS_DIGIT(character), character & 15, letter);
}

static void append_digit(struct integer *number, int is_digit, unsigned digit, unsigned base) {
  unsigned long long magnitude = number->magnitude, cutoff = ULLONG_MAX / base;
  /* The mask changes no digit, and shows the solver that the magnitude grows by a few bits at a time. */
  digit &= base <= 16 ? 15 : 63;
  number->is_too_large |= is_digit & ((magnitude > cutoff) | ((magnitude == cutoff) & (digit > ULLONG_MAX % base)));
  number->magnitude = __cinch_select_u64(is_digit, magnitude * base + digit, magnitude);
}

/* Shorter text can spell every value, so a violation is found there and this case only has to be covered. */
static struct integer scan_long_integer(const CHAR *text, CHAR **end, unsigned base, unsigned prefix) {
  size_t length = length_of(text);
  unsigned long long parts[3];
  for (int part = 0; part < 3; part++) parts[part] = __cinch_part_of_integer(text, length, sizeof(CHAR), base, prefix, part);
  if (end) *end = (CHAR *)text + __cinch_select_size(parts[1] < length, parts[1], length);
  return (struct integer){parts[0], parts[2] & 1, parts[2] >> 1 & 1};
}

static struct integer scan_integer(const CHAR *text, CHAR **end, unsigned base, enum dialect dialect) {
  if ((base == 1) | (base > 36)) {
    errno = EINVAL;
    return (struct integer){0};
  }
  if (!base) base = base_of_prefix(text, dialect);
  unsigned prefix = base == 16 ? 'x' : base == 2 && dialect == C23 ? 'b' : 0;
  struct integer number = {0};
  _Bool is_active = 1, is_leading = 1, is_first = 1, follows_first_zero = 0;
  size_t at = 0, length = 0;
  do {
    if (at == 2 * STRIDE) return scan_long_integer(text, end, base, prefix);
    size_t needed = 0;
    for (size_t stop = at + STRIDE; at < stop; at++) {
      needed = __cinch_select_size(is_active | (at % STRIDE == 0), at % STRIDE + 1, needed);
      unsigned character = peek_element(text + at), digit = digit_value(character, base);
      _Bool is_digit = is_active & (digit < base), is_space = IS_SPACE(character), is_minus = character == '-';
      _Bool is_skipped = is_leading & (is_space | is_minus | (character == '+'));
      if (prefix) {
        _Bool is_prefix = follows_first_zero & ((character | 32) == prefix);
        follows_first_zero = is_first & (character == '0');
        is_first = is_skipped;
        is_skipped |= is_prefix;
      }
      append_digit(&number, is_digit, digit, base);
      length = __cinch_select_size(is_digit, at + 1, length);
      number.is_negative |= is_leading & is_minus;
      is_leading &= is_space;
      is_active = is_digit | is_skipped;
    }
    require_written(text + (at - STRIDE), needed);
  } while (is_active);
  if (end) *end = (CHAR *)text + length;
  return number;
}

static unsigned long long saturate(struct integer number, unsigned long long most, unsigned long long if_beyond) {
  int is_beyond = number.is_too_large | (number.magnitude > most);
  set_errno_if(is_beyond, ERANGE);
  unsigned long long value = __cinch_select_u64(number.is_negative, -number.magnitude, number.magnitude);
  return __cinch_select_u64(is_beyond, if_beyond, value);
}

static long long to_signed(struct integer number, unsigned long long most) {
  unsigned long long limit = __cinch_select_u64(number.is_negative, most + 1, most);
  return saturate(number, limit, __cinch_select_u64(number.is_negative, ~most, most));
}

static unsigned long long to_unsigned(struct integer number, unsigned long long most) {
  return saturate(number, most, most);
}

#define IN_C23(name) PASTE(__isoc23_, name)
#define PASTE(first, second) first##second
#define PARSER(type, name, convert, most)                     \
  type name(const CHAR *text, CHAR **end, int base) {         \
    return convert(scan_integer(text, end, base, C17), most); \
  }                                                           \
  type IN_C23(name)(const CHAR *text, CHAR **end, int base) { \
    return convert(scan_integer(text, end, base, C23), most); \
  }

PARSER(long, NAME(strtol, wcstol), to_signed, LONG_MAX)
PARSER(long long, NAME(strtoll, wcstoll), to_signed, LLONG_MAX)
PARSER(long long, NAME(strtoq, wcstoq), to_signed, LLONG_MAX)
PARSER(intmax_t, NAME(strtoimax, wcstoimax), to_signed, INTMAX_MAX)
PARSER(unsigned long, NAME(strtoul, wcstoul), to_unsigned, ULONG_MAX)
PARSER(unsigned long long, NAME(strtoull, wcstoull), to_unsigned, ULLONG_MAX)
PARSER(unsigned long long, NAME(strtouq, wcstouq), to_unsigned, ULLONG_MAX)
PARSER(uintmax_t, NAME(strtoumax, wcstoumax), to_unsigned, UINTMAX_MAX)
