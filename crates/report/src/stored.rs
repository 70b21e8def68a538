//! The part of a JSON report that `cinch replay` reads again.
//!
//! Later releases must open it. A field may be added with a default; any other change needs a new `FORMAT`, and
//! a reader for the old one.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;

use cinch_verdict::InputSource;
use serde::{Deserialize, Serialize};

pub const FORMAT: u32 = 1;

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

/// How the program was built and checked. Whatever is left out is empty or false.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Recipe {
    pub format: u32,
    pub release: String,
    pub directory: String,
    pub files: Vec<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub project: Option<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub compiler_flags: Vec<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub data_model: Option<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub entries: Vec<String>,
    /// With these, the run is one of a generated client, and the entries are the functions that the headers declare.
    #[serde(skip_serializing_if = "is_default")]
    pub headers: Vec<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub client: Option<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub removed_bodies: Vec<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub inputs: Vec<(String, String)>,
    pub checked: Vec<String>,
    /// The program was translated for these too, before its dialect turned them off.
    #[serde(skip_serializing_if = "is_default")]
    pub dropped_by_dialect: Vec<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub competition_rules: bool,
    #[serde(skip_serializing_if = "is_default")]
    pub error_function: Option<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub cbmc_harness: bool,
    #[serde(skip_serializing_if = "is_default")]
    pub reuses_addresses: bool,
    #[serde(skip_serializing_if = "is_default")]
    pub malloc_may_fail: bool,
    #[serde(skip_serializing_if = "is_default")]
    pub refuses_huge_blocks: bool,
    #[serde(skip_serializing_if = "is_default")]
    pub set_up_succeeds: bool,
    #[serde(skip_serializing_if = "is_default")]
    pub guards_bodyless_calls: bool,
    #[serde(skip_serializing_if = "is_default")]
    pub bodyless_calls_are_pure: bool,
    #[serde(skip_serializing_if = "is_default")]
    pub stubs: Vec<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub has_earlier_calls: bool,
    /// A pointer that the entry is given, what it can equal, and the offset from that.
    #[serde(skip_serializing_if = "is_default")]
    pub equalities: Vec<(String, String, u64)>,
    #[serde(skip_serializing_if = "is_default")]
    pub stack_size: Option<u64>,
    #[serde(skip_serializing_if = "is_default")]
    pub portable_sizes: bool,
    #[serde(skip_serializing_if = "is_default")]
    pub unwind: Option<u32>,
    /// The first so many files are stubs.
    #[serde(skip_serializing_if = "is_default")]
    pub stub_file_count: usize,
    #[serde(skip_serializing_if = "is_default")]
    pub exports_statics: bool,
    #[serde(skip_serializing_if = "is_default")]
    pub nondet_static: bool,
    #[serde(skip_serializing_if = "is_default")]
    pub requires_bodies: bool,
    #[serde(skip_serializing_if = "is_default")]
    pub enforced_contracts: Vec<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub accepted_contracts: Vec<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub ignores_function_contracts: bool,
    #[serde(skip_serializing_if = "is_default")]
    pub ignores_loop_contracts: bool,
    /// The bytes of each file name and flag above that is not UTF-8.
    #[serde(skip_serializing_if = "is_default")]
    pub exact_names: Vec<Vec<u8>>,
    pub sources: Vec<SourceDigest>,
    /// A digest of the IR.
    pub translation: String,
}

impl Recipe {
    pub fn path_named(&self, name: &str) -> PathBuf {
        let exact = self.exact_names.iter().find(|bytes| String::from_utf8_lossy(bytes) == name);
        exact.map_or_else(|| crate::source::path_named(name), |bytes| OsStr::from_bytes(bytes).into())
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct SourceDigest {
    pub path: String,
    pub digest: String,
}

/// All that determines the run that leads to a violation.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Execution {
    pub entry: String,
    pub steps: u64,
    pub choices: Vec<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub switches: Vec<String>,
}

#[derive(Debug, Deserialize)]
pub struct SavedViolation {
    pub kind: String,
    pub location: SavedLocation,
    /// In a report on several programs.
    pub program: Option<Recipe>,
    pub execution: Execution,
    /// These tell the run in the terms of the source, and so outlast a translation.
    #[serde(default)]
    pub inputs: Vec<SavedInput>,
    #[serde(default)]
    pub schedule: Vec<SavedTimeSlice>,
    #[serde(default)]
    pub turns_omitted: u64,
}

#[derive(Debug, Deserialize)]
pub struct SavedInput {
    pub name: Option<String>,
    pub value: String,
    source: String,
    pub location: SavedLocation,
    pub thread: u32,
}

impl SavedInput {
    pub fn source(&self) -> InputSource {
        match (self.source.as_str(), self.source.strip_suffix("() fails")) {
            (_, Some(function)) => InputSource::Failure(function.to_owned()),
            ("parameter", _) => InputSource::Parameter,
            ("read", _) => InputSource::Environment,
            ("platform", _) => InputSource::Platform,
            ("never written", _) => InputSource::Unwritten,
            (call, _) => InputSource::Call(call.trim_end_matches("()").to_owned()),
        }
    }
}

#[derive(Debug, Deserialize)]
pub struct SavedTimeSlice {
    pub thread: u32,
    pub until: Option<SavedLocation>,
}

#[derive(Debug, Deserialize)]
pub struct SavedLocation {
    pub file: String,
    pub line: u32,
}

#[derive(Debug, Deserialize)]
pub struct SavedReport {
    pub program: Recipe,
    /// Never empty.
    pub violations: Vec<SavedViolation>,
}

#[derive(Debug, thiserror::Error)]
pub enum Unusable {
    /// With what is wrong, and where.
    #[error("this is not a JSON report of cinch, or it is damaged: {0}")]
    Damaged(String),
    #[error("the report has no violation to replay: its verdict is `{verdict}`")]
    NoViolation { verdict: String },
    /// A release that could not replay wrote it.
    #[error("the report does not say how its program was built")]
    TooOld,
    #[error("the report is in format {format}, and this release of cinch reads up to {FORMAT}")]
    TooNew { format: u64 },
}

/// What every release writes, whatever else it does.
#[derive(Deserialize)]
struct Outline {
    verdict: String,
    violations: Vec<serde::de::IgnoredAny>,
    program: Option<Version>,
}

#[derive(Deserialize)]
struct Version {
    format: std::num::NonZeroU64,
}

impl SavedReport {
    pub fn parse(text: &str) -> Result<Self, Unusable> {
        let damaged = |error: serde_json::Error| Unusable::Damaged(error.to_string());
        let Outline { verdict, violations, program } = serde_json::from_str(text).map_err(damaged)?;
        match program.map(|program| program.format.get()) {
            _ if violations.is_empty() => Err(Unusable::NoViolation { verdict }),
            None => Err(Unusable::TooOld),
            Some(format) if format > FORMAT.into() => Err(Unusable::TooNew { format }),
            Some(_) => serde_json::from_str(text).map_err(damaged),
        }
    }
}
