//! The report, in the shape of its JSON. Fields may be added, but never renamed or removed.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::file::File;
use crate::stored::{Execution, Recipe};

const SCHEMA: u32 = 1;
/// The event of a step at which another thread takes over.
pub const THREAD_SWITCH: &str = "thread-switch";

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    Safe,
    Unsafe,
    #[default]
    Unknown,
    Error,
}

#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(bound(deserialize = "'de: 'static"))]
pub struct Report {
    pub(crate) schema: u32,
    pub(crate) verdict: Verdict,
    pub(crate) checked: Vec<&'static str>,
    pub(crate) violations: Vec<Violation>,
    /// Those that a comment or the baseline says are known.
    pub(crate) suppressed: Vec<Violation>,
    pub(crate) reasons: Vec<Remark>,
    pub(crate) assumptions: Vec<Remark>,
    pub(crate) warnings: Vec<Remark>,
    /// How the verdict was reached, where that is not the usual way.
    pub(crate) notes: Vec<Remark>,
    /// What a proof says of each loop and recursion that it did not follow to its end.
    pub(crate) invariants: Vec<Invariant>,
    /// Absent if the run ended before the program was read.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) checks: Option<Checks>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) covered: Option<Covered>,
    pub(crate) stats: Stats,
    /// Present if there is a violation to replay.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) program: Option<Recipe>,
    /// With several entries, the report of each. The fields above then hold their sum.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) entries: Vec<EntryReport>,
    /// With several entries, the faulting lines.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) alarms: Vec<Alarm>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) files: Vec<FileSummary>,
    /// Those that the user has yet to accept.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) preconditions: Vec<Precondition>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) shard: Option<Shard>,
    /// The function was checked through generated clients.
    #[serde(default, rename = "by_clients", skip_serializing_if = "std::ops::Not::not")]
    pub(crate) is_of_clients: bool,
    /// An earlier run has searched it.
    #[serde(default, rename = "reused", skip_serializing_if = "std::ops::Not::not")]
    pub(crate) is_reused: bool,
    #[serde(skip)]
    pub(crate) entry: String,
    #[serde(skip)]
    pub(crate) entry_file: Option<String>,
    /// For an `unknown`, and for a function that clients have called.
    #[serde(skip)]
    pub(crate) coverage: Lines,
    /// The evidence of a proof.
    #[serde(skip)]
    pub(crate) witnesses: Vec<File>,
    /// The inputs that the fuzzer has kept, as libFuzzer reads them.
    #[serde(skip)]
    pub corpus: Vec<Vec<u8>>,
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(bound(deserialize = "'de: 'static"))]
pub struct EntryReport {
    pub name: String,
    #[serde(flatten)]
    pub report: Report,
}

/// By file and line, whether the search came there.
pub type Lines = BTreeMap<String, BTreeMap<u32, bool>>;

/// One line with a violation, and the entries that reach it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Alarm {
    pub kind: &'static str,
    pub location: Location,
    pub entries: Vec<String>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct FileSummary {
    pub file: String,
    pub checks: usize,
    pub proved: usize,
    pub lines: usize,
    pub covered: usize,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Precondition {
    pub function: String,
    pub condition: String,
}

/// One share of a check, with what a sum needs beyond the report.
#[derive(Debug, Serialize, Deserialize)]
#[serde(bound(deserialize = "'de: 'static"))]
pub struct Shard {
    pub index: usize,
    pub count: usize,
    pub digest: String,
    pub proved: Vec<Check>,
    pub lines: Lines,
}

/// Lines and columns count from 1, and 0 is unknown. A column counts bytes.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Location {
    pub file: String,
    pub line: u32,
    pub column: u32,
    pub function: String,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Violation {
    pub kind: &'static str,
    pub message: String,
    pub location: Location,
    pub cwe: u32,
    /// When it was found, from the start of the check.
    pub seconds: f64,
    /// Other places that explain it, such as where the block was freed.
    pub related: Vec<Related>,
    /// The calls that lead to `location`, innermost first.
    pub stack: Vec<Location>,
    pub thread: u32,
    pub schedule: Vec<TimeSlice>,
    pub turns_omitted: u64,
    pub inputs: Vec<Input>,
    pub inputs_omitted: u64,
    pub trace: Vec<TraceStep>,
    pub trace_is_partial: bool,
    pub execution: Execution,
    /// Stays the same while the code around it changes.
    pub fingerprint: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub suppressed_by: Option<&'static str>,
    /// Present if it is not the report's.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub program: Option<Recipe>,
    /// A C program that shows it by calling only the library's functions.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub client: Option<String>,
    /// A few words to stand beside the caret.
    #[serde(skip)]
    pub label: &'static str,
    /// These two are its evidence, if that is wanted.
    #[serde(skip)]
    pub steps: Vec<Step>,
    #[serde(skip)]
    pub files: Vec<File>,
}

/// A step with the state after it.
#[derive(Clone, Debug, Serialize)]
pub struct Step {
    pub thread: Option<u32>,
    pub location: Location,
    pub changes: Vec<String>,
    pub state: Vec<String>,
}

/// A stretch of the run in which one thread ran.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct TimeSlice {
    pub thread: u32,
    /// Null if the thread ran to its end.
    pub until: Option<Location>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Related {
    pub role: &'static str,
    pub message: String,
    pub location: Location,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Input {
    pub name: Option<String>,
    pub value: String,
    pub source: String,
    pub location: Location,
    pub thread: u32,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct TraceStep {
    pub event: &'static str,
    pub message: String,
    pub location: Location,
    pub thread: u32,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Invariant {
    pub kind: &'static str,
    pub location: Location,
    /// All of these hold there.
    pub holds: Vec<String>,
    pub decreases: Vec<String>,
    /// In a proof by shape analysis, how many shapes the heap can have there.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub shapes: Option<usize>,
}

/// The reachable checks of the user's code.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(bound(deserialize = "'de: 'static"))]
pub struct Checks {
    pub total: usize,
    pub proved: usize,
    pub open: Vec<Check>,
    #[serde(skip)]
    pub(crate) closed: Vec<Check>,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Check {
    pub location: Location,
    pub kind: &'static str,
}

/// The bounds within which the search was complete.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Covered {
    pub input_bytes: u64,
    pub message: String,
}

/// A reason, an assumption or a warning.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Remark {
    pub(crate) code: &'static str,
    pub(crate) message: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) location: Option<Location>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) help: Option<String>,
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Stats {
    pub seconds: f64,
    pub translation_seconds: f64,
    pub search_seconds: f64,
    pub sat_seconds: f64,
    pub paths_finished: u64,
    pub paths_pending: u64,
    pub instructions: u64,
    pub solver_queries: u64,
    pub sat_calls: u64,
    pub fuzzer_runs: u64,
    pub fuzzer_edges: u64,
    pub fuzzer_lines: u64,
    pub slicing_seconds: f64,
    pub whole_size: u64,
    pub slice_size: u64,
    pub discharged_checks: u64,
    pub states: u64,
    pub schedules: u64,
    pub clang_seconds: f64,
    pub symex_seconds: f64,
    pub fuzz_seconds: f64,
    pub bmc_seconds: f64,
    pub schedules_seconds: f64,
    pub absint_seconds: f64,
    pub induction_seconds: f64,
    pub shapes_seconds: f64,
    pub bmc_passes: u64,
    pub bmc_merges: u64,
    pub bmc_bound: u64,
    pub refinements: u64,
    pub work: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub decided_by: Option<&'static str>,
    #[serde(skip)]
    pub has_threads: bool,
}

impl Remark {
    pub fn new(code: &'static str, message: impl Into<String>) -> Self {
        Self { code, message: message.into(), location: None, help: None }
    }

    #[must_use]
    pub fn with_help(self, help: impl Into<String>) -> Self {
        Self { help: Some(help.into()), ..self }
    }
}

impl Report {
    pub(crate) fn empty(verdict: Verdict) -> Self {
        Self { schema: SCHEMA, verdict, ..Self::default() }
    }

    /// The report of a run that could not be made.
    pub fn error(reason: Remark) -> Self {
        Self { reasons: vec![reason], ..Self::empty(Verdict::Error) }
    }

    /// Says where the runs start, and in which file.
    pub fn set_entry(&mut self, name: &str, file: Option<&str>) {
        (self.entry, self.entry_file) = (name.to_owned(), file.map(str::to_owned));
        for violation in self.violations.iter_mut().chain(&mut self.suppressed) {
            name.clone_into(&mut violation.execution.entry);
        }
    }

    /// Says for each suppressed violation what suppresses it.
    pub fn name_suppressors(&mut self, names: impl Iterator<Item = Option<&'static str>>) {
        self.suppressed.iter_mut().zip(names).for_each(|(violation, name)| violation.suppressed_by = name);
    }

    pub fn verdict(&self) -> Verdict {
        self.verdict
    }

    pub fn violations(&self) -> &[Violation] {
        &self.violations
    }

    pub fn reasons(&self) -> impl Iterator<Item = &str> {
        self.reasons.iter().map(|reason| reason.message.as_str())
    }

    pub fn note(&mut self, note: Remark) {
        self.notes.push(note);
    }

    /// Makes the violations replayable, if there are any.
    pub fn add_recipe(&mut self, recipe: impl FnOnce() -> Recipe) {
        self.program = (!self.violations.is_empty()).then(recipe);
    }

    /// For an entry that was searched under other semantics than the report's recipe has.
    pub fn add_own_recipe(&mut self, recipe: impl Fn() -> Recipe) {
        self.violations.iter_mut().for_each(|violation| violation.program = Some(recipe()));
    }

    /// For a report whose violations each have their own.
    pub fn share_first_recipe(&mut self) {
        self.program = self.violations.first().and_then(|violation| violation.program.clone());
    }

    #[must_use]
    pub fn taking(mut self, elapsed: std::time::Duration) -> Self {
        self.stats.seconds = cinch_util::seconds(elapsed);
        self
    }

    pub fn warn(&mut self, warning: Remark) {
        self.warnings.push(warning);
    }

    pub fn is_error(&self) -> bool {
        self.verdict == Verdict::Error && self.entries.is_empty()
    }

    pub fn exit_code(&self) -> u8 {
        match self.verdict {
            Verdict::Safe => 0,
            Verdict::Unsafe => 1,
            Verdict::Error => 2,
            Verdict::Unknown => 3,
        }
    }

    pub fn to_json(&self) -> String {
        serde_json::to_string_pretty(self).expect("a report holds only text and numbers") + "\n"
    }
}
