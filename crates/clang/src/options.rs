//! What is the same for every run of clang.

use std::ffi::OsString;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use cinch_ir::KindSet;

use crate::clock::Clock;

pub struct Options {
    /// The compiler to run, in place of `$CINCH_CLANG` and the search of `PATH`.
    pub program: Option<PathBuf>,
    /// They come after each file's own flags.
    pub arguments: Vec<OsString>,
    /// Setting it kills clang.
    pub interrupt: Arc<AtomicBool>,
    pub clock: Clock,
    /// Where cinch's headers are kept. If absent, they go to a temporary directory.
    pub cache_directory: Option<PathBuf>,
    /// The kinds that no run will check, so that nothing is spent on them.
    pub unchecked: KindSet,
    /// Those among `Kind::STRICT` that are asked for.
    pub strict: KindSet,
    pub contracts: cinch_contracts::Selection,
    /// Whether to look for what clang ignores, and for what it folds with no warning.
    pub finds_discarded: bool,
}
