//! Everything that a run has to tell, besides its verdict.

use std::time::Duration;

use cinch_ir::{Kind, KindSet, Place};

use crate::{Location, Stop, Violation};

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
    EveryPathExcluded,
    EveryPathAborts,
    NoAssertionReached,
    /// Executions were dropped at undefined behaviour that the property's rules exclude.
    Undefined {
        kind: Kind,
        location: Location,
    },
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Statistics {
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
    /// The canonical states that the search has stored.
    pub states: u64,
    /// The random schedules that were run.
    pub schedules: u64,
    /// The search was one of schedules, which counts states rather than paths.
    pub has_threads: bool,
    pub slice: SliceStatistics,
}

/// The sizes count the IR instructions of the functions that the entry reaches.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct SliceStatistics {
    pub time: Duration,
    pub whole_size: u64,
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
    pub stops: Vec<Stop>,
    pub assumptions: Vec<Assumption>,
    pub warnings: Vec<Warning>,
    pub slice_refusal: Option<SliceRefusal>,
    pub statistics: Statistics,
}
