/* CBMC's built-in functions. `include/prelude.h` declares them, and has the macros that lead here. */
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "../primitives.h"

void __VERIFIER_atomic_begin(void);
void __VERIFIER_atomic_end(void);

/* CBMC knows no bounds of members, and a pointer loses them as an integer. */
static char *in_whole_object(const void *pointer) { return (char *)(uintptr_t)pointer; }

/* One that was never written, or made from a number, can be the address of any object in CBMC. */
static size_t object_number(const void *pointer) {
    size_t number = __cinch_object_number(pointer);
    if (number == 0 && !__cinch_is_library_ideal() && pointer != NULL)
        __cinch_unsupported("the object that CBMC gives an arbitrary pointer");
    return number;
}

/* CBMC fails a check of its own if the pointer is dangling or out of bounds, whatever the answer is used for. */
static void require_null_or_valid(const void *pointer) {
    if (__cinch_is_library_ideal() || __cinch_can_read(pointer, 0)) return;
    if (object_number(pointer) == 0) return;
    if (__cinch_object_size(pointer) == 0) __cinch_unsupported("a `__CPROVER_` question about a function or no bytes");
    __cinch_gap("a `__CPROVER_` question about a pointer that is not valid");
}

/* Null is inaccessible even for a size of zero. CBMC takes every object to be writable, string literals too. */
static _Bool is_accessible(const void *start, size_t size) {
    require_null_or_valid(start);
    return __cinch_can_read(start, size) != 0;
}

/* The parentheses keep the prelude's macros out. */
_Bool (__CPROVER_r_ok)(const void *start, size_t size) { return is_accessible(start, size); }
_Bool (__CPROVER_w_ok)(const void *start, size_t size) { return is_accessible(start, size); }
_Bool (__CPROVER_rw_ok)(const void *start, size_t size) { return is_accessible(start, size); }

_Bool __CPROVER_same_object(const void *left, const void *right) {
    if (!__cinch_same_object(left, NULL) && !__cinch_same_object(right, NULL)) return __cinch_same_object(left, right);
    return object_number(left) == object_number(right);
}

size_t __CPROVER_POINTER_OBJECT(const void *pointer) { return object_number(pointer); }
size_t __CPROVER_POINTER_OFFSET(const void *pointer) { return __cinch_object_offset(pointer); }

size_t __CPROVER_OBJECT_SIZE(const void *pointer) {
    require_null_or_valid(pointer);
    if (!__cinch_is_library_ideal() && pointer == NULL) __cinch_gap("`__CPROVER_OBJECT_SIZE` of null");
    return __cinch_object_size(pointer);
}

_Bool __CPROVER_DYNAMIC_OBJECT(const void *pointer) {
    require_null_or_valid(pointer);
    return __cinch_is_on_heap(pointer);
}

static void havoc(char *start, size_t size, const char *name) {
    if (!__cinch_can_write(start, 0)) __cinch_unsupported("`__CPROVER_havoc_object` or `_slice` of a constant");
    __cinch_make_input(start, size, name);
}

/* It does nothing to null, or to an object that has ended. */
void __CPROVER_havoc_object(void *pointer) {
    char *start = in_whole_object(pointer) - __cinch_object_offset(pointer);
    if (__cinch_can_read(start, 0)) havoc(start, __cinch_object_size(pointer), "__CPROVER_havoc_object");
    else object_number(pointer);
}

void __CPROVER_havoc_slice(void *start, size_t size) {
    __cinch_assert(__cinch_can_read(start, size), "the range of __CPROVER_havoc_slice is within an object");
    __cinch_require_readable(in_whole_object(start), size);
    if (start != NULL) havoc(in_whole_object(start), size, "__CPROVER_havoc_slice");
}

/* It lies beneath CBMC's `malloc`, and never fails. */
void *__CPROVER_allocate(size_t size, _Bool is_zeroed) {
    void *block = is_zeroed ? calloc(1, size) : malloc(size);
    __cinch_assume(block != NULL);
    return block;
}

void __CPROVER_postcondition(_Bool condition, const char *text) { __cinch_assert(condition, text); }

static size_t rest_of_object(const void *pointer) {
    __cinch_assert(__cinch_can_read(pointer, 0), "the pointer that a __CPROVER_array_ function is given is valid");
    return __cinch_object_size(pointer) - __cinch_object_offset(pointer);
}

/* These four work on all from a pointer to the end of its object. */
void __CPROVER_array_fill(void *start, const void *element, size_t size) {
    size_t length = rest_of_object(start);
    const unsigned char *bytes = element;
    _Bool is_uniform = 1;
    for (size_t i = 1; i < size; i++) is_uniform &= bytes[i] == bytes[0];
    if (is_uniform) memset(in_whole_object(start), bytes[0], length);
    else for (size_t at = 0; size <= length - at; at += size) memcpy(in_whole_object(start) + at, element, size);
}

void __CPROVER_array_replace(void *target, const void *source) {
    size_t room = rest_of_object(target), length = rest_of_object(source);
    memmove(in_whole_object(target), in_whole_object(source), __cinch_select_size(length < room, length, room));
}

void __CPROVER_array_copy(void *target, const void *source) {
    size_t room = rest_of_object(target), length = rest_of_object(source);
    __CPROVER_array_replace(target, source);
    if (length < room) __cinch_havoc(in_whole_object(target) + length, room - length);
}

_Bool __CPROVER_array_equal(const void *left, const void *right) {
    size_t length = rest_of_object(left);
    return length == rest_of_object(right) && memcmp(in_whole_object(left), in_whole_object(right), length) == 0;
}

/* It only marks a program that has CBMC's contracts or quantifiers. */
void __CPROVER_contract(void) {}

void __CPROVER_stand_in(const char *name) {
    __cinch_gap(name);
    __cinch_inexact_if(1, name);
}

_Bool __CPROVER_start_thread(void) { __cinch_unsupported("the thread that a `__CPROVER_ASYNC_` label starts"); }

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
