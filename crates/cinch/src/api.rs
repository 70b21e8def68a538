//! The library's interface: options in, report out.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::time::Duration;

use cinch_report::Colour;

use crate::arguments::CheckArguments;
use crate::check::{self, Setting};

/// What to verify. Each method is the option of `cinch check` that has its name.
#[derive(Clone, Debug)]
#[must_use]
pub struct Options {
    files: Vec<PathBuf>,
    options: Vec<OsString>,
}

/// The answer of a run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verdict {
    /// No execution violates a checked kind.
    Safe,
    /// A concrete run confirmed a violation.
    Unsafe,
    /// Neither was shown.
    Unknown,
    /// The options or the program are at fault, or cinch is.
    Error,
}

/// A confirmed violation. [`Report::to_json`] has its inputs and its trace.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Violation {
    /// Such as `invalid-deref`.
    pub kind: String,
    pub message: String,
    pub file: String,
    /// Lines and columns count from 1, and 0 is unknown.
    pub line: u32,
    pub column: u32,
    pub function: String,
    pub cwe: u32,
}

/// What a run has found.
#[derive(Debug)]
pub struct Report(cinch_report::Report);

impl Options {
    /// The files are linked into one program.
    pub fn new(files: impl IntoIterator<Item = impl Into<PathBuf>>) -> Self {
        Self { files: files.into_iter().map(Into::into).collect(), options: Vec::new() }
    }

    /// Any option of `cinch check` about the program, the search or its limits, such as `--check=overflow`.
    pub fn option(mut self, option: impl Into<OsString>) -> Self {
        self.options.push(option.into());
        self
    }

    /// `NAME` or `NAME=VALUE`, as for `-D`.
    pub fn define(self, definition: &str) -> Self {
        self.option(format!("-D={definition}"))
    }

    /// As `-I`.
    pub fn include(self, folder: impl AsRef<Path>) -> Self {
        self.option(OsString::from_iter(["-I=".as_ref(), folder.as_ref().as_os_str()]))
    }

    pub fn entry(self, function: &str) -> Self {
        self.option(format!("--entry={function}"))
    }

    pub fn timeout(self, timeout: Duration) -> Self {
        self.option(format!("--timeout={}", timeout.as_secs_f64()))
    }

    /// Runs the verifier on threads of its own. It prints and writes nothing but its cache, and handles no signal. The limit
    /// on memory is one for the whole process.
    pub fn check(&self) -> Report {
        let report = CheckArguments::of_words(&self.files, &self.options).and_then(|arguments| {
            check::check(&arguments, Setting { shard: arguments.shard, ..Setting::QUIET })
        });
        Report(report.unwrap_or_else(|error| error.report()))
    }
}

impl Report {
    pub fn verdict(&self) -> Verdict {
        match self.0.verdict() {
            cinch_report::Verdict::Safe => Verdict::Safe,
            cinch_report::Verdict::Unsafe => Verdict::Unsafe,
            cinch_report::Verdict::Unknown => Verdict::Unknown,
            cinch_report::Verdict::Error => Verdict::Error,
        }
    }

    pub fn violations(&self) -> Vec<Violation> {
        let violations = self.0.violations().iter().map(|found| {
            let place = found.location.clone();
            Violation {
                kind: found.kind.to_owned(),
                message: found.message.clone(),
                file: place.file,
                line: place.line,
                column: place.column,
                function: place.function,
                cwe: found.cwe,
            }
        });
        violations.collect()
    }

    /// Why the verdict is `Unknown` or `Error`.
    pub fn reasons(&self) -> Vec<String> {
        self.0.reasons().map(str::to_owned).collect()
    }

    /// What `--format json` prints.
    pub fn to_json(&self) -> String {
        self.0.to_json()
    }
}

/// The report for people, without colour.
impl std::fmt::Display for Report {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.write_str(&self.0.to_text(Colour::Plain))
    }
}
