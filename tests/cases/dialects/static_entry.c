// expect: safe | --entry digit_of
// expect: unsafe invalid-deref | --entry digit_of -DSIGNED
#ifdef SIGNED
typedef int number;
#else
typedef unsigned number;
#endif
static inline char digit_of(number value) {
  static const char digits[] = "0123456789";
  return digits[value % 10]; // fails: SIGNED
}
