//! A step of a run, with the state after it.

use cinch_ir::Kind;

use crate::Location;

#[derive(Clone, Debug)]
pub struct ShownStep {
    /// Counts from 1.
    pub number: u64,
    /// Absent until a thread has been started.
    pub thread: Option<u32>,
    pub location: Location,
    pub outcome: Outcome,
    /// Both in the terms of C, a line each.
    pub changes: Vec<String>,
    pub state: Vec<String>,
}

/// What becomes of the path.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outcome {
    GoesOn,
    Forks,
    /// The thread cannot go on for now.
    Waits,
    Violates(Kind),
    /// The machine cannot follow it.
    Stops,
    Exits,
    /// It has come back to an earlier state.
    Repeats,
    IsExcluded,
}
