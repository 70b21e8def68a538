/* Harnesses for cinch, the verifier for C. Copy this file into a project with `cinch header > cinch.h`.
 *
 *   cinch_assume(c)       Leaves out the executions in which c is false.
 *   cinch_assert(c)       Fails if c can be false, whether or not NDEBUG is defined.
 *   cinch_invariant(c)    As cinch_assert. At the start of a loop's body, it also suggests c to the proof.
 *   cinch_any(x)          Gives the variable x, of any type, any value. Reports name it.
 *   cinch_any_int() ...   Any value of a scalar type.
 *   cinch_any_range(a, b) Any long from a to b, both included.
 *   cinch_any_buffer(n)   A block of exactly n arbitrary bytes. Never null; release it with free.
 *   cinch_any_string(n)   Any string of at most n characters, in a block that ends with its terminator.
 *                         Never null; release it with free.
 *
 * A contract stands between a function's head and its body or semicolon. A loop's stands before the loop's body.
 *
 *   cinch_requires(c)         What a caller must make true.
 *   cinch_ensures(c)          What is true on return. It can use cinch_result and cinch_old(x).
 *   cinch_assigns(x, ...)     All that may be written: lvalues, cinch_bytes(p, n) and cinch_object(p).
 *   cinch_frees(p, ...)       The blocks that may be freed. cinch_freed(p) says that one was.
 *   cinch_loop_invariant(c)   What is true before each test of the loop. It can use cinch_loop_entry(x).
 *   cinch_decreases(m, ...)   A measure that falls in each iteration.
 *   cinch_fresh(p, n)         p points to n initialised bytes, which overlap those of no other such pointer.
 *   cinch_writable(p, n)      The same, but they need not be initialised.
 *   cinch_points_into(p, a, b)    p lies from a to b, both included, in their object.
 *   cinch_forall(i, a, b, c)  c is true for each i with a <= i && i < b. cinch_exists is its counterpart.
 *
 * Other compilers ignore contracts.
 *
 * Under another compiler (C89 or later, or C++) the harness is a program that takes its values from standard
 * input, and zeros after its end. A false assumption exits with status 0, and a false assertion aborts. */
#ifndef CINCH_H
#define CINCH_H

#include <stddef.h>

#ifdef __GNUC__
#define CINCH_FUNCTION static __attribute__((__unused__))
#else
#define CINCH_FUNCTION static
#endif

#ifdef __CINCH__

void __cinch_assume(int condition);
void __cinch_assert(int condition, const char *text);
void __cinch_invariant(int condition, const char *text);
void __cinch_make_input(void *start, size_t size, const char *name);

#define cinch_assume(condition) __cinch_assume(!!(condition))
#define cinch_assert(condition) __cinch_assert(!!(condition), #condition)
#define cinch_invariant(condition) __cinch_invariant(!!(condition), #condition)
#define cinch_any(variable) __cinch_make_input(&(variable), sizeof(variable), #variable)

#define CINCH_ANY(suffix, type) type cinch_any_##suffix(void) __asm__("__cinch_any_" #suffix);
int cinch_any_bool(void);
long cinch_any_range(long low, long high);
void *cinch_any_buffer(size_t size);
char *cinch_any_string(size_t max_length);

#else

#include <stdio.h>
#include <stdlib.h>

#define cinch_assume(condition) ((condition) ? (void)0 : exit(0))
#define cinch_assert(condition) ((condition) ? (void)0 : cinch_native_fail(__FILE__, __LINE__, #condition))
#define cinch_invariant(condition) cinch_assert(condition)
#define cinch_any(variable) cinch_native_fill(&(variable), sizeof(variable))

CINCH_FUNCTION void cinch_native_fail(const char *file, int line, const char *text) {
    fprintf(stderr, "%s:%d: assertion failed: %s\n", file, line, text);
    abort();
}

CINCH_FUNCTION void cinch_native_fill(void *start, size_t size) {
    size_t filled = fread(start, 1, size, stdin);
    while (filled < size) ((char *)start)[filled++] = 0;
}

#define CINCH_ANY(suffix, type) \
    CINCH_FUNCTION type cinch_any_##suffix(void) { \
        type value; \
        cinch_any(value); \
        return value; \
    }

CINCH_FUNCTION int cinch_any_bool(void) { return getchar() > 0; }

CINCH_FUNCTION long cinch_any_range(long low, long high) {
    unsigned long step, count = (unsigned long)high - (unsigned long)low + 1;
    cinch_assume(low <= high);
    cinch_any(step);
    return (long)((unsigned long)low + (count == 0 ? step : step % count));
}

CINCH_FUNCTION void *cinch_any_buffer(size_t size) {
    void *buffer = malloc(size > 0 ? size : 1);
    cinch_assume(buffer != NULL);
    cinch_native_fill(buffer, size);
    return buffer;
}

CINCH_FUNCTION char *cinch_any_string(size_t max_length) {
    char *string = NULL;
    size_t length = 0;
    int next;
    do {
        next = length < max_length ? getchar() : 0;
        string = (char *)realloc(string, length + 1);
        cinch_assume(string != NULL);
        string[length++] = next > 0 ? (char)next : '\0';
    } while (next > 0);
    return string;
}

#endif

/* A reproducer is built by another compiler. */
#if defined __CINCH__ && !defined __CINCH_NATIVE__
#define cinch_requires __CINCH_requires
#define cinch_ensures __CINCH_ensures
#define cinch_assigns __CINCH_assigns
#define cinch_frees __CINCH_frees
#define cinch_loop_invariant __CINCH_loop_invariant
#define cinch_decreases __CINCH_decreases
#define cinch_result __CINCH_return_value
#define cinch_old __CINCH_old
#define cinch_loop_entry __CINCH_loop_entry
#define cinch_bytes __CINCH_object_upto
#define cinch_object __CINCH_object_whole
#define cinch_fresh(pointer, size) __cinch_fresh(pointer, size, __alignof__(*(pointer)), 1)
#define cinch_writable(pointer, size) __cinch_fresh(pointer, size, __alignof__(*(pointer)), 0)
#define cinch_points_into(pointer, low, high) __cinch_in_range(low, pointer, high)
#define cinch_freed(pointer) __cinch_was_freed(pointer)
#define cinch_forall(i, from, to, condition) __CINCH_forall { ptrdiff_t i; CINCH_WITHIN(i, from, to) ==> (condition) }
#define cinch_exists(i, from, to, condition) __CINCH_exists { ptrdiff_t i; CINCH_WITHIN(i, from, to) && (condition) }
#define CINCH_WITHIN(i, from, to) ((ptrdiff_t)(from) <= i && i < (ptrdiff_t)(to))
#else
#define cinch_requires(condition)
#define cinch_ensures(condition)
#define cinch_loop_invariant(condition)
#if defined __cplusplus || defined __STDC_VERSION__
#define cinch_assigns(...)
#define cinch_frees(...)
#define cinch_decreases(...)
#else /* C89 has no lists in macros, so there each clause names one thing. */
#define cinch_assigns(target)
#define cinch_frees(block)
#define cinch_decreases(measure)
#endif
#define cinch_fresh(pointer, size) ((pointer) != NULL)
#define cinch_writable(pointer, size) ((pointer) != NULL)
#define cinch_points_into(pointer, low, high) ((low) <= (pointer) && (pointer) <= (high))
/* In an assertion or an assumption, a quantifier needs GCC or clang. */
#define cinch_forall(i, from, to, condition) __extension__({ \
    ptrdiff_t i = (ptrdiff_t)(from); \
    while (i < (ptrdiff_t)(to) && (condition)) i++; \
    i >= (ptrdiff_t)(to); })
#define cinch_exists(i, from, to, condition) (!cinch_forall(i, from, to, !(condition)))
#endif

CINCH_ANY(char, char)
CINCH_ANY(uchar, unsigned char)
CINCH_ANY(short, short)
CINCH_ANY(ushort, unsigned short)
CINCH_ANY(int, int)
CINCH_ANY(uint, unsigned int)
CINCH_ANY(long, long)
CINCH_ANY(ulong, unsigned long)
CINCH_ANY(size, size_t)
CINCH_ANY(float, float)
CINCH_ANY(double, double)

#undef CINCH_ANY
#undef CINCH_FUNCTION

#endif
