//! What a translation is asked for, and how clang is run to that end.

use std::env;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use cinch_clang::sizes::Marks;
use cinch_clang::{Clang, Clock, Diagnostic, Source};
use cinch_ir::{DataModel, KindSet, Module};

#[derive(Clone, Debug, Default)]
pub struct Options {
    /// LP64 if absent, unless LLVM input brings its own.
    pub data_model: Option<DataModel>,
    /// For the user's files, not for the C library.
    pub clang_arguments: Vec<OsString>,
    /// How many files are compiled at once; 0 is one for each core.
    pub jobs: usize,
    /// Setting it kills clang, and ends the translation with an error.
    pub interrupt: Arc<AtomicBool>,
    pub clang_clock: Clock,
    /// Says for which functions with no body it is worth a second run of clang to learn which parameters
    /// point to `const`.
    pub find_read_only_parameters: Option<fn(&str) -> bool>,
    pub policies: Policies,
    /// The compiler to run, in place of `$CINCH_CLANG` and the search of `PATH`.
    pub clang: Option<PathBuf>,
    /// Where translations are kept, in place of `$CINCH_CACHE_DIR` and the user's cache.
    pub cache_directory: Option<PathBuf>,
    /// Names, or patterns with `*` and `?`. If empty: `main`, else `LLVMFuzzerTestOneInput`.
    pub entries: Vec<String>,
    /// If present, the entries are those of these functions that the files export, which may be none.
    pub declared: Option<Vec<String>>,
    /// These functions lose the body that the user's files give them, unless a stub replaces it.
    pub removed_bodies: Vec<String>,
    /// If present, it is given the program as it is before what the entries cannot reach is dropped.
    pub whole_program: Option<Arc<std::sync::OnceLock<Module>>>,
    /// If present, it is given the files of a project that call a declared function and are not linked.
    pub callers: Option<Arc<std::sync::OnceLock<Vec<Module>>>>,
    /// Whether the size of an allocation is checked, so that its element type must be kept.
    pub checks_allocation_sizes: bool,
    /// Whether `sizeof` stays apart from other constants.
    pub portable_sizes: bool,
    /// Whether data races are checked, so that a statement of CIVL-C is not one indivisible step.
    pub checks_data_races: bool,
    /// The kinds that no run will check, so that nothing is spent on them.
    pub unchecked: KindSet,
    /// Those among `Kind::STRICT` that are asked for.
    pub strict: KindSet,
    pub contracts: cinch_contracts::Selection,
    /// The first so many files are stubs. What they define replaces what the others do.
    pub stub_file_count: usize,
    /// Whether a name that no file exports can be a `static` one of another file.
    pub exports_statics: bool,
    /// The names and values of CIVL-C's `$input` variables that the user has fixed.
    pub inputs: Vec<(String, String)>,
}

/// What is taken to be part of a C file's meaning. The default is for a program that is built and run.
#[derive(Clone, Copy, Debug, Hash)]
pub struct Policies {
    /// Whether what clang ignores or folds leaves a gap. If not, only the folded faults that are beyond doubt count.
    pub finds_discarded: bool,
    /// Whether what `[static N]` and `nonnull` promise of a parameter is checked.
    pub checks_parameter_attributes: bool,
    /// Whether a function is the C library's by its name alone, however it is declared.
    pub library_by_name: bool,
    /// Whether inline assembly that only computes gives any values, and does not end the path.
    pub approximates_assembly: bool,
    /// Whether a file that uses the names of CBMC sees `__CPROVER__`.
    pub detects_cbmc_harness: bool,
}

impl Default for Policies {
    fn default() -> Self {
        Self {
            finds_discarded: true,
            checks_parameter_attributes: true,
            library_by_name: false,
            approximates_assembly: false,
            detects_cbmc_harness: true,
        }
    }
}

impl Policies {
    /// For a file that means just what clang makes of it: a task of SV-COMP, or a file of cinch's C library.
    pub const AS_COMPILED: Self = Self {
        finds_discarded: false,
        checks_parameter_attributes: false,
        library_by_name: true,
        approximates_assembly: true,
        detects_cbmc_harness: false,
    };
}

pub fn is_civl(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension == "cvl")
}

impl Options {
    pub(crate) fn check_interrupt(&self) -> Result<(), cinch_clang::Error> {
        if self.interrupt.load(Ordering::Relaxed) { Err(cinch_clang::Error::Interrupted) } else { Ok(()) }
    }

    /// Starts no process.
    pub(crate) fn find_clang(&self) -> Result<Clang, cinch_clang::Error> {
        Clang::find(cinch_clang::Options {
            program: self.clang.clone(),
            arguments: self.clang_arguments.clone(),
            interrupt: self.interrupt.clone(),
            clock: self.clang_clock.clone(),
            cache_directory: self.find_cache(),
            unchecked: self.unchecked,
            strict: self.strict,
            contracts: self.contracts.clone(),
            finds_discarded: self.policies.finds_discarded,
        })
    }

    /// The LLVM text of a C file, and what clang has left out of it.
    pub(crate) fn compile(&self, source: &Source) -> Result<(String, Vec<Diagnostic>), cinch_clang::Error> {
        let marks = match self.portable_sizes {
            true if is_civl(&source.path) => Some(Marks::SizesEverywhere),
            true => self.checks_allocation_sizes.then_some(Marks::Sizes),
            false => self.checks_allocation_sizes.then_some(Marks::Casts),
        };
        self.find_clang()?.compile(source, marks)
    }

    pub(crate) fn find_cache(&self) -> Option<PathBuf> {
        let variable = |name| env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from);
        let shared = || variable("XDG_CACHE_HOME").or_else(|| Some(variable("HOME")?.join(".cache")));
        let usual = || variable("CINCH_CACHE_DIR").or_else(|| Some(shared()?.join("cinch")));
        self.cache_directory.clone().or_else(usual)
    }
}
