//! Why a run could not be made.

use std::io::ErrorKind;
use std::path::PathBuf;

use cinch_report::stored::Unusable;
use cinch_report::{Remark, Report};
use itertools::Itertools;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Front(#[from] cinch_front::Error),
    #[error("cannot read `{}`: {source}", path.display())]
    Unreadable { path: PathBuf, source: std::io::Error },
    #[error("cannot create `{}`: {source}", path.display())]
    Unwritable { path: PathBuf, source: std::io::Error },
    #[error("`{0}` is neither a property nor a file")]
    UnknownProperty(String),
    #[error("`{}` is not a property that cinch knows: {problem}", path.display())]
    BadProperty { path: PathBuf, problem: String },
    #[error("`{}` is not a usable SV-COMP task: {problem}", path.display())]
    BadTask { path: PathBuf, problem: String },
    #[error("`{}` is not a usable project file: {problem}", path.display())]
    BadProjectFile { path: PathBuf, problem: String },
    #[error("`{}` is not a usable baseline: {problem}", path.display())]
    BadBaseline { path: PathBuf, problem: String },
    #[error("{}:{line}: this is not a line of a dictionary: {problem}", path.display())]
    BadDictionary { path: PathBuf, line: usize, problem: &'static str },
    #[error("`{}` is in the way: cinch did not write it, or it has been changed since", .0.display())]
    InTheWay(PathBuf),
    #[error("{0}")]
    Usage(String),
    #[error(transparent)]
    Import(#[from] cinch_import::Error),
    #[error(
        "`--enforce-contract` names `{0}`, but the entry calls no function of that name that has a contract and a body"
    )]
    NoContract(String),
    #[error("there is no file to check")]
    NoFile,
    #[error("the program does not define `{0}`")]
    NoEntry(String),
    #[error("the files define no function that {} declares", .0.iter().map(|path| format!("`{}`", path.display())).join(" or "))]
    NothingDeclared(Vec<PathBuf>),
    #[error("`{0}` is not among the functions that the header declares and the files define")]
    NotDeclared(String),
    #[error(transparent)]
    Rule(#[from] cinch_clients::Invalid),
    #[error("a precondition or the role of a parameter does not compile:\n{0}")]
    BadRule(String),
    #[error(transparent)]
    Merge(#[from] cinch_report::Unmergeable),
    #[error("no kind of violation is left to check")]
    NothingToCheck,
    #[error(transparent)]
    Report(#[from] Unusable),
    #[error("the report has no such violation; it has{0}")]
    NoSuchViolation(String),
    #[error("cannot read `{path}`: {source}")]
    MissingSource { path: String, source: std::io::Error, directory: String },
    #[error("`{0}` has changed since the report was written")]
    ChangedSource(String),
    #[error("the run does not lead to the reported violation: {}", cause.as_deref().unwrap_or("the report is damaged, or another build of cinch wrote it"))]
    NotRepeated { cause: Option<String> },
    #[error("the violation was not reached within {} s", .0.as_secs_f64())]
    ReplayTimeout(std::time::Duration),
    #[error("cannot write to standard output: {0}")]
    Output(std::io::Error),
    #[error(transparent)]
    Bench(#[from] cinch_bench::Error),
    #[error("the system refused more memory")]
    OutOfMemory,
    #[error("cinch failed: {0}")]
    Internal(String),
}

impl From<clap::Error> for Error {
    fn from(error: clap::Error) -> Self {
        Self::Usage(error.render().to_string().trim_start_matches("error: ").trim_end().to_owned())
    }
}

/// How clang, its loader and the libraries that panic say that they got no memory, no thread or no stack.
const SIGNS_OF_NO_MEMORY: [&str; 9] = [
    "out of memory",
    "bad_alloc",
    "annot allocate",
    "failed to map segment",
    "cannot map zero-fill pages",
    "Resource temporarily unavailable",
    "failed to spawn thread",
    "mmap failed",
    "mprotect/mmap failed",
];

impl Error {
    /// Then neither the input nor cinch is at fault.
    pub fn is_lack_of_memory(&self) -> bool {
        match self {
            Self::Front(error) if error.is_death_of_clang() => crate::memory::may_have_starved_a_child(),
            Self::Front(_) | Self::Internal(_) if cinch_engines::mappable_bytes().is_some() => {
                // Quoted source lines and the user's own messages must not pass for one.
                let text = self.to_string();
                !text.contains(": error: ") && SIGNS_OF_NO_MEMORY.iter().any(|sign| text.contains(sign))
            }
            other => matches!(other, Self::OutOfMemory),
        }
    }

    /// For an error in a generated program. Any text of the user's in it is the likely cause.
    pub fn in_client(self, has_rules: bool) -> Self {
        match &self {
            Self::Front(error) => match error.rejection() {
                Some(diagnostics) if has_rules => Self::BadRule(diagnostics.to_owned()),
                Some(diagnostics) => Self::Internal(format!("its client does not compile:\n{diagnostics}")),
                None => self,
            },
            _ => self,
        }
    }

    pub fn report(&self) -> Report {
        let remark = |code| Remark::new(code, self.to_string());
        Report::error(match self {
            Self::Front(_) => remark("translation"),
            Self::Unreadable { source, .. } | Self::Unwritable { source, .. } => match source.kind() {
                ErrorKind::NotFound | ErrorKind::PermissionDenied => {
                    remark("file").with_help("check the path and its permissions")
                }
                _ => remark("file"),
            },
            Self::UnknownProperty(_) | Self::BadProperty { .. } => remark("property")
                .with_help(format!("give a .prp file or one of {}", crate::property::NAMES.join(", "))),
            Self::BadTask { .. } => {
                remark("task").with_help("or give the C files, `--property` and `--data-model` directly")
            }
            Self::BadProjectFile { .. } => remark("project-file"),
            Self::BadBaseline { .. } => remark("baseline"),
            Self::BadDictionary { .. } => remark("dictionary").with_help(
                r#"write each token as "text" or name="text", with \\, \" and \xAB as its escapes"#,
            ),
            Self::InTheWay(_) => remark("file").with_help("move it away, or give `--out` another folder"),
            Self::Usage(_) | Self::NoContract(_) => remark("usage"),
            Self::Import(_) => remark("import"),
            Self::NoFile => {
                remark("usage").with_help("name the files, give `-p`, or list `sources` in a `cinch.toml`")
            }
            Self::NoEntry(name) if cinch_front::Entry::new(name).is_pattern() => remark("no-entry")
                .with_help(
                    "a pattern skips `static` functions and files that define `main`, so name those in full",
                ),
            Self::NoEntry(_) => remark("no-entry")
                .with_help("add the file that defines it, or name another function with `--entry`"),
            Self::NothingDeclared(_) => {
                remark("no-entry").with_help("name the library's C files too, or give `-p`")
            }
            Self::NotDeclared(_) => remark("no-entry"),
            Self::Rule(_) | Self::BadRule(_) => remark("usage")
                .with_help("check `requires` and `parameter`, in the command and in `cinch.toml`"),
            Self::Merge(_) => remark("report").with_help("run each shard with `--shard I/N --format json`"),
            Self::NothingToCheck => remark("usage").with_help("take a kind off `--no-check`"),
            Self::Report(Unusable::Damaged(_) | Unusable::TooOld) | Self::NotRepeated { .. } => {
                remark("report").with_help("write a new report with `cinch check --format json`")
            }
            Self::Report(Unusable::NoViolation { .. }) => remark("report"),
            Self::Report(Unusable::TooNew { .. }) => {
                remark("report").with_help("replay it with the release that wrote it")
            }
            Self::NoSuchViolation(_) => {
                remark("usage").with_help("choose one with `--violation` or `--entry`")
            }
            Self::MissingSource { directory, .. } => remark("file")
                .with_help(format!("paths count from the working directory, which was `{directory}`")),
            Self::ChangedSource(_) => {
                remark("file").with_help("restore the file, or run `cinch check` again")
            }
            Self::ReplayTimeout(_) => remark("timeout").with_help("raise `--timeout`"),
            Self::OutOfMemory => remark("memory").with_help("raise `ulimit -v` or `ulimit -d`"),
            Self::Output(_) => remark("output"),
            Self::Bench(_) => remark("bench"),
            Self::Internal(_) => {
                remark("internal").with_help("this is a defect in cinch; please report it with the program")
            }
        })
    }
}

pub fn read_text(path: &std::path::Path) -> Result<String, Error> {
    cinch_front::read_text(path).map_err(|error| Error::Unreadable { path: error.path, source: error.source })
}
