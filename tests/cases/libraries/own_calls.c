// expect: safe | --entry mix*
// expect: unsafe invalid-deref | --entry mix* -DINCLUSIVE
// Neither the names nor the code say that `words` counts `table`, but a call does.
#ifdef INCLUSIVE
#define LAST words
#else
#define LAST words - 1
#endif

unsigned mix(const unsigned *table, unsigned seed, unsigned words) {
  return words == 0 ? seed : seed ^ table[LAST]; // fails: INCLUSIVE
}

unsigned by_default(unsigned seed) {
  static const unsigned table[5] = {1, 2, 3, 5, 8};
  return mix(table, seed, 5);
}
