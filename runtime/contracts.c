/* What the C that stands for contracts and quantifiers calls. `include/prelude.h` declares it, and
 * `docs/internals/contracts.md` explains it. */
#include <errno.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "frame.h"
#include "primitives.h"

typedef struct __cinch_frame Frame;
typedef struct __cinch_listed Target;

/* The innermost frame against which writes are checked, and the one whose clauses are being evaluated. */
static _Thread_local Frame *armed, *evaluated;
/* The blocks that belong to the caller of a function that is checked alone. They are not lost. */
static const void *held[2 * __cinch_most_targets];
static size_t held_count;

/* A pointer loses the bounds of its member as an integer. */
static char *start_of_object(const void *pointer) { return (char *)(uintptr_t)pointer - __cinch_object_offset(pointer); }

static _Bool is_newer(const void *pointer, const Frame *frame) {
    return __cinch_object_number(pointer) > __cinch_object_number(frame->birth);
}

/* A property would take it for an abort, and leave the rest of the run unchecked. */
static _Noreturn void fail(const char *message) {
    if (__cinch_is_library_ideal()) __cinch_unsupported("a broken contract under `--property`");
    __cinch_fail("assertion", message);
}

void __cinch_open_frame(Frame *frame, const char *message, _Bool is_modular, _Bool is_enforced, _Bool may_free) {
    frame->message = message;
    frame->birth = frame;
    frame->is_modular = is_modular;
    frame->is_enforced = is_enforced;
    frame->may_free = may_free;
    frame->is_armed = frame->is_broken = frame->has_run = 0;
    frame->target_count = frame->claim_count = 0;
}

/* What a loop's first iteration has made is not new to the others. */
void __cinch_restart(Frame *frame) { frame->birth = __cinch_create(0, "an iteration"); }

void __cinch_arm(Frame *frame) {
    frame->outer = armed;
    frame->is_armed = 1;
    armed = frame;
}

void __cinch_close_frame(Frame *frame) {
    if (frame->is_armed) armed = frame->outer;
    frame->is_armed = 0;
}

/* Around a call that is known to write nothing that a frame forbids. */
void *__cinch_suspend(void) {
    Frame *frame = armed;
    armed = NULL;
    return frame;
}

void __cinch_resume(void *frame) { armed = frame; }

void __cinch_begin_clauses(Frame *frame, _Bool are_assumed) {
    frame->assumes = are_assumed;
    frame->interrupted = evaluated;
    evaluated = frame;
}

void __cinch_end_clauses(Frame *frame) {
    evaluated = frame->interrupted;
    frame->claim_count = 0;
}

void __cinch_broken(_Bool is_assumed, const char *message) {
    __cinch_assume(!is_assumed);
    fail(message);
}

void __cinch_input(void *start, size_t size, const char *name) { __cinch_make_input(start, size, name); }

/* A contract cannot say which bytes were never written, so what passes through one must have none. */
void __cinch_require_written(const Frame *frame, const void *start, size_t size) {
    if (frame->is_modular && __cinch_checks("uninitialized")) __cinch_output_bytes(start, size);
}

/* History. */

_Bool __cinch_is_readable(const void *pointer) { return __cinch_can_read(pointer, 1); }

void __cinch_remember(void *copy, const void *start, size_t size) {
    if (__cinch_can_read(start, size)) memcpy(copy, (const void *)(uintptr_t)start, size);
}

void *__cinch_copy_of_object(const void *pointer) {
    char *start = start_of_object(pointer);
    if (!__cinch_can_read(start, 0)) return NULL;
    size_t size = __cinch_object_size(pointer);
    return (char *)memcpy(__cinch_create(size, "an old value"), start, size) + __cinch_object_offset(pointer);
}

/* Targets. */

void *__cinch_pointer_at(void *const *where) { return __cinch_can_read(where, sizeof *where) ? *where : NULL; }

void __cinch_target(Frame *frame, void *start, size_t size, int extent, const char *name) {
    if (frame->target_count == __cinch_most_targets) __cinch_unsupported("a contract with so many targets");
    Target *target = &frame->targets[frame->target_count++];
    if (extent == __cinch_whole_object) start = start_of_object(start);
    if (extent == __cinch_whole_object || extent == __cinch_rest_of_object)
        size = __cinch_object_size(start) - __cinch_object_offset(start);
    if (!__cinch_can_read(start, 0)) size = 0;
    target->start = start;
    target->size = size;
    target->extent = extent;
    target->name = name;
}

static _Bool permits(const Frame *frame, const void *start, size_t size, _Bool frees) {
    for (size_t i = 0; i < frame->target_count; i++) {
        const Target *target = &frame->targets[i];
        if ((target->extent == __cinch_block_to_free) != frees || !__cinch_same_object(start, target->start)) continue;
        size_t offset = (size_t)__cinch_object_offset(start) - __cinch_object_offset(target->start);
        if (frees || (size <= target->size && offset <= target->size - size)) return 1;
    }
    return __cinch_same_object(start, &errno) || is_newer(start, frame);
}

/* A write that leaves a loop need not be listed, so a loop's frame only notes it. */
static void check(const void *start, size_t size, _Bool frees, _Bool is_by_library) {
    for (Frame *frame = armed; frame; frame = frame->outer) {
        if (permits(frame, start, size, frees)) continue;
        /* The access itself reports these. */
        if (!__cinch_can_read(start, size) || (size == 0 && !frees)) return;
        if (is_by_library) __cinch_gap("a library call that writes what a contract does not list");
        else if (!frame->message) frame->is_broken = 1;
        else fail(frame->message);
    }
}

void __cinch_check_write(const void *start, size_t size) { check(start, size, 0, 0); }
void __cinch_check_free(const void *block) { check(block, 0, 1, 0); }

void __cinch_check_object(const void *pointer) {
    if (armed) check(start_of_object(pointer), __cinch_object_size(pointer), 0, 0);
}

/* The library's own variables come after the program's. A contract's user would miss a change to one. */
void __cinch_check_library(const void *start, size_t size, const void *first_own, const void *last_own) {
    if (!armed || permits(armed, start, size, 0) && !armed->outer) return;
    size_t number = __cinch_object_number(start);
    _Bool is_own = __cinch_object_number(first_own) <= number && number <= __cinch_object_number(last_own);
    if (armed->is_modular || !is_own) check(start, size, 0, 1);
}

/* Does all that the function or the earlier iterations may have done. */
void __cinch_replace(Frame *frame, void *result, size_t size, const char *name) {
    for (size_t i = 0; i < frame->target_count; i++) {
        Target *target = &frame->targets[i];
        if (target->extent == __cinch_block_to_free || !target->start) continue;
        if (frame->message) check(target->start, target->size, 0, 0);
        else __cinch_require_written(frame, target->start, target->size);
        if (target->extent != __cinch_cursor) __cinch_make_input(target->start, target->size, target->name);
        else if (target->size) target->before = *(char **)target->start += __cinch_any_long();
    }
    for (size_t i = 0; i < frame->target_count; i++) {
        Target *target = &frame->targets[i];
        if (target->extent != __cinch_block_to_free || !__cinch_any_bool()) continue;
        __cinch_check_free(target->start);
        free(target->start);
    }
    if (__cinch_reads_error_state()) errno = __cinch_choose_int();
    if (result) __cinch_make_input(result, size, name);
    frame->has_run = 1;
}

static void require_targets_written(const Frame *frame) {
    for (size_t i = 0; i < frame->target_count; i++) {
        const Target *target = &frame->targets[i];
        if (__cinch_can_read(target->start, 0)) __cinch_require_written(frame, target->start, target->size);
    }
}

void __cinch_returned(Frame *frame, const void *result, size_t size) {
    __cinch_close_frame(frame);
    frame->has_run = 1;
    if (!frame->is_modular || !__cinch_checks("uninitialized")) return;
    require_targets_written(frame);
    __cinch_output_bytes(result, size);
}

/* A block that only the targets lead to would be unknown to those who rely on the contract, and so counts as lost. */
void __cinch_forget_targets(const Frame *frame) {
    if (!frame->is_modular || !__cinch_checks("memory-leak")) return;
    for (size_t i = 0; i < frame->target_count; i++) {
        const Target *target = &frame->targets[i];
        if (target->extent != __cinch_cursor && __cinch_can_write(target->start, 0)) __cinch_havoc(target->start, target->size);
    }
}

void __cinch_require_same_object(const void *now, const void *before) {
    if (!__cinch_same_object(now, before)) __cinch_unsupported("a loop with a contract that moves a pointer to another object");
}

/* Ends the one iteration that stands for all. */
void __cinch_cut(Frame *frame, _Bool has_listed_targets) {
    if (frame->is_broken && !has_listed_targets) __cinch_unsupported("what this loop writes, unless its contract lists it");
    if (frame->is_broken) fail("the loop changes memory that its contract does not list");
    for (size_t i = 0; i < frame->target_count; i++) {
        const Target *target = &frame->targets[i];
        if (target->extent == __cinch_cursor && target->size) __cinch_require_same_object(*(char **)target->start, target->before);
    }
    if (__cinch_checks("uninitialized")) require_targets_written(frame);
    __cinch_forget_targets(frame);
    __cinch_broken(1, "");
}

/* Predicates on pointers. Where one is assumed it sets its pointer, so a pass hands it the pointer's address. The pass
 * also adds the last two arguments: whether the clause can hold without it, and the pointer's name. */

static void claim(Frame *frame, const void *pointer, size_t size) {
    if (frame->claim_count == __cinch_most_targets) __cinch_unsupported("a contract with so many separate objects");
    frame->claimed_bytes[frame->claim_count] = size;
    frame->claims[frame->claim_count++] = pointer;
}

/* Two parts of one object serve as two objects, unless one may be freed. */
static _Bool is_claimed(const Frame *frame, const void *pointer, size_t size) {
    _Bool overlaps = 0;
    for (size_t i = 0; i < frame->claim_count; i++) {
        if (!__cinch_same_object(pointer, frame->claims[i])) continue;
        size_t start = __cinch_object_offset(pointer), other = __cinch_object_offset(frame->claims[i]);
        overlaps |= frame->may_free | frame->has_run | (start == other) | (start - other < frame->claimed_bytes[i]) | (other - start < size);
    }
    return overlaps;
}

static void hold(const void *block) {
    if (held_count == sizeof held / sizeof *held) __cinch_unsupported("a contract with so many separate objects");
    held[held_count++] = block;
}

static _Bool is_assumed(void) { return evaluated && evaluated->assumes; }

void __cinch_require_checked(void) {
    if (is_assumed()) __cinch_unsupported("an assumed predicate such as `is_fresh` on what is no parameter, member or result");
}

void __cinch_require_apart(const Frame *frame, const void *variable) {
    for (size_t i = 0; i < frame->claim_count; i++)
        if (__cinch_same_object(variable, frame->claims[i])) __cinch_unsupported("a fresh object that the function also names");
}

static void *new_object(size_t size, size_t alignment, const char *name) {
    __cinch_assume(size <= PTRDIFF_MAX);
    if (!evaluated->has_run && !evaluated->may_free) return __cinch_create_aligned(size, name, alignment);
    void *block = malloc(size);
    __cinch_assume(block != NULL);
    if (!evaluated->has_run) hold(block);
    return block;
}

_Bool __cinch_is_separate(void **where, size_t size, size_t alignment, _Bool is_written, _Bool may_fail, const char *name) {
    if (is_assumed()) {
        if (may_fail && __cinch_choose_bool()) return 0;
        *where = new_object(size, alignment, name);
        if (is_written) __cinch_make_input(*where, size, name);
        return 1;
    }
    void *pointer = *where;
    if (!__cinch_can_read(pointer, size)) return 0;
    if (!evaluated) return 1;
    if (is_claimed(evaluated, pointer, size)) return 0;
    claim(evaluated, pointer, size);
    if (evaluated->has_run) {
        if (!__cinch_is_on_heap(pointer) || !is_newer(pointer, evaluated) || __cinch_object_offset(pointer)) return 0;
        if (evaluated->is_enforced) hold(pointer);
    }
    if (!evaluated->is_modular) return 1;
    /* The function was checked on an object with no bounds of a member, and with this alignment. */
    __cinch_require_readable(pointer, size);
    if (is_written) __cinch_require_written(evaluated, pointer, size);
    return !__cinch_checks("misaligned") || __cinch_object_offset(pointer) % alignment == 0;
}

_Bool __cinch_is_fresh(void **where, size_t size, _Bool may_fail, const char *name) {
    return __cinch_is_separate(where, size, __cinch_checks("misaligned") ? 1 : 16, 1, may_fail, name);
}

_Bool __cinch_is_in_range(char *low, char **where, char *high, _Bool may_fail, const char *name) {
    if (!__cinch_can_read(low, 0) || !__cinch_can_read(high, 0) || !__cinch_same_object(low, high)) return 0;
    if (is_assumed() && !(may_fail && __cinch_choose_bool())) *where = low + __cinch_any_long();
    ptrdiff_t offset = __cinch_object_offset(*where);
    return __cinch_same_object(low, *where) & (__cinch_object_offset(low) <= offset) & (offset <= __cinch_object_offset(high));
}

_Bool __cinch_is_equal(void **where, void *other, _Bool may_fail, const char *name) {
    if (is_assumed() && !(may_fail && __cinch_choose_bool())) *where = other;
    return *where == other;
}

/* Precedes a comparison of the two pointers. `where` holds the first, unless it is null. */
void __cinch_bind(void **where, void *pointer, void *other) {
    if (!is_assumed() || __cinch_can_read(pointer, 0) || !__cinch_can_read(other, 0) || pointer != other) return;
    if (__cinch_same_object(pointer, other)) return;
    if (!where) __cinch_unsupported("an assumed equality that gives an object to a copy of a pointer");
    *where = other;
}

_Bool __CPROVER_is_freeable(const void *pointer) {
    return __cinch_can_read(pointer, 0) && __cinch_is_on_heap(pointer) && __cinch_object_offset(pointer) == 0;
}

_Bool __cinch_was_freed(const void *pointer) { return __cinch_is_on_heap(pointer) && !__cinch_can_read(start_of_object(pointer), 0); }
_Bool __CPROVER_was_freed(const void *pointer) { return __cinch_was_freed(pointer); }

/* Quantifiers. */

long long __cinch_quantified_value(size_t size) {
    if (size > sizeof(long long)) __cinch_unsupported("a quantifier over more than 64 bits");
    return __cinch_choose_long_long();
}

_Bool __cinch_checks_conversions(void) { return __cinch_checks("conversion"); }

_Bool __cinch_require_bounded(_Bool is_bounded) {
    if (!is_bounded) __cinch_unsupported("a quantifier whose body does not start with the bounds of its variable");
    return 1;
}

/* A `forall` is false only if the value that was tried shows it. */
void __cinch_decide(_Bool holds_for_all, _Bool holds_for_one) { __cinch_assume(holds_for_all == holds_for_one); }

/* To name this is to link the functions that the pass adds calls of. */
void *const __cinch_contract_support[] = {
    __cinch_suspend, __cinch_resume, __cinch_check_write, __cinch_check_free, __cinch_check_object, __cinch_check_library,
    __cinch_is_fresh, __cinch_is_separate, __cinch_is_in_range, __cinch_is_equal, __cinch_bind, __cinch_input,
    __cinch_pointer_at, __cinch_target, __cinch_require_apart, __cinch_require_checked, __cinch_require_same_object,
};
