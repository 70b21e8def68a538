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
  static const CHAR spaces[] = {' ', '\t', '\n', '\v', '\f', '\r', 0};
  text += count_members(text, spaces);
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

static struct integer scan_integer(const CHAR *text, CHAR **end, unsigned base, enum dialect dialect) {
  if ((base == 1) | (base > 36)) {
    errno = EINVAL;
    return (struct integer){0};
  }
  if (!base) base = base_of_prefix(text, dialect);
  unsigned prefix = base == 16 ? 'x' : base == 2 && dialect == C23 ? 'b' : 0;
  /* The mask changes no digit, and shows the solver that the magnitude grows by a few bits at a time. */
  unsigned digit_mask = base <= 16 ? 15 : 63;
  unsigned long long magnitude = 0, cutoff = ULLONG_MAX / base, last_digit = ULLONG_MAX % base;
  _Bool is_active = 1, is_leading = 1, is_first = 1, follows_first_zero = 0, is_negative = 0, is_too_large = 0;
  size_t at = 0, consumed = 0, length = 0;
  do {
    for (size_t stop = at + STRIDE; at < stop; at++) {
      unsigned character = peek_element(text + at), digit = digit_value(character, base);
      _Bool is_digit = is_active & (digit < base), is_space = IS_SPACE(character), is_minus = character == '-';
      _Bool is_skipped = is_leading & (is_space | is_minus | (character == '+'));
      if (prefix) {
        _Bool is_prefix = follows_first_zero & ((character | 32) == prefix);
        follows_first_zero = is_first & (character == '0');
        is_first = is_skipped;
        is_skipped |= is_prefix;
      }
      digit &= digit_mask;
      is_too_large |= is_digit & ((magnitude > cutoff) | ((magnitude == cutoff) & (digit > last_digit)));
      magnitude = __cinch_select_u64(is_digit, magnitude * base + digit, magnitude);
      length = __cinch_select_size(is_digit, at + 1, length);
      is_negative |= is_leading & is_minus;
      is_leading &= is_space;
      is_active = is_digit | is_skipped;
      consumed = __cinch_select_size(is_active, at + 1, consumed);
    }
    length_within(text + (at - STRIDE), min_size(consumed + 1, at) - (at - STRIDE));
  } while (is_active);
  if (end) *end = (CHAR *)text + length;
  return (struct integer){magnitude, is_negative, is_too_large};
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
