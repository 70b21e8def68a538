/* What the machine offers the C library. Each call is one step, and forks only where it says so.
 *
 * `malloc`, `calloc`, `realloc`, `free`, `alloca`, `memcpy`, `memmove`, `memset`, `abort`, `exit`, `_exit`,
 * `_Exit`, `atexit`, `__assert_fail` and the `setjmp` and `longjmp` families are primitives too.
 *
 * A violation is replayed through the same C code on concrete values, so that code cannot ask whether a
 * value is symbolic. Conditions with `if`, `&&`, `||` and `?:` fork; `&`, `|` and the selects below do not. */
#ifndef CINCH_PRIMITIVES_H
#define CINCH_PRIMITIVES_H

#include <stddef.h>

/* Arbitrary values. The machine goes by the prefix, so any other type can be declared alike.
 * The report lists an `any` value as an input of the user's call, and leaves a `choose` value out. */
_Bool __cinch_any_bool(void);
int __cinch_any_int(void);
long __cinch_any_long(void);
_Bool __cinch_choose_bool(void);
unsigned char __cinch_choose_byte(void);
int __cinch_choose_int(void);
size_t __cinch_choose_size(void);
long long __cinch_choose_long_long(void);
double __cinch_choose_double(void);

/* Drops the executions in which the condition is zero. */
void __cinch_assume(int condition);
void __cinch_assert(int condition, const char *text);

/* `condition ? yes : no`. It goes by the prefix too, and forks only between pointers to different objects. */
int __cinch_select_int(int condition, int yes, int no);
size_t __cinch_select_size(int condition, size_t yes, size_t no);
unsigned long long __cinch_select_u64(int condition, unsigned long long yes, unsigned long long no);
double __cinch_select_double(int condition, double yes, double no);

/* Checked writes of arbitrary bytes, of any length at no cost. If bit `b` of `excluded` is set, no byte is `b`,
 * and `__cinch_span` crosses the whole range at once when it looks only for such values. */
void __cinch_havoc(void *start, size_t length);
void __cinch_havoc_outside(void *start, size_t length, unsigned long long excluded);
/* Arbitrary bytes that a violation shows under that name. */
void __cinch_make_input(void *start, size_t length, const char *name);

/* An object that belongs to the library: never written, never leaked, not for `free`. The name, a literal,
 * is what reports call it. Destroying it twice is an invalid access. */
void *__cinch_create(size_t size, const char *name);
void *__cinch_create_pages(size_t size, const char *name); /* aligned to 4096 */
void *__cinch_create_aligned(size_t size, const char *name, size_t alignment);
void *__cinch_create_like(const void *variable);          /* with its name, type and size */
void __cinch_make_read_only(void *object);
void __cinch_destroy(void *object);
/* A block for `free`. The alignment is a power of two that does not depend on the input. */
void *__cinch_allocate_aligned(size_t alignment, size_t size);

/* Fault unless the range could be read, or written. Any pointer will do for a length of zero. */
void __cinch_require_readable(const void *start, size_t length);
void __cinch_require_writable(void *start, size_t length);

/* How many of at most `limit` elements at `start` come before the first that is outside (`inside` = 1) or
 * inside (`inside` = 0) a set of `set_count` elements. Reads them, and the one that ends the span, with
 * every check. `element_size` is 1 or 4, and `set_count` forks if it depends on the input. */
size_t __cinch_span(const void *start, size_t limit, size_t element_size, const void *set, size_t set_count,
                    int inside);
/* How many of at most `limit` elements are equal in both arrays, checked alike. With `ends_at_zero`, a zero
 * ends the span as a difference does. With `folds_case`, ASCII letters match in either case. */
size_t __cinch_common_span(const void *left, const void *right, size_t limit, size_t element_size,
                           int ends_at_zero, int folds_case);
/* The byte, or anything if it cannot be read; it counts as written. For code that parses without branching,
 * and afterwards checks the range that it used. */
unsigned char __cinch_peek(const void *at);
/* These two check nothing. They are exact on constants, and on long arbitrary text their answer may be any that is
 * possible. The first gives the index of the last element equal to `wanted`, or SIZE_MAX. The second reads a number
 * as `strtoull` does, and gives `part` 0, its magnitude, 1, its length, or 2: negative + 2 * too large. */
size_t __cinch_last_position(const void *start, size_t count, size_t element_size, unsigned wanted);
unsigned long long __cinch_part_of_integer(const void *text, size_t length, size_t element_size, int base, int prefix,
                                           int part);

/* Facts about any pointer, which never fault. A pointer to no object has size, number and answer 0. */
size_t __cinch_object_size(const void *pointer);
ptrdiff_t __cinch_object_offset(const void *pointer);
size_t __cinch_object_number(const void *pointer);
int __cinch_same_object(const void *left, const void *right); /* true of two that point to none */
int __cinch_is_on_heap(const void *pointer);
int __cinch_can_read(const void *start, size_t length);
int __cinch_can_write(const void *start, size_t length);

/* Faults if any argument has a never-written bit. */
void __cinch_output();
/* Faults unless the range can be read and every bit of it was written. */
void __cinch_output_bytes(const void *start, size_t length);
/* A `vararg` violation for an invalid conversion; returns if that kind is off. */
void __cinch_bad_format(void);
/* `abort` as a program calls it: a violation unless something has failed. */
_Noreturn void __cinch_abort(void);
/* A violation of the named kind, such as "invalid-deref". */
_Noreturn void __cinch_fail(const char *kind, const char *message);
int __cinch_checks(const char *kind);
/* A violation unless the condition holds. If the kind is not checked, the run goes on. */
#define __cinch_require(condition, kind, message) \
  (__cinch_checks(kind) && !(condition) ? __cinch_fail(kind, message) : (void)0)
/* Rules out `safe`: "cinch has no model of WHAT". The run goes on, and its violations count. */
void __cinch_gap(const char *what);
/* Whether the memory or the thread that this library call needs cannot be had. It forks if the options allow that. */
int __cinch_resource_fails(void);
/* Ends the path as `unknown`: "cinch has no model of WHAT". */
_Noreturn void __cinch_unsupported(const char *what);
/* Stands for one operand of inline assembly that cannot jump. It ends a path of a search as `unknown`. For abstract
 * interpretation the word escapes; the assembly may write all that has escaped, and may call code outside the program. */
void __cinch_opaque_assembly(unsigned long long word, int writes_memory, int calls);
/* Ends the path as `unknown`: "WHAT was covered only up to a length of LENGTH". */
_Noreturn void __cinch_covered_up_to(const char *what, size_t length);
/* Lists an assumption in the report. */
void __cinch_note_assumption(const char *text);
/* Whether the library does no more than its prototypes say, as under `--property`. */
int __cinch_is_library_ideal(void);
/* Whether the program names `errno` or `ferror` anywhere. */
int __cinch_reads_error_state(void);

/* Append to the text that a violation shows as the input called `source`, such as "stdin". They check
 * nothing and cost nothing during the search. */
void __cinch_note_bytes(const char *source, const void *bytes, size_t length);
void __cinch_note_integer(const char *source, long long value, int is_signed, int base);
void __cinch_note_double(const char *source, double value);
/* If the condition holds, a violation shows that the user's call failed with this `errno`. */
void __cinch_note_failure(int condition, int error_number);
/* If the condition holds, the model allows more than the real function does. That is sound for `safe`, but a
 * violation on this path is only `unknown`: "it rests on an inexact model of WHAT". */
void __cinch_inexact_if(int condition, const char *what);

/* glibc's function of that name ("sin", "powf", ...) with one or two arguments. For arguments that depend on
 * the input the result is arbitrary, and the caller assumes sound bounds; the replay uses the real one. */
double __cinch_libm_double(const char *name, double x, double y);
float __cinch_libm_float(const char *name, float x, float y);
/* Likewise, glibc's `strtod` of `length` bytes that were checked already. */
double __cinch_libm_strtod(const char *text, size_t length);
float __cinch_libm_strtof(const char *text, size_t length);

/* glibc's `snprintf` for a format such as "%#.*g", but with no terminator where the text is cut. If the value
 * or the precision depends on the input, the length and all `size` bytes, none zero, are arbitrary. */
size_t __cinch_print_double(char *text, size_t size, const char *format, int precision, double value);

/* A call has the library's own variables to itself, as under a lock, unless their names start with `unguarded_`. */

/* Threads. A handle is never 0, and the first thread's is 1. Once a thread's parent has joined it, the parent's
 * next child gets its handle. `run` gets the other arguments, which are pointers or integers. */
unsigned __cinch_spawn(void *run, ...);
unsigned __cinch_next_thread(void);
unsigned __cinch_self(void);
_Noreturn void __cinch_thread_exit(void *result);
/* The next three are an `invalid-argument` unless the thread can be joined. The first waits for its end and gives
 * its result, or null if there is no such thread. */
void *__cinch_join(unsigned thread);
void __cinch_detach(unsigned thread);
int __cinch_is_joinable(unsigned thread);
int __cinch_has_ended(unsigned thread);
/* A bound on the stack that any function of the program needs with its callees, or SIZE_MAX. */
size_t __cinch_deepest_stack(void);
/* For the child of a `fork`: no other thread runs again. */
void __cinch_leave_threads_behind(void);
/* From here on a hang that a signal handler may end is only `unknown`. */
void __cinch_note_handler(void);

/* No other thread runs within a section, but at a yield, and its accesses are atomic. Sections nest. */
void __cinch_atomic_begin(void);
void __cinch_weak_atomic_begin(void); /* for an order weaker than `seq_cst`, which may rule out `safe` */
void __cinch_atomic_end(void);
void __cinch_atomic_yield(void);
/* The section cannot run now, and is tried again from its beginning or its latest yield. If it has written shared
 * memory since, that is a deadlock. `awaited` completes "waits for". */
_Noreturn void __cinch_block(const char *awaited);
int __cinch_load_atomically(const int *address);
void __cinch_store_atomically(int *address, int value);

/* A lock is any writable address, and starts free. With `is_shared`, many threads can hold it. */
void __cinch_lock(void *lock, int is_shared);
int __cinch_try_lock(void *lock, int is_shared);
void __cinch_lock_again(void *lock);
int __cinch_count_holds(void *lock, int is_shared); /* the caller's */
void __cinch_unlock(void *lock);
/* Whether a thread that can still run holds the lock, or sleeps there. The second also frees the lock. */
int __cinch_is_in_use(void *lock);
int __cinch_reset_lock(void *lock);
/* Whether an entry was given the object, so that its caller may hold a lock in it. */
int __cinch_is_given(const void *object);
/* A number from 0 to 3 in a word of a lock, or 4 for any other bytes. Only the adjacent operation on the lock orders
 * these among threads. */
int __cinch_mark(const void *word);
void __cinch_set_mark(void *word, int mark);
/* A thread enlists at an address, and its sleep lasts until it is woken there, or wakes for no reason. */
void __cinch_enlist(void *condition);
void __cinch_sleep(int may_time_out);
void __cinch_wake(void *condition, int wakes_all);

/* An object can have another as its owner. The last is a `memory-leak` if the owner has a live block; for null, if
 * there is any and no other thread runs. */
void __cinch_set_owner(void *object, void *owner);
void *__cinch_owner_of(const void *pointer);
void __cinch_require_no_blocks(void *owner);

#endif
