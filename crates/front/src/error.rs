//! Why a program could not be translated.

use std::path::PathBuf;

use cinch_ir::{Architecture, DataModel, Target};

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Unreadable(#[from] cinch_clang::file::Unreadable),
    #[error(transparent)]
    Clang(#[from] cinch_clang::Error),
    #[error(transparent)]
    Civl(#[from] cinch_civl::Error),
    #[error(transparent)]
    Database(#[from] cinch_project::database::Error),
    #[error("no input files; name a .c, .i, .cvl, .ll or .bc file")]
    NoInput,
    #[error("cannot tell what {} holds; its name must end in .c, .i, .cvl, .ll or .bc", path.display())]
    UnknownExtension { path: PathBuf },
    #[error("{} is C++, and cinch verifies only C", path.display())]
    Cxx { path: PathBuf },
    #[error("{} has {}, which is the limit", path.display(), cinch_llvm::read::TOO_DEEP)]
    TooDeep { path: PathBuf },
    #[error("portable sizes need the C source of {}, since LLVM has no `sizeof`", path.display())]
    PortableSizesOfLlvm { path: PathBuf },
    #[error("{} is CIVL-C, which cannot be checked with a project; name its files in place of -p", path.display())]
    CivlInProject { path: PathBuf },
    #[error("`--input {}`: the program has no `$input` of this name{}", name.escape_debug(), names("; it has", declared))]
    UnknownInput { name: String, declared: Vec<String> },
    #[error("the `$input` `{name}` is declared twice; make all but one of the declarations `extern`")]
    RepeatedInput { name: String },
    #[error("{}: {message}", path.display())]
    UnsupportedTarget { path: PathBuf, message: String },
    #[error("{}:{line}: cannot read this LLVM text: {message}; cinch reads what clang 14 to 22 writes", path.display())]
    UnreadableLlvm { path: PathBuf, line: u32, message: String },
    #[error(
        "cannot read line {line} of the LLVM text that clang made of {}: {message}; \
         this is a defect in cinch, and another version of clang may avoid it",
        path.display()
    )]
    UnreadableOutput { path: PathBuf, line: u32, message: String },
    #[error("{} is not valid LLVM: {message}; cinch reads what clang 14 to 22 writes", path.display())]
    InvalidLlvm { path: PathBuf, message: String },
    #[error(
        "{} is compiled for {}, but the program is for {}; compile it again or change --data-model",
        path.display(), describe(*found), describe(*expected)
    )]
    TargetConflict { path: PathBuf, found: Target, expected: Target },
    #[error("{}; leave out one file, or make one definition static", list_duplicates(.0))]
    DuplicateDefinitions(Vec<(String, PathBuf, PathBuf)>),
    #[error("cannot use the command that compiles {}: {message}; generate the database again", path.display())]
    InvalidCommand { path: PathBuf, message: String },
    #[error(
        "no file of the project defines `{name}`; choose a function with --entry, or name a harness{}",
        list("\nThese files do not compile:", failed)
    )]
    NoEntry { name: String, failed: Vec<PathBuf> },
    #[error("the header {} does not compile:\n{diagnostics}", paths.iter().map(|path| path.display().to_string()).collect::<Vec<_>>().join(" with "))]
    BadHeader { paths: Vec<PathBuf>, diagnostics: String },
    #[error("`#include` cannot name the header {}; give it a plain name", path.display())]
    HeaderName { path: PathBuf },
    #[error("several files define `{name}`; add one of them to the command{}", list(":", paths))]
    SeveralEntries { name: String, paths: Vec<PathBuf> },
}

impl Error {
    /// Whether clang was killed, or ran out of stack.
    pub fn is_death_of_clang(&self) -> bool {
        matches!(self, Self::Clang(cinch_clang::Error::Died { .. }))
    }

    /// clang's messages, if it has rejected a file.
    pub fn rejection(&self) -> Option<&str> {
        if let Self::Clang(cinch_clang::Error::Compile { diagnostics, .. }) = self {
            Some(diagnostics)
        } else {
            None
        }
    }

    /// Whether other files could still be compiled.
    pub(crate) fn is_about_one_file(&self) -> bool {
        matches!(
            self,
            Self::Unreadable(_)
                | Self::Clang(
                    cinch_clang::Error::Compile { .. } | cinch_clang::Error::Missing32BitHeaders { .. }
                )
                | Self::TooDeep { .. }
                | Self::UnreadableOutput { .. }
                | Self::InvalidCommand { .. }
        )
    }
}

fn list(heading: &str, paths: &[PathBuf]) -> String {
    let lines: String = paths.iter().map(|path| format!("\n  {}", path.display())).collect();
    if lines.is_empty() { lines } else { format!("{heading}{lines}") }
}

fn names(heading: &str, names: &[String]) -> String {
    if names.is_empty() { String::new() } else { format!("{heading} `{}`", names.join("`, `")) }
}

fn describe(target: Target) -> &'static str {
    match (target.architecture, target.data_model) {
        (Architecture::X86, DataModel::Lp64) => "x86-64 (LP64)",
        (Architecture::X86, DataModel::Ilp32) => "i386 (ILP32)",
        (Architecture::Arm, DataModel::Lp64) => "AArch64 (LP64)",
        (Architecture::Arm, DataModel::Ilp32) => "32-bit Arm (ILP32)",
    }
}

fn list_duplicates(duplicates: &[(String, PathBuf, PathBuf)]) -> String {
    let lines = duplicates.iter().map(|(name, first, second)| {
        format!("`{name}` is defined in both {} and {}", first.display(), second.display())
    });
    lines.collect::<Vec<_>>().join(",\n")
}
