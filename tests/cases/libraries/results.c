// flags: --no-malloc-may-fail
// expect: safe | --entry fill
// expect: unsafe invalid-deref | --entry fill -DSHORT
// expect: safe | --entry make_packet
// expect: unsafe memory-leak | --entry make_packet -DLOST
// expect: safe | --entry count_zeros
// expect: unsafe invalid-deref | --entry count_zeros -DINCLUSIVE
// repeat: ILP32
#include <stdlib.h>

// The room is passed by pointer, and comes back as the count.
int fill(unsigned char *dest, unsigned long *destLen) {
#ifdef SHORT
  if (*destLen < 1) return -1;
#else
  if (*destLen < 2) return -1;
#endif
  dest[0] = 0x78;
  dest[1] = 0x9c; // fails: SHORT
  *destLen = 2;
  return 0;
}

// `packet` and `packet_len` are results. Neither has `max_size` elements.
int make_packet(unsigned char **packet, int *packet_len, int max_size) {
  *packet_len = 0;
  *packet = calloc(12, 1);
  if (max_size < 12) {
#ifndef LOST
    free(*packet);
#endif
    *packet = NULL; // fails: LOST
    return -1;
  }
  *packet_len = 12;
  return 0;
}

unsigned count_zeros(const int *begin, const int *end) {
  unsigned count = 0;
  while (begin < end) count += !*begin++;
#ifdef INCLUSIVE
  count += !*end; // fails: INCLUSIVE
#endif
  return count;
}
