/* What the files of CIVL-C's runtime share. */
#ifndef CINCH_CIVL_H
#define CINCH_CIVL_H

#define _CIVL 1
#include <civlc.cvh>
#include <stdlib.h>
#include <string.h>

#include "../../primitives.h"

/* As the rewriting numbers them. With STATEMENTS a process is always in a section, which it leaves only for
 * a moment between two statements. */
enum granularity { SEQUENTIAL, STATEMENTS, ACCESSES };

struct settings {
    enum granularity granularity;
    _Bool sends_are_synchronous;
};
extern struct settings __civl_settings;

/* Makes the rest of the block indivisible, whatever the granularity. */
#define ATOMICALLY \
    __cinch_atomic_begin(); \
    char section __attribute__((cleanup(__civl_end_atomic)))

#define require(condition, message) ((condition) ? (void)0 : __cinch_fail("assertion", message))

/* They keep the scope and those around it alive, and let them end. */
void __civl_hold(struct __civl_scope *scope);
void __civl_release(struct __civl_scope *scope);
/* Leaves the scopes that the running process is in. */
void __civl_unwind(void);

#endif
