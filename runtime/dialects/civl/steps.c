/* The boundaries between the steps of a process, guards, and choices. */
#include "civl.h"

/* `$choose_int` gives each of so many values a path of its own, on which states can be matched. */
#define MOST_VALUES_TRIED 64

struct settings __civl_settings;

/* With ACCESSES, whether the section of a guard is still open. */
static _Thread_local _Bool is_guarding;

/* Each file calls it before `main`. */
void __civl_begin(int granularity, int sends_are_synchronous) {
    if (!__cinch_can_write(&__civl_settings, 1)) return;
    __civl_settings = (struct settings){granularity, sends_are_synchronous};
    __cinch_make_read_only(&__civl_settings);
    if (granularity == STATEMENTS) __cinch_atomic_begin();
}

void __civl_step(void) {
    if (__civl_settings.granularity == STATEMENTS) {
        __cinch_atomic_end();
        __cinch_atomic_begin();
    } else if (__civl_settings.granularity == ACCESSES && is_guarding) {
        is_guarding = 0;
        __cinch_atomic_end();
    }
}

void __civl_begin_guard(void) {
    __civl_step();
    __cinch_atomic_begin();
    is_guarding = 1;
}

void __civl_end_step(void *unused) { __civl_step(); }
void __civl_end_atomic(void *unused) { __cinch_atomic_end(); }

void __civl_block(const char *awaited) {
    __cinch_atomic_begin();
    __cinch_block(awaited);
}

void $yield(void) {
    __cinch_atomic_begin();
    __cinch_atomic_yield();
    __cinch_atomic_end();
}

/* Gives the position of a set bit, or -1 for the default. */
int __civl_choose(unsigned long long enabled, int has_default) {
    if (!enabled && !has_default) __civl_block("an alternative of `$choose`");
    for (int position = 0; enabled; position++, enabled >>= 1)
        if ((enabled & 1) && (enabled == 1 || __cinch_choose_bool())) return position;
    return -1;
}

int $choose_int(int count) {
    require(count > 0, "`$choose_int` has no value to choose from");
    int chosen = __cinch_any_int();
    __cinch_assume((0 <= chosen) & (chosen < count));
    if (count > MOST_VALUES_TRIED) return chosen;
    int value = 0;
    while (value != chosen) value++;
    return value;
}
