// The frame of the programs that probes.rs generates. With NATIVE they run, and print each state that they reach.
#include <setjmp.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef unsigned long long number;

#ifdef NATIVE
static jmp_buf ending;
static int fuel;

static void end_unless(int holds) {
  if (!holds) longjmp(ending, 1);
}

static number input(void) {
  static const number edges[] = {0, 0, 0, 0, 0, 128, 256, 1 << 16, 1u << 31, 1ull << 32, 1ull << 63};
  number edge = edges[rand() % 11];
  return rand() % 2 ? rand() % 12 : edge + rand() % 5 - 2;
}

static void inside(number start, number count, number size, int line) {
  if (count == 0 || (start <= size && count <= size - start)) return;
  printf("%d\n", line);
  end_unless(0);
}

#define ASSUME(condition) end_unless(condition)
#define STEP end_unless(--fuel > 0)
#define INSIDE(start, count, size) inside(start, count, size, __LINE__)
#define PROBE(w, x, y, z) printf("%d %lluu, %lluu, %lluu, %lluu\n", __LINE__, (number)(w), (number)(x), (number)(y), (number)(z))

static void run(void);

int main(void) {
  for (volatile int round = 0; round < 200; round++) {
    fuel = 60;
    if (!setjmp(ending)) run();
  }
}
#else
#include <cinch.h>

static number input(void) {
  number any;
  cinch_any(any);
  return any;
}

#define ASSUME(condition) cinch_assume(condition)
#define STEP
#define INSIDE(start, count, size) (void)0
#define IS(value, seen) ASSUME((value) == (__typeof__(value))(seen))
#define REACHED(w, x, y, z, seen_w, seen_x, seen_y, seen_z) \
  if (input()) { IS(w, seen_w); IS(x, seen_x); IS(y, seen_y); IS(z, seen_z); cinch_assert(0); }
#define PROBE(w, x, y, z)
#endif

#define AT(array, size, index) (INSIDE(index, 1, size), (array))[index]
#define WITHIN(array, size, start, count) (INSIDE(start, count, size), (array) + (start))
#define LEAST(a, b) ((number)(a) < (number)(b) ? (number)(a) : (number)(b))

struct node { struct node *next; uint32_t value; struct node *prev; };

// `cursor` stays in `bytes`, which has `size` bytes and then a zero.
struct state {
  uint8_t *bytes, *cursor;
  size_t size, i, j;
  uint32_t u, words[8];
  int32_t s;
  union { uint32_t whole; uint16_t halves[2]; uint8_t quarters[4]; } parts;
  uint8_t b;
  int8_t c;
  uint16_t h;
  struct node *list, *held, *first, *last;
  uint32_t *aim;
};

static const uint8_t table[16] = {3, 0, 7, 1, 255, 4, 4, 9, 0, 2, 128, 6, 1, 1, 5, 8};
static uint32_t global, counter;
static jmp_buf rescue;

static void *allocate(size_t size) {
  void *block = calloc(size, 1);
  ASSUME(block != 0);
  return block;
}
