/* What stands for inline assembly whose outputs are made up. */
#include <string.h>

#include "primitives.h"

void __cinch_assembly(void) { __cinch_inexact_if(1, "inline assembly"); }

/* The word may be an address that comes out again. To look at it lets a made-up number lead to its object. */
void __cinch_assembly_takes(unsigned long long word) { __cinch_assume((word | 1) != 0); }

void __cinch_assembly_reads(const void *start, size_t size) {
    unsigned long long word = 0;
    memcpy(&word, start, size);
    __cinch_assembly_takes(word);
}
