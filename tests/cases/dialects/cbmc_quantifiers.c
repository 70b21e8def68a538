// expect: safe
// expect: unsafe assertion | -DSHORT_ASSUMPTION
// expect: unsafe assertion | -DSTRICTLY
// expect: unsafe assertion | -DNO_WITNESS
// expect: unsafe assertion | -DCONVERSE
// expect: unsafe invalid-deref | -DPAST_END
// expect: unknown unsupported | -DUNBOUNDED
// expect: unknown unsupported | -DNO_LOWER_BOUND
// expect: unknown unsupported | -DCONVERTED_LIMIT
// repeat: ILP32
#include <assert.h>
#include <limits.h>
#define ALL_BELOW(cells, count, limit) \
  __CPROVER_forall { int i; (i >= 0 && i < (count)) ==> (cells)[i] < (limit) }
int main(void) {
  int cells[4], p, q, *none = 0;
  unsigned count;
  __CPROVER_assume(count <= 4);
#ifdef SHORT_ASSUMPTION
  __CPROVER_assume(ALL_BELOW(cells, 3, 10));
  assert(ALL_BELOW(cells, 4, 10)); // fails: SHORT_ASSUMPTION
#endif
  __CPROVER_assume(ALL_BELOW(cells, 4, 10));
  assert(ALL_BELOW(cells, count, 11));
  __CPROVER_assume(__CPROVER_forall {
    unsigned char i;
    !(0 < i && 3 >= i) || cells[i - 1] <= cells[i]
  });
  assert(__CPROVER_forall { long i; 0 <= i && i < 4 ==>
         __CPROVER_forall { long j; i < j && j < 4 ==> cells[i] <= cells[j] } });
  assert(!__CPROVER_exists { unsigned i; i < 4 && cells[i] == 10 });
  assert(__CPROVER_exists { int i; INT_MAX - 1 < i && i <= INT_MAX && i % 2 });
  assert(__CPROVER_forall { int i; none && 0 <= i && i < *none ==> 0 });
  assert((p ==> q ==> p) && !(1 || p ==> 0));
#if defined STRICTLY
  assert(__CPROVER_forall { int i; 0 < i && i < 4 ==> cells[i - 1] < cells[i] }); // fails: STRICTLY
#elif defined NO_WITNESS
  assert(__CPROVER_exists { int i; 0 <= i && i < count && cells[i] < 10 }); // fails: NO_WITNESS
#elif defined CONVERSE
  assert((p ==> q) ==> (q ==> p)); // fails: CONVERSE
#elif defined PAST_END
  assert(ALL_BELOW(cells, 5, 10)); // fails: PAST_END
#elif defined UNBOUNDED
  assert(__CPROVER_forall { int i; i != 7 });
#elif defined NO_LOWER_BOUND
  assert(__CPROVER_forall { int i; i < 4 ==> i >= 0 });
#elif defined CONVERTED_LIMIT
  assert(__CPROVER_forall { unsigned char i; -1 <= i && i < 4 ==> i > 9 });
#endif
}
