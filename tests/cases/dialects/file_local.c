// expect: safe | parts/counter.c
// expect: unsafe assertion | parts/counter.c -DNEGATIVE
// expect: unsafe assertion | parts/counter.c --remove-body __CPROVER_file_local_counter_c_clamp -DSTUB
#include <assert.h>
int __CPROVER_file_local_counter_c_clamp(int);
int __CPROVER_file_local_counter_c_unused_twice(int);
int next_digit(int);
#ifdef STUB
int __CPROVER_file_local_counter_c_clamp(int value) { return value; }
#endif
int main(void) {
  assert(next_digit(9) == 9); // fails: STUB
  assert(__CPROVER_file_local_counter_c_unused_twice(4) == 8);
  int any;
  __CPROVER_assume(any > -100);
  assert(__CPROVER_file_local_counter_c_clamp(any) <= 9);
#ifdef NEGATIVE
  assert(__CPROVER_file_local_counter_c_clamp(any) >= 0); // fails: NEGATIVE
#endif
}
