/* CBMC's built-in functions. `include/prelude.h` declares them, and has the macros that lead here. */
#include <stdlib.h>

#include "../primitives.h"

void __VERIFIER_atomic_begin(void);
void __VERIFIER_atomic_end(void);

/* The parentheses keep the prelude's macros out. Null is inaccessible even for a size of zero. */
_Bool (__CPROVER_r_ok)(const void *start, size_t size) {
    return (start != NULL) & (__cinch_can_read(start, size) != 0);
}

_Bool (__CPROVER_w_ok)(const void *start, size_t size) {
    return (start != NULL) & (__cinch_can_write(start, size) != 0);
}

/* Whatever can be written can be read. */
_Bool (__CPROVER_rw_ok)(const void *start, size_t size) { return (__CPROVER_w_ok)(start, size); }

_Bool __CPROVER_same_object(const void *left, const void *right) {
    return __cinch_object_number(left) == __cinch_object_number(right);
}

size_t __CPROVER_POINTER_OBJECT(const void *pointer) { return __cinch_object_number(pointer); }
ptrdiff_t __CPROVER_POINTER_OFFSET(const void *pointer) { return __cinch_object_offset(pointer); }
size_t __CPROVER_OBJECT_SIZE(const void *pointer) { return __cinch_object_size(pointer); }
_Bool __CPROVER_DYNAMIC_OBJECT(const void *pointer) { return __cinch_is_on_heap(pointer); }

void __CPROVER_havoc_object(void *pointer) {
    __cinch_make_input((char *)pointer - __cinch_object_offset(pointer), __cinch_object_size(pointer),
                       "__CPROVER_havoc_object");
}

void __CPROVER_havoc_slice(void *start, size_t size) { __cinch_make_input(start, size, "__CPROVER_havoc_slice"); }

/* It lies beneath CBMC's `malloc`, and never fails. */
void *__CPROVER_allocate(size_t size, _Bool is_zeroed) {
    void *block = is_zeroed ? calloc(1, size) : malloc(size);
    __cinch_assume(block != NULL);
    return block;
}

void __CPROVER_postcondition(_Bool condition, const char *text) { __cinch_assert(condition, text); }

long long __CPROVER_quantified_value(size_t size) {
    if (size > sizeof(long long)) __cinch_unsupported("a quantifier over more than 64 bits");
    return __cinch_choose_long_long();
}

_Bool __CPROVER_require_bounded(_Bool is_bounded) {
    if (!is_bounded) __cinch_unsupported("a quantifier whose body does not start with the bounds of its variable");
    return 1;
}

_Bool __CPROVER_overflow_result(_Bool overflows) { return overflows; }

/* Whether `value` times 2 to the `amount` leaves its type. As in CBMC, a negative amount is no overflow.
 * Both numbers arrive extended to 64 bits. */
_Bool __CPROVER_overflow_shift(unsigned long long value, int width, _Bool is_signed, unsigned long long amount,
                               int amount_width, _Bool amount_is_signed) {
    if (width > 64 || amount_width > 64) __cinch_unsupported("`__CPROVER_overflow_shl` beyond 64 bits");
    unsigned long long magnitude = value ^ -(is_signed & value >> 63);
    unsigned long long largest = -1ULL >> (64 - width + is_signed);
    _Bool loses_bits = (amount >= (unsigned)width) | (magnitude > largest >> (amount & 63));
    return (value != 0) & !(amount_is_signed & amount >> 63) & loses_bits;
}

void __CPROVER_atomic_begin(void) { __VERIFIER_atomic_begin(); }
void __CPROVER_atomic_end(void) { __VERIFIER_atomic_end(); }

/* These only add to CBMC's traces and coverage goals. */
void __CPROVER_cover(_Bool condition) {}
void __CPROVER_input(const char *name, ...) {}
void __CPROVER_output(const char *name, ...) {}
void __CPROVER_printf(const char *format, ...) {}
