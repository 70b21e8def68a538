// expect: safe | --entry fixed
// expect: unsafe invalid-deref | --entry fixed -DPAST
// expect: safe | --entry first
// expect: unsafe invalid-deref | --entry first -DEMPTY
// expect: safe | --entry key_byte
// expect: unsafe invalid-deref | --entry key_byte -DLONG
// expect: safe | --entry clear
// expect: unsafe invalid-deref | --entry clear -DONE_MORE
// repeat: ILP32
#include <stddef.h>

unsigned fixed(const unsigned v[static 4]) {
#ifdef PAST
  return v[4]; // fails: PAST
#endif
  return v[0] + v[3];
}

struct message { size_t length; char data[]; };

int first(const struct message *m) {
#ifndef EMPTY
  if (!m->length) return 0;
#endif
  return m->data[0]; // fails: EMPTY
}

unsigned key_byte(const unsigned key[8], unsigned turn) {
#ifdef LONG
  if (turn <= 8) return key[turn]; // fails: LONG
#endif
  return key[turn % 8];
}

__attribute__((access(write_only, 3, 1))) void clear(unsigned short wanted, size_t size, int *cells) {
  for (unsigned i = 0; i < wanted; i++) cells[i] = size;
#ifdef ONE_MORE
  cells[wanted] = 0; // fails: ONE_MORE
#endif
}
