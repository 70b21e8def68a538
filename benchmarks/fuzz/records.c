/* A binary format: a magic number, then records with a type, a length and a checksum. */
#include <stdint.h>
#include <string.h>

struct settings {
  char name[16];
  uint32_t limits[8];
  unsigned limit_count;
};

static uint8_t checksum(const uint8_t *bytes, size_t length) {
  uint8_t sum = 0;
  while (length--) sum = (uint8_t)(sum << 1 | sum >> 7) ^ *bytes++;
  return sum;
}

static int apply(struct settings *settings, unsigned type, const uint8_t *body, size_t length) {
  switch (type) {
    case 'N':
      if (length >= sizeof settings->name) return 0;
      memcpy(settings->name, body, length);
      settings->name[length] = 0;
      return 1;
    case 'L':
      if (length != 4 || settings->limit_count == 8) return 0;
      memcpy(&settings->limits[settings->limit_count++], body, 4);
      return 1;
    case 'R':
      if (settings->limit_count && settings->limits[settings->limit_count - 1] > 1000) settings->limit_count--;
      return 1;
    default:
      return type >= 'a';
  }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  uint32_t magic;
  if (size < 4 || size > 256) return 0;
  memcpy(&magic, data, 4);
  if (magic != 0x53444352) return 0;
  struct settings settings = {0};
  for (size_t at = 4; size - at >= 3 && data[at + 1] <= size - at - 3; at += 3 + data[at + 1]) {
    const uint8_t *body = data + at + 3;
    if (checksum(body, data[at + 1]) != data[at + 2] || !apply(&settings, data[at], body, data[at + 1])) break;
  }
  return 0;
}
