/* Compares the library's models with glibc. A test folds results into a checksum and ends each group with
 * `CHECK`. Built with -DNATIVE it prints the checksums; under cinch it gets them as EXPECTED and asserts them. */
#ifndef DIFFERENTIAL_H
#define DIFFERENTIAL_H

#include <stddef.h>

static unsigned long long checksum, generator = 0x9E3779B97F4A7C15ULL;

/* C leaves the order of arguments open, but both runs are compiled by clang. */
static inline unsigned long long next_bits(void) {
  generator ^= generator << 13;
  generator ^= generator >> 7;
  generator ^= generator << 17;
  return generator;
}

static inline unsigned below(unsigned limit) { return (unsigned)(next_bits() >> 32) % limit; }

#define PICK(array) ((array)[below(sizeof(array) / sizeof *(array))])

static inline void fold(unsigned long long value) {
  checksum = (checksum ^ value) * 0x100000001B3ULL + 1;
  checksum ^= checksum >> 29;
}

static inline void fold_bytes(const void *start, size_t length) {
  for (size_t i = 0; i < length; i++) fold(((const unsigned char *)start)[i]);
}

static inline void fold_text(const char *text) {
  fold(text != NULL);
  while (text && *text) fold(*text++);
}

/* Only the sign of a comparison is specified. */
static inline void fold_sign(int order) { fold((order > 0) - (order < 0)); }

/* Addresses differ between the runs. */
static inline void fold_offset(const void *pointer, const void *base) {
  fold(pointer ? (const char *)pointer - (const char *)base : -1);
}

/* Takes any floating type exactly. All NaNs count as one, and the x87's padding is left out. */
static inline void fold_real(long double value) {
  if (value != value) fold(-1);
  else fold_bytes(&value, __LDBL_MANT_DIG__ == 64 ? 10 : sizeof value);
}

#ifdef NATIVE
int printf(const char *, ...);
#define CHECK(name, sum) (printf("0x%llxULL,\n", (unsigned long long)(sum)), checksum = 0)
#else
#include <assert.h>
static const unsigned long long expected[] = {EXPECTED};
static unsigned checks_done;
#define CHECK(name, sum) (assert(name && (sum) == expected[checks_done]), checks_done++, checksum = 0)
#endif

#endif
