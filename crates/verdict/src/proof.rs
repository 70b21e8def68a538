//! What a proof rests on, and what stood in the way of one.

use cinch_ir::Kind;

use crate::{Location, StopReason};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CycleKind {
    Loop,
    /// Each call of a recursive function.
    Call,
    /// Each return from one.
    Return,
}

/// What holds whenever an execution comes to a place. The formulas are in the manner of C.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Cycle {
    pub kind: CycleKind,
    pub location: Location,
    pub invariants: Vec<String>,
    /// Measures in lexicographic order, if termination is checked.
    pub ranking: Vec<String>,
    /// In a proof by shapes, how many the heap can have there.
    pub shapes: usize,
    /// Those invariants that C can state there, if they hold each time: not only after an iteration, or under some callers.
    pub assertions: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Blocker {
    Check(Kind, Location),
    Stop(StopReason, Location),
    Ranking,
    Time,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Obstacle {
    pub blocker: Blocker,
    /// The one that needs a better invariant or a ranking.
    pub cycle: Option<(CycleKind, Location)>,
    /// How far the attempt came, if it counts that.
    pub passed_checks: Option<usize>,
}
