//! What each kind of violation means, for `cinch explain` and for the rules of SARIF.

use cinch_ir::Kind;

pub struct Explanation {
    pub title: &'static str,
    pub meaning: &'static str,
    /// The body of a `main` that has this violation, with `<stdlib.h>` and `<cinch.h>`, or else a whole program.
    pub example: &'static str,
    pub remedy: &'static str,
    pub cwe: u32,
    /// On GitHub's scale, up to 10.
    pub severity: f32,
}

pub fn explanation_of(kind: Kind) -> Explanation {
    let explained = |title, meaning, example, remedy, cwe, severity| Explanation {
        title,
        meaning,
        example,
        remedy,
        cwe,
        severity,
    };
    match kind {
        Kind::Assertion => explained(
            "An assertion can fail",
            "The condition of an assertion is false, or `reach_error` or `__builtin_unreachable` is reached.",
            "unsigned n = cinch_any_uint();\ncinch_assert(n + 1 > n);",
            "Correct the code or the assertion. If no real caller passes these inputs, exclude them with `cinch_assume`.",
            617,
            5.5,
        ),
        Kind::InvalidDeref => explained(
            "Invalid memory access",
            "A read or a write goes through a null pointer, outside its object or member array, to an object whose lifetime has ended, or to read-only memory. Overlapping `memcpy` and a call through a bad pointer count too.",
            "int cells[4];\nfor (int i = 0; i <= 4; i++) cells[i] = 0;",
            "Compare the index with the size that the report gives, and see where the object was allocated and freed.",
            119,
            9.3,
        ),
        Kind::InvalidFree => explained(
            "Invalid free",
            "`free` or `realloc` is given a block that was freed already, a pointer into the middle of one, or memory that is not from the heap.",
            "char *block = malloc(8);\nfree(block);\nfree(block);",
            "Give each block one owner, and set its pointer to null when the block is freed.",
            763,
            9.3,
        ),
        Kind::MemoryLeak => explained(
            "Memory leak",
            "The last pointer to a live block is overwritten, freed or goes out of scope. The report points to where that happens.",
            "char *block = malloc(8);\nblock = NULL;",
            "Free the block first, on the paths that handle errors too.",
            401,
            5.0,
        ),
        Kind::UnfreedAtExit => explained(
            "A block is not freed at exit",
            "A block has not been freed when the program ends, even if something still points to it.",
            "static char *cache;\ncache = malloc(8);",
            "Free it before the end, or check only `memory-leak`.",
            401,
            3.0,
        ),
        Kind::Overflow => explained(
            "Signed overflow",
            "The result of signed arithmetic, of a left shift, or of converting a float does not fit its type. C leaves that undefined, and compilers assume that it never happens.",
            "int n = cinch_any_int();\nreturn n + 1 > 0;",
            "Test the operands first, use a wider or an unsigned type, or use `__builtin_add_overflow` and the like.",
            190,
            7.5,
        ),
        Kind::DivisionByZero => explained(
            "Division by zero",
            "The divisor of an integer `/` or `%` is zero.",
            "return 100 / cinch_any_uchar();",
            "Test the divisor first.",
            369,
            6.5,
        ),
        Kind::Shift => explained(
            "Invalid shift",
            "The amount of a shift is negative, or not less than the width of the type.",
            "return 1u >> cinch_any_uchar();",
            "Test or mask the amount, or shift a wider type.",
            1335,
            5.5,
        ),
        Kind::Uninitialized => explained(
            "Use of an uninitialized value",
            "Uninitialized bits decide a branch, an address, a size or an output. Copying them is no violation.",
            "int found;\nif (cinch_any_bool()) found = 1;\nif (found) return 1;",
            "Initialize the variable or the block on every path.",
            457,
            7.5,
        ),
        Kind::Vararg => explained(
            "Misuse of variadic arguments",
            "An argument that was never passed, or has another type, is read; a format disagrees with its arguments; or a `va_list` is used before `va_start` or after `va_end`.",
            "#include <stdio.h>\nint main(void) { printf(\"%s\\n\", 7); }",
            "Make the format or `va_arg` agree with what is passed.",
            686,
            7.5,
        ),
        Kind::AllocSize => explained(
            "An allocation's size does not fit its type",
            "The size may not be a whole number of the elements that the block is used for.",
            "long *cells = malloc(3 * sizeof(int));\nfree(cells);",
            "Write `count * sizeof *pointer`.",
            131,
            7.5,
        ),
        Kind::DataRace => explained(
            "Data race",
            "Two threads can access one byte at the same time, at least one writes, and not both accesses are atomic.",
            "#include <pthread.h>\nint count;\nvoid *add(void *unused) { count++; return 0; }\nint main(void) {\n  pthread_t other;\n  pthread_create(&other, 0, add, 0);\n  count++;\n  pthread_join(other, 0);\n}",
            "Hold one mutex at both accesses, or make the variable `_Atomic`.",
            362,
            7.0,
        ),
        Kind::Deadlock => explained(
            "Deadlock",
            "Threads wait forever for a lock, a condition variable or a join.",
            "#include <pthread.h>\npthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;\nint main(void) {\n  pthread_mutex_lock(&lock);\n  pthread_mutex_lock(&lock);\n}",
            "Take locks in one order everywhere, and wait for a condition in a loop.",
            833,
            5.5,
        ),
        Kind::Nontermination => explained(
            "Infinite loop or recursion",
            "With some input, a loop or a recursion never ends.",
            "for (unsigned n = cinch_any_uint(); n != 0; n -= 2) {}",
            "Make each iteration progress towards the exit condition, for every input.",
            835,
            5.5,
        ),
        Kind::ProcessLeak => explained(
            "A thread outlives `main`",
            "A thread, or a process of CIVL-C, still runs when `main` ends.",
            "#include <pthread.h>\nvoid *idle(void *unused) { return 0; }\nint main(void) {\n  pthread_t other;\n  pthread_create(&other, 0, idle, 0);\n}",
            "Join it first.",
            404,
            3.0,
        ),
        Kind::Abort => explained(
            "The program aborts",
            "`abort` or `__builtin_trap` is reached, though no allocation and no system call has failed on the way.",
            "if (cinch_any_int() == 7) abort();",
            "Handle the case, or exclude it with `cinch_assume` if no real caller can cause it.",
            617,
            5.5,
        ),
        Kind::Misaligned => explained(
            "Misaligned access",
            "A read or a write goes through a pointer that is not aligned for its type. Some processors trap, and on others the compiler may choose instructions that trap.",
            "char *packet = calloc(8, 1);\nint length = *(int *)(packet + 1);\nfree(packet);",
            "Copy the bytes with `memcpy`, or declare the struct as packed.",
            704,
            5.5,
        ),
        Kind::StackOverflow => explained(
            "Stack overflow",
            "Frames, variable-length arrays and `alloca` take more than `--stack-size`.",
            "char line[cinch_any_uint() / 2 + 1];\nline[0] = 0;",
            "Bound the size or the depth of the recursion, or use the heap.",
            770,
            7.5,
        ),
        Kind::InvalidArgument => explained(
            "Invalid argument to a function",
            "A function is given what its contract forbids, such as null for a `nonnull` parameter, zero for `__builtin_clz` or a destroyed mutex, or it is called through a pointer of another type.",
            "return __builtin_clz(cinch_any_uint());",
            "Test the argument before the call.",
            628,
            7.0,
        ),
        Kind::InvalidValue => explained(
            "Invalid value for its type",
            "A `_Bool` is neither 0 nor 1, the length of a variable-length array is not positive, or a local is read that `longjmp` left indeterminate.",
            "char line[cinch_any_range(0, 9)];",
            "Check what comes from outside before it is used. Declare a local `volatile` if it changes between `setjmp` and `longjmp`.",
            758,
            6.5,
        ),
        Kind::PointerArithmetic => explained(
            "A pointer leaves its object",
            "A pointer is computed that lies neither in a live object nor just past its end, or pointers to different objects are subtracted or ordered.",
            "char packet[16];\nchar *end = packet + cinch_any_size();\nreturn end > packet + 16;",
            "Compare the length with the room that is left, before the pointer is computed.",
            823,
            5.5,
        ),
        Kind::UnrelatedPointers => explained(
            "Pointers to different objects are compared",
            "Two pointers that are not in one object are subtracted, or compared with `<` or its kin. `pointer-arithmetic` covers this too.",
            "char first[4], second[4];\nreturn first < second;",
            "Compare offsets in one object, or convert both pointers to `uintptr_t`.",
            469,
            3.0,
        ),
        Kind::UnsignedOverflow => explained(
            "Unsigned arithmetic wraps around",
            "The exact result of an unsigned `+`, `-` or `*` lies outside its type. C defines this, but a size or a count seldom means to.",
            "unsigned used = cinch_any_uint();\nreturn 64 - used > 8;",
            "Test the operands first. Where it is meant, use `#pragma CPROVER check disable \"unsigned-overflow\"`.",
            190,
            5.5,
        ),
        Kind::Conversion => explained(
            "A conversion changes a value",
            "An integer is converted, with or without a cast, to a type that cannot hold it.",
            "unsigned char low = cinch_any_int();\nreturn low;",
            "Test the range first, or mask the bits that are wanted.",
            681,
            5.5,
        ),
        Kind::FloatOverflow => explained(
            "A floating-point result is infinite",
            "An operation on finite floating-point numbers, or a conversion to a narrower type, gives an infinity.",
            "double large = 1e308 * cinch_any_range(1, 2);\nreturn large > 0;",
            "Limit the operands, and test a divisor for zero.",
            1339,
            3.0,
        ),
        Kind::Nan => explained(
            "A floating-point result is not a number",
            "An operation on floating-point numbers that are not NaN gives NaN.",
            "double count = cinch_any_range(0, 2);\nreturn count / count > 0;",
            "Test for zero and for infinity before the operation.",
            682,
            3.0,
        ),
    }
}

/// For a terminal.
pub fn explanation_text(kind: Kind) -> String {
    let Explanation { title, meaning, example, remedy, cwe, .. } = explanation_of(kind);
    let indented =
        |text: &str, indent: &str| text.lines().map(|line| format!("{indent}{line}\n")).collect::<String>();
    let program = if example.starts_with('#') {
        example.to_owned()
    } else {
        format!("#include <cinch.h>\n#include <stdlib.h>\nint main(void) {{\n{}}}", indented(example, "  "))
    };
    let default = if cinch_ir::KindSet::standard().contains(kind) {
        "It is checked by default.".to_owned()
    } else {
        format!("It is checked only with `--check {kind}`.")
    };
    format!(
        "{kind}: {title} (CWE-{cwe})\n\n{meaning}\n{default}\n\nExample:\n\n{}\n{remedy}\n",
        indented(&program, "    ")
    )
}
