// prover: absint
// flags: --no-check memory-leak
// The last byte of a string's header says how long the header is.
#include "twins.h"

static int header_size(char form) {
  switch (form) {
  case 1: return 3;
  case 2: return 5;
  }
  return 0;
}

static void release(char *text) {
  if (text) free(text - header_size(OR(text[-1], 1))); // twin: varying_headers invalid-free
}

static char *new_string(size_t length) {
  char form = length < 256 ? 1 : 2, *block = malloc(header_size(form) + length + 1);
  if (!block) return NULL;
  char *text = block + header_size(form);
  text[-1] = form, text[length] = 0;
  return text;
}

void varying_headers(void) {
  int room = any_length(), count = 0;
  char **strings = malloc(room * sizeof *strings);
  if (!strings) return;
  for (; count < room; count++)
    if (!(strings[count] = new_string(any_length()))) break;
  while (count--) release(strings[count]);
  free(strings);
}
