//! From C, LLVM text and bitcode to one linked IR module.
//!
//! `clang` runs the user's compiler, `llvm` reads what it prints, `lower` translates that, and `link` joins
//! the files and the C library. Nothing here parses C.

mod clang;
mod error;
mod folded;
mod input;
mod library;
mod link;
mod llvm;
mod lower;
mod parallel;

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use cinch_ir::{DataModel, Module};

pub use error::Error;
pub use library::is_c_library;
pub use link::link_runtime;

/// The text of `cinch.h`.
pub const CINCH_H: &str = include_str!("../../../include/cinch.h");

#[derive(Clone, Debug, Default)]
pub struct Options {
    /// LP64 if absent, unless LLVM input brings its own.
    pub data_model: Option<DataModel>,
    /// For the user's files, not for the C library.
    pub clang_arguments: Vec<OsString>,
    /// How many files are compiled at once; 0 is one for each core.
    pub jobs: usize,
    /// Setting it kills clang and gives [`Error::Interrupted`].
    pub interrupt: Arc<AtomicBool>,
    /// Says for which functions with no body it is worth a second run of clang to learn which parameters
    /// point to `const`.
    pub find_read_only_parameters: Option<fn(&str) -> bool>,
    /// The compiler to run, in place of `$CINCH_CLANG` and the search of `PATH`.
    pub clang: Option<PathBuf>,
    /// Where the translated C library is kept, in place of `$CINCH_CACHE_DIR` and the user's cache.
    pub cache_directory: Option<PathBuf>,
    /// Names, or patterns with `*` and `?`. If empty: `main`, else `LLVMFuzzerTestOneInput`.
    pub entries: Vec<String>,
    /// These functions lose the body that the user's files give them.
    pub removed_bodies: Vec<String>,
}

/// Translates and links the files of one program.
pub fn translate(paths: &[PathBuf], options: &Options) -> Result<Module, Error> {
    link::link(input::translate_files(paths, options)?)
}

/// Translates and links what the entries reach among `files` and the files of a compilation database.
/// `database` is the JSON file or its folder.
pub fn translate_project(database: &Path, files: &[PathBuf], options: &Options) -> Result<Module, Error> {
    std::fs::metadata(database).map_err(|source| Error::CannotRead { path: database.into(), source })?;
    translate(files, options)
}
