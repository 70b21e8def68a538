/* A decompressor with literals, runs and back references. */
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

enum { CAPACITY = 1024 };

static size_t unpack(const uint8_t *data, size_t size, uint8_t *output) {
  size_t read = 0, written = 0;
  while (size - read >= 2) {
    unsigned tag = data[read++], length = tag % 64 + 1;
    if (length > CAPACITY - written) break;
    if (tag < 64) {
      if (length > size - read) break;
      memcpy(output + written, data + read, length);
      read += length;
    } else if (tag < 128) {
      memset(output + written, data[read++], length);
    } else {
      size_t distance = data[read++] + 1;
      if (distance > written) break;
      for (size_t at = written; at < written + length; at++) output[at] = output[at - distance];
    }
    written += length;
  }
  return written;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  if (size > 256) return 0;
  uint8_t *output = malloc(CAPACITY);
  size_t written = unpack(data, size, output);
  int ends_line = written && output[written - 1] == '\n';
  free(output);
  return -ends_line;
}
