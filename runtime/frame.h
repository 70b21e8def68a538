/* The types of `contracts.c`. Each file with a contract gets this text, on one line and not preprocessed. */
enum { __cinch_range, __cinch_cursor, __cinch_whole_object, __cinch_rest_of_object, __cinch_block_to_free };
enum { __cinch_most_targets = 32 };
struct __cinch_listed { void *start, *before; __typeof__(sizeof 0) size; const char *name; int extent; };
struct __cinch_frame {
    struct __cinch_frame *outer, *interrupted;
    const char *message; /* For a write that it forbids. A loop has none. */
    const void *birth; /* The objects that are newer than this one belong to the call or the iteration. */
    _Bool is_modular, is_enforced, may_free, is_armed, is_broken, has_run, assumes;
    __typeof__(sizeof 0) target_count, claim_count, claimed_bytes[__cinch_most_targets];
    struct __cinch_listed targets[__cinch_most_targets];
    const void *claims[__cinch_most_targets];
};
