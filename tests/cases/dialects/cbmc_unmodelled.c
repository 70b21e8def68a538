// expect: safe
// expect: unsafe assertion | -DBUG
// expect: unknown unsupported | -DASYNC
// expect: unknown unsupported | -DBITVECTOR
// expect: unknown unsupported | -DROUNDING
__CPROVER_thread_local int flag;
int main(void) {
#ifdef ASYNC
  __CPROVER_ASYNC_1:
#endif
  flag = 1;
#if defined BUG
  __CPROVER_assert(flag == 3, ""); // fails: BUG
#elif defined BITVECTOR
  unsigned __CPROVER_bitvector[4] nibble = 15;
  __CPROVER_assert(++nibble == 0, "");
#elif defined ROUNDING
  __CPROVER_rounding_mode = 1;
#endif
}
