// The code under test of `file_local.c` and `removed_bodies.c`.
static int clamp(int value) { return value > 9 ? 9 : value; }
static int unused_twice(int value) { return value * 2; }
int next_digit(int digit) { return clamp(digit + 1); }
int store_one(int *cell) { return *cell = 1; }
