//! Everything that a run has to tell, besides its verdict.

use std::collections::BTreeMap;
use std::time::Duration;

use cinch_ir::{FileId, Kind, KindSet, Place};

use crate::{Checks, Cycle, Lessons, Location, Obstacle, Stop, Violation};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verdict {
    Safe,
    Unsafe,
    Unknown,
}

/// What the verdict takes for granted.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Assumption {
    AllocationSucceeds,
    SetUpSucceeds,
    AddressesNotReused,
    NoOtherUndefinedBehaviour,
    /// A function with no body returns anything, and perhaps writes through its pointer arguments.
    External {
        function: String,
        may_write: bool,
    },
    /// A variable that no file defines starts with any value.
    UndefinedVariable(String),
    /// Something about the environment or the entry's parameters, in words.
    Environment(String),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Warning {
    /// Something that the translation could not check.
    Translation {
        place: Option<Place>,
        message: String,
    },
    NoBody {
        function: String,
    },
    /// An engine has panicked, or else the slicer, and the run has done without it.
    Failure {
        method: Option<Method>,
        message: String,
    },
    EveryPathExcluded,
    EveryPathAborts,
    NoAssertionReached,
    /// Executions were dropped at undefined behaviour that the property's rules exclude.
    Undefined {
        kind: Kind,
        location: Location,
    },
}

/// An engine, by the name that `--engine` and reports have for it. The constants are those that other code singles out.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Method(&'static str);

impl Method {
    pub const SYMEX: Self = Self::named("symex");
    pub const FUZZ: Self = Self::named("fuzz");
    pub const BMC: Self = Self::named("bmc");
    pub const SCHEDULES: Self = Self::named("schedules");
    pub const ABSINT: Self = Self::named("absint");
    pub const INDUCTION: Self = Self::named("induction");
    pub const SHAPES: Self = Self::named("shapes");

    pub const fn named(name: &'static str) -> Self {
        Self(name)
    }

    pub fn name(self) -> &'static str {
        self.0
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Statistics {
    /// What the engines have done in whole time slices, as `--max-work` counts it.
    pub work: u64,
    pub paths_finished: u64,
    pub paths_pending: u64,
    pub ir_instructions: u64,
    pub solver_queries: u64,
    pub sat_calls: u64,
    pub sat_time: Duration,
    pub translation_time: Duration,
    pub search_time: Duration,
    pub fuzzer_runs: u64,
    pub fuzzer_edges: u64,
    /// Of the user's code that the slice has kept, if there is one.
    pub fuzzer_lines: u64,
    /// The canonical states that the search has stored.
    pub states: u64,
    /// The random schedules that were run.
    pub schedules: u64,
    /// The search was one of schedules, which counts states rather than paths.
    pub has_threads: bool,
    pub slice: SliceStatistics,
    /// The model checker's passes, the merges of its latest, and the most iterations that it follows of any loop.
    pub passes: u64,
    pub merges: u64,
    pub deepest_bound: u64,
    /// Costly operations that the solver left out at first, and then had to fill in.
    pub refinements: u64,
    /// The part of the translation that was spent waiting for clang.
    pub clang_time: Duration,
    /// How long each engine has held a core.
    pub method_times: BTreeMap<Method, Duration>,
    /// What found the proof or the first violation.
    pub decided_by: Option<Method>,
}

impl Statistics {
    pub fn time_of(&self, method: Method) -> Duration {
        self.method_times.get(&method).copied().unwrap_or_default()
    }

    /// Adds a later search of the same entry.
    pub fn add_round(&mut self, later: &Self) {
        (self.paths_pending, self.merges, self.deepest_bound) = (0, 0, 0);
        self.add_counts(later);
        for (&method, &time) in &later.method_times {
            *self.method_times.entry(method).or_default() += time;
        }
    }

    /// Adds what another worker of the run has counted.
    pub fn add_counts(&mut self, other: &Self) {
        self.work += other.work;
        self.paths_finished += other.paths_finished;
        self.paths_pending += other.paths_pending;
        self.ir_instructions += other.ir_instructions;
        self.solver_queries += other.solver_queries;
        self.sat_calls += other.sat_calls;
        self.sat_time += other.sat_time;
        self.fuzzer_runs += other.fuzzer_runs;
        self.fuzzer_edges = self.fuzzer_edges.max(other.fuzzer_edges);
        self.fuzzer_lines = self.fuzzer_lines.max(other.fuzzer_lines);
        self.states += other.states;
        self.schedules += other.schedules;
        self.has_threads |= other.has_threads;
        self.passes += other.passes;
        self.merges += other.merges;
        self.deepest_bound += other.deepest_bound;
        self.refinements += other.refinements;
    }
}

/// The sizes count the IR instructions of the functions that the entry reaches.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct SliceStatistics {
    pub time: Duration,
    pub whole_size: u64,
    pub discharged_checks: u64,
    pub slice_size: u64,
}

/// Why the whole program was searched and not a slice.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SliceRefusal {
    Threads,
    TooCostly,
    BareAddress,
    NotConfirmed,
}

#[derive(Clone, Debug)]
pub struct Findings {
    pub verdict: Verdict,
    pub checked: KindSet,
    pub violations: Vec<Violation>,
    /// Those that the user has said are known.
    pub suppressed: Vec<Violation>,
    pub coverage: Coverage,
    /// What the analyses have proved before the search, if they cover every run from the initial state.
    pub discharged: Option<Checks>,
    /// What the engines have proved in this round. For the report, it becomes all that is proved of the entry.
    pub checks: Option<Checks>,
    /// With `unknown`: no execution whose strings and buffers are each at most this long has a violation.
    pub covered_bytes: Option<u64>,
    pub stops: Vec<Stop>,
    /// What a proof says of each cycle that it did not follow to its end.
    pub cycles: Vec<Cycle>,
    /// How far the attempts at such a proof came, if the verdict is unknown.
    pub obstacle: Option<Obstacle>,
    pub assumptions: Vec<Assumption>,
    pub warnings: Vec<Warning>,
    pub lessons: Lessons,
    pub slice_refusal: Option<SliceRefusal>,
    pub statistics: Statistics,
}

/// For each line of the user's that the search could have run, whether it did.
#[derive(Clone, Debug, Default)]
pub struct Coverage {
    pub lines: BTreeMap<(FileId, u32), bool>,
    /// A branch was reached, and not taken each way.
    pub has_open_branch: bool,
}

impl Coverage {
    pub fn add(&mut self, place: Place, was_run: bool) {
        *self.lines.entry((place.file, place.line)).or_default() |= was_run;
    }
}
