/* Read before every file. It holds what CBMC offers with no header, and includes nothing, so that the file's
 * own feature macros still work.
 *
 * `__CPROVER_assume`, `__CPROVER_assert` and `__CPROVER_precondition` stay undeclared: programs declare them
 * in many ways, and the machine takes a condition of any type. Each macro here calls a function whose name
 * starts with `__CPROVER_`, because such a call is what marks a program as a CBMC harness. */
#pragma clang system_header

#define __CINCH__ 1

/* clang is posing as GCC, for which glibc takes these types to be built in. */
#if defined __is_identifier && !defined __clang__ && __GNUC__ >= 7
#define _Float32 float
#define _Float64 double
#define _Float32x double
#define _Float64x long double
#ifdef __SIZEOF_FLOAT128__
#define _Float128 __float128
#else
#define _Float128 long double
#endif
#endif

#define __CPROVER_bool _Bool
#define __CPROVER_thread_local _Thread_local
typedef __typeof__(sizeof 0) __CPROVER_size_t;
typedef __typeof__((char *)0 - (char *)0) __CPROVER_ssize_t;

_Bool __CPROVER_same_object(const void *, const void *);
__CPROVER_size_t __CPROVER_POINTER_OBJECT(const void *);
__CPROVER_size_t __CPROVER_POINTER_OFFSET(const void *);
__CPROVER_size_t __CPROVER_OBJECT_SIZE(const void *);
_Bool __CPROVER_DYNAMIC_OBJECT(const void *);
void __CPROVER_havoc_object(void *);
void __CPROVER_havoc_slice(void *, __CPROVER_size_t);
void *__CPROVER_allocate(__CPROVER_size_t, _Bool);
void __CPROVER_postcondition(_Bool, const char *);
void __CPROVER_cover(_Bool);

_Bool __CPROVER_r_ok(const void *, __CPROVER_size_t);
_Bool __CPROVER_w_ok(const void *, __CPROVER_size_t);
_Bool __CPROVER_rw_ok(const void *, __CPROVER_size_t);
/* With two arguments these change nothing, so a program can still declare the functions. */
#define __cinch_third(first, second, third, ...) third
#define __cinch_both(pointer, size) pointer, size
#define __cinch_with_size(pointer) pointer, sizeof *(pointer)
#define __cinch_with_a_size(...) __cinch_third(__VA_ARGS__, __cinch_both, __cinch_with_size, )(__VA_ARGS__)
#define __CPROVER_r_ok(...) __CPROVER_r_ok(__cinch_with_a_size(__VA_ARGS__))
#define __CPROVER_w_ok(...) __CPROVER_w_ok(__cinch_with_a_size(__VA_ARGS__))
#define __CPROVER_rw_ok(...) __CPROVER_rw_ok(__cinch_with_a_size(__VA_ARGS__))

void __CPROVER_array_copy(void *, const void *);
void __CPROVER_array_replace(void *, const void *);
_Bool __CPROVER_array_equal(const void *, const void *);
void __CPROVER_array_fill(void *, const void *, __CPROVER_size_t);
/* The value takes the type of the elements, if those are numbers. */
#define __cinch_is_number(value) (1 << __builtin_classify_type(value) & 0x11e)
#define __CPROVER_array_set(start, value) ({ \
    __typeof__((void)0, __builtin_choose_expr(__cinch_is_number(*(start)), *(start), value)) __cinch_element = (value); \
    __CPROVER_array_fill(start, &__cinch_element, sizeof __cinch_element); })

/* Predicates for contracts. A pass turns the first five into calls of `runtime/contracts.c`. */
_Bool __CPROVER_is_fresh(const void *, __CPROVER_size_t);
_Bool __CPROVER_pointer_in_range_dfcc(const void *, const void *, const void *);
_Bool __CPROVER_pointer_equals(const void *, const void *);
_Bool __cinch_fresh(const void *, __typeof__(sizeof 0), __typeof__(sizeof 0) alignment, _Bool is_written);
_Bool __cinch_in_range(const void *, const void *, const void *);
_Bool __CPROVER_is_freeable(const void *);
_Bool __CPROVER_was_freed(const void *);
_Bool __cinch_was_freed(const void *);

/* What the C that stands for contracts and quantifiers uses. */
struct __cinch_frame;
void __CPROVER_contract(void), __cinch_subject(void *function, void *wrapper);
_Bool __cinch_is_modular(void), __cinch_is_replaced(void), __cinch_is_enforced(void), __cinch_is_cut(void);
_Bool __cinch_instantiates(int, ...);
void __cinch_open_frame(struct __cinch_frame *, const char *, _Bool, _Bool, _Bool);
void __cinch_arm(struct __cinch_frame *), __cinch_restart(struct __cinch_frame *), __cinch_close_frame(struct __cinch_frame *);
void __cinch_begin_clauses(struct __cinch_frame *, _Bool), __cinch_end_clauses(struct __cinch_frame *);
void __cinch_target(struct __cinch_frame *, void *, __typeof__(sizeof 0), int, const char *);
void __cinch_infer_targets(struct __cinch_frame *), __cinch_infer_loop(struct __cinch_frame *, _Bool);
void __cinch_replace(struct __cinch_frame *, void *, __typeof__(sizeof 0), const char *);
void __cinch_forget_targets(const struct __cinch_frame *);
void __cinch_returned(struct __cinch_frame *, const void *, __typeof__(sizeof 0));
void __cinch_require_written(const struct __cinch_frame *, const void *, __typeof__(sizeof 0));
__attribute__((__noreturn__)) void __cinch_cut(struct __cinch_frame *, _Bool), __cinch_broken(_Bool, const char *);
void __cinch_input(void *, __typeof__(sizeof 0), const char *), __cinch_remember(void *, const void *, __typeof__(sizeof 0));
void *__cinch_copy_of_object(const void *), __cinch_decide(_Bool, _Bool);
_Bool __cinch_is_readable(const void *), __cinch_for_all(_Bool, ...), __cinch_require_bounded(_Bool);
_Bool __cinch_checks_conversions(void);
long long __cinch_quantified_value(__typeof__(sizeof 0));
int __cinch_choose_int(void);

#ifdef __CINCH_NATIVE__ /* A reproducer runs without contracts. */
#define __CPROVER_requires(...)
#define __CPROVER_ensures(...)
#define __CPROVER_assigns(...)
#define __CPROVER_frees(...)
#define __CPROVER_loop_invariant(...)
#define __CPROVER_decreases(...)
#endif

/* The C that stands in for what cinch has no model of calls these. */
void __CPROVER_stand_in(const char *);
_Bool __CPROVER_start_thread(void);

/* The operands are converted as for the operator itself. */
_Bool __CPROVER_overflow_result(_Bool);
#define __cinch_overflows(test, type, a, b) __CPROVER_overflow_result(test((type)(a), (type)(b), &(type){0}))
#define __CPROVER_overflow_plus(a, b) __cinch_overflows(__builtin_add_overflow, __typeof__((a) + (b)), a, b)
#define __CPROVER_overflow_minus(a, b) __cinch_overflows(__builtin_sub_overflow, __typeof__((a) + (b)), a, b)
#define __CPROVER_overflow_mult(a, b) __cinch_overflows(__builtin_mul_overflow, __typeof__((a) + (b)), a, b)
#define __CPROVER_overflow_unary_minus(a) __cinch_overflows(__builtin_sub_overflow, __typeof__(+(a)), 0, a)

#define __cinch_is_signed(value) ((__typeof__(+(value)))-1 < 0)
_Bool __CPROVER_overflow_shift(unsigned long long, int, _Bool, unsigned long long, int, _Bool);
#define __cinch_integer(value) (unsigned long long)(value), 8 * (int)sizeof(+(value)), __cinch_is_signed(value)
#define __CPROVER_overflow_shl(a, b) __CPROVER_overflow_shift(__cinch_integer(a), __cinch_integer(b))
