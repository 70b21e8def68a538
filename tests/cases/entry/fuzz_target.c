// expect: safe
// expect: unsafe invalid-deref | -DTRUSTS_LENGTH
// expect: unsafe invalid-deref | -DWRITES
#include <assert.h>
#include <stdint.h>
#include <string.h>
static int is_ready;
int LLVMFuzzerInitialize(int *argc, char ***argv) { return is_ready = 1, 0; }
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  uint8_t payload[255];
  assert(is_ready);
  if (size < 4 || memcmp(data, "PKT", 3)) return -1;
#if defined WRITES
  *(uint8_t *)data = 0; // fails: WRITES
#elif !defined TRUSTS_LENGTH
  if (data[3] > size - 4) return -1;
#endif
  memcpy(payload, data + 4, data[3]); // fails: TRUSTS_LENGTH
  return 0;
}
