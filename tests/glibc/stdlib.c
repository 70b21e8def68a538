#include <arpa/inet.h>
#include <stdlib.h>

#include "reals.h"

/* Folds its arguments, so that the order of comparisons counts too. */
static int compare_tens(const void *left, const void *right) {
  fold(*(const short *)left), fold(*(const short *)right);
  return *(const short *)left / 10 - *(const short *)right / 10;
}

/* Small integers and specials, on which every way to multiply and divide agrees. */
static double _Complex any_complex(void) {
  static const double parts[] = {0, 0, 1, -1, 2, -2, INFINITY, -INFINITY, NAN};
  double real = PICK(parts), imaginary = PICK(parts);
  return __builtin_complex(real, imaginary);
}

static void fold_complex(double _Complex value) {
  fold_real((float)__real__ value + 0.0f), fold_real((float)__imag__ value + 0.0f);
}

int main(void) {
  for (int round = 0; round < 300; round++) {
    short numbers[30], key = below(200);
    size_t count = below(31);
    for (size_t i = 0; i < count; i++) numbers[i] = below(200);
    qsort(numbers, count, sizeof *numbers, compare_tens);
    fold_bytes(numbers, count * sizeof *numbers);
    fold_offset(bsearch(&key, numbers, count, sizeof *numbers, compare_tens), numbers);
  }
  CHECK("qsort and bsearch", checksum);
  for (int round = 0; round < 300; round++) {
    int small = next_bits(), divisor = (int)below(200) * 2 - 199;
    long long large = next_bits();
    fold(abs(small)), fold(llabs(large)), fold(div(small, divisor).rem), fold(lldiv(large, divisor).quot);
    fold_text(l64a(large >> below(64))), fold(a64l(l64a(small))), fold(a64l((char[]){small, divisor, 0}));
    fold(htons(small)), fold(ntohl(small));
  }
  CHECK("integers", checksum);
  for (unsigned round = 0; round < 100; round++) {
    unsigned seed = next_bits();
    unsigned short parts[3] = {seed, seed >> 16, round};
    fold(lrand48()), fold(mrand48()), fold_real(drand48()), srand48(seed);
    fold(nrand48(parts)), fold(jrand48(parts)), fold_real(erand48(parts)), fold(rand_r(&seed)), fold(seed);
    if (round % 2) fold_bytes(seed48(parts), sizeof parts);
  }
  CHECK("fixed generators", checksum);
  for (int round = 0; round < 2000; round++) fold_complex(any_complex() * any_complex());
  CHECK("complex products", checksum);
  for (int round = 0; round < 1000; round++) fold_complex(any_complex() / any_complex());
  CHECK("complex quotients", checksum);
}
