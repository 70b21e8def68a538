/* The functions of `include/cinch.h` that are not primitives. */
#include <stdint.h>
#include <stdlib.h>

#include "../primitives.h"

/* A harness asks for an input, so a failure to allocate it is not among the executions to check. */
static void *allocate(size_t size) {
    void *block = malloc(size);
    __cinch_assume(block != NULL);
    return block;
}

int cinch_any_bool(void) { return __cinch_any_bool(); }

long cinch_any_range(long low, long high) {
    long value = __cinch_any_long();
    __cinch_assume((low <= value) & (value <= high));
    return value;
}

void *cinch_any_buffer(size_t size) {
    void *buffer = allocate(size);
    __cinch_make_input(buffer, size, "cinch_any_buffer");
    return buffer;
}

char *cinch_any_string(size_t max_length) {
    size_t length = __cinch_choose_size();
    __cinch_assume((length <= max_length) & (length < PTRDIFF_MAX));
    char *string = allocate(length + 1);
    __cinch_havoc_outside(string, length, 1);
    string[length] = 0;
    __cinch_note_bytes("cinch_any_string", string, length);
    return string;
}
