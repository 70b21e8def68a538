//! Which names belong to the C library, the compiler or a verifier's dialect. Such a function has a
//! meaning, so treating it as one that returns anything would give wrong verdicts.

use std::sync::LazyLock;

use rustc_hash::FxHashSet;

const RESERVED_PREFIXES: [&str; 10] = [
    "llvm.",
    "__builtin_",
    "__atomic_",
    "__sync_",
    "__cinch_",
    "__VERIFIER_",
    "__CPROVER_",
    "__SMACK_",
    "klee_",
    "pthread_",
];

/// The functions that glibc exports, and the compiler's helpers.
static C_LIBRARY: LazyLock<FxHashSet<&str>> =
    LazyLock::new(|| include_str!("c_library.txt").split_ascii_whitespace().collect());

pub fn is_in_c_library(name: &str) -> bool {
    RESERVED_PREFIXES.iter().any(|prefix| name.starts_with(prefix)) || C_LIBRARY.contains(name)
}
