// expect: safe
// expect: unsafe assertion | -DOTHER
// CBMC accepts declarations that C finds conflicting, and definitions of builtins.
unsigned long __CPROVER_OBJECT_SIZE(void *);
int __CPROVER_uninterpreted_hash(void *);
static int hash(void *key) { return __CPROVER_uninterpreted_hash(key); }
int __CPROVER_uninterpreted_hash(const void *const key);
void *__builtin___memset_chk(void *start, int byte, __CPROVER_size_t count, __CPROVER_size_t size) { return 0; }
int main(void) {
  char key[2];
  __CPROVER_assert(!__builtin___memset_chk(key, 0, 2, 2), "the file's own");
  __CPROVER_assert(__CPROVER_OBJECT_SIZE(key) == 2, "size");
  __CPROVER_assert(hash(key) == __CPROVER_uninterpreted_hash(key), "one function");
#ifdef OTHER
  __CPROVER_assert(hash(key) == __CPROVER_uninterpreted_hash(key + 1), "constant"); // fails: OTHER
#endif
}
