// prover: absint
// flags: --no-check stack-overflow
#include <setjmp.h>
#include <stdarg.h>
#include <stdint.h>
#include <string.h>

#include "twins.h"

struct reader { const uint8_t *bytes; size_t size, at; };

static int take(struct reader *in, size_t count, const uint8_t **start) {
  if (count > in->size - in->at) return -1;
  *start = in->bytes + in->at;
  in->at += count;
  return 0;
}

// The length of each record is in the input, and a return code says whether it fits.
void records(void) {
  size_t size = any_length();
  uint8_t *bytes = cinch_any_buffer(size);
  struct reader in = {bytes, size, 0};
  const uint8_t *head, *body;
  unsigned sum = 0;
  while (take(&in, 2, &head) == 0) {
    size_t length = head[0] << 8 | head[1];
    if (take(&in, length, &body) != 0) break;
    for (size_t i = 0; i < length + OR(0, 1); i++) sum += body[i]; // twin: records invalid-deref
  }
  free(bytes);
}

static void skip_escape(const char **text) {
  *text += 1;
  if (OR(**text, 1)) *text += 1;
}

void escapes(void) {
  size_t size = any_length();
  char *start = cinch_any_buffer(size);
  start[size - 1] = 0;
  for (const char *text = start; *text;) { // twin: escapes invalid-deref
    if (*text == '\\') skip_escape(&text);
    else text++;
  }
  free(start);
}

static int nest(struct reader *in) {
  while (in->at < in->size + OR(0, 1)) {
    uint8_t next = in->bytes[in->at++]; // twin: brackets invalid-deref
    if (next == ']') return 1;
    if (next == '[' && !nest(in)) return 0;
  }
  return 0;
}

void brackets(void) {
  size_t size = any_length();
  uint8_t *bytes = cinch_any_buffer(size);
  nest(&(struct reader){bytes, size, 0});
  free(bytes);
}

// Three bytes in, four out, with a constant table.
void base64(void) {
  static const char digits[64] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
  size_t size = any_length();
  uint8_t *from = cinch_any_buffer(size);
  char *to = cinch_any_buffer(size / 3 * OR(4, 3)), *out = to;
  for (size_t i = 0; i + 3 <= size; i += 3) {
    uint32_t group = from[i] << 16 | from[i + 1] << 8 | from[i + 2];
    for (int shift = 18; shift >= 0; shift -= 6) *out++ = digits[group >> shift & 63]; // twin: base64 invalid-deref
  }
  free(from);
  free(to);
}

static jmp_buf failure;

static uint8_t next_byte(struct reader *in) {
  if (in->at == in->size + OR(0, 1)) longjmp(failure, 1);
  return in->bytes[in->at++]; // twin: gives_up invalid-deref
}

void gives_up(void) {
  size_t size = any_length();
  uint8_t *volatile bytes = cinch_any_buffer(size);
  struct reader in = {bytes, size, 0};
  if (!setjmp(failure))
    while (next_byte(&in) != 0 || next_byte(&in) != 0) {}
  free(bytes);
}

struct text { char *bytes; size_t used, room; };

static int append(struct text *text, char letter) {
  if (text->used == text->room + OR(0, 1)) {
    if (text->room > 1000000) return 0;
    char *larger = realloc(text->bytes, text->room * 2);
    if (!larger) return 0;
    text->bytes = larger;
    text->room *= 2;
  }
  text->bytes[text->used++] = letter; // twin: grows invalid-deref
  return 1;
}

void grows(void) {
  struct text text = {malloc(2), 0, 2};
  while (text.bytes && more() && append(&text, 'x')) {}
  free(text.bytes);
}

static size_t pick(int count, ...) {
  va_list list;
  va_start(list, count);
  size_t last = 0;
  while (count--) last = va_arg(list, size_t);
  va_end(list);
  return last;
}

void variadic(void) {
  size_t size = any_length();
  char *bytes = cinch_any_buffer(size);
  bytes[pick(2, size, size - OR(1, 0))] = 0; // twin: variadic invalid-deref
  free(bytes);
}

static size_t by_one(size_t left) { return 1; }
static size_t by_half(size_t left) { return left / 2 + OR(1, 2); }

void callbacks(void) {
  size_t (*const steps[])(size_t) = {by_one, by_half}, size = any_length();
  char *bytes = cinch_any_buffer(size);
  for (size_t at = 0; at != size; at += steps[more()](size - at)) bytes[at] = 0; // twin: callbacks invalid-deref
  free(bytes);
}
