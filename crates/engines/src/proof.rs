//! What a proof shows, what it takes for granted, and why it can be believed.

use cinch_ir::{FunctionId, Kind, KindSet};
use cinch_proof::Checked;
use cinch_semantics::has_assertions;
use cinch_values::Observations;
use cinch_verdict::{Checks, Cycle, Warning};

use crate::Task;
use crate::tally::{Assumptions, Exhausted, Reached};

/// No execution from the start violates the goal, if the assumptions hold. There is none without evidence that only a
/// finished search or a checker makes.
///
/// ```
/// fn prove(task: &cinch_engines::Task, paths: cinch_engines::Exhausted) -> cinch_engines::Proof {
///     cinch_engines::Proof::exhaustive(task, paths)
/// }
/// ```
///
/// ```compile_fail
/// fn prove(task: &cinch_engines::Task, paths: cinch_engines::Tally) -> cinch_engines::Proof {
///     cinch_engines::Proof::exhaustive(task, paths)
/// }
/// ```
pub struct Proof {
    goal: Goal,
    assumptions: Assumptions,
    evidence: Evidence,
}

struct Goal {
    start: FunctionId,
    /// No execution has a violation of these kinds.
    kinds: KindSet,
    /// Then to reach no assertion says less than the reader thinks.
    is_about_assertions: bool,
}

enum Evidence {
    /// Every path was followed to its end.
    Exhaustive(Exhausted),
    /// Every path was followed to its end or to a loop's head, from the start and from a closed set of heaps.
    Closed { paths: Exhausted, checked: Checked, cycles: Vec<Cycle> },
    /// The checker has confirmed an invariant for each cycle.
    Inductive { checked: Checked, cycles: Vec<Cycle>, reached: Reached },
    /// Abstract interpretation has reached a fixpoint at which no check is open, but for those that the checker has
    /// confirmed of single functions.
    Fixpoint { reached: Reached, cycles: Vec<Cycle>, passes_unknown_memory: bool },
}

/// The checks that abstract interpretation has proved, which another proof may assume if it takes over the observations.
#[derive(Clone)]
pub(crate) struct Lemmas {
    pub checks: Checks,
    pub observations: Observations,
}

impl Proof {
    pub fn exhaustive(task: &Task, paths: Exhausted) -> Self {
        Self::new(task, paths.assumptions().clone(), Evidence::Exhaustive(paths))
    }

    pub(crate) fn closed(task: &Task, paths: Exhausted, checked: Checked, cycles: Vec<Cycle>) -> Self {
        Self::new(task, paths.assumptions().clone(), Evidence::Closed { paths, checked, cycles })
    }

    pub(crate) fn inductive(
        task: &Task,
        assumptions: Assumptions,
        checked: Checked,
        cycles: Vec<Cycle>,
        reached: Reached,
    ) -> Self {
        Self::new(task, assumptions, Evidence::Inductive { checked, cycles, reached })
    }

    pub(crate) fn by_fixpoint(
        task: &Task,
        assumptions: Assumptions,
        cycles: Vec<Cycle>,
        reached: Reached,
    ) -> Self {
        Self::new(
            task,
            assumptions,
            Evidence::Fixpoint {
                reached,
                cycles,
                passes_unknown_memory: task.semantics.excludes(Kind::InvalidDeref),
            },
        )
    }

    fn new(
        Task { module, start, semantics, .. }: &Task,
        assumptions: Assumptions,
        evidence: Evidence,
    ) -> Self {
        let shows_termination = match &evidence {
            Evidence::Exhaustive(_) => true,
            Evidence::Fixpoint { .. } => false,
            Evidence::Closed { checked, .. } | Evidence::Inductive { checked, .. } => {
                checked.shows_termination()
            }
        };
        let checked = semantics.checked;
        let goal = Goal {
            start: *start,
            kinds: if shows_termination { checked } else { checked.without(Kind::Nontermination) },
            is_about_assertions: checked.iter().eq([Kind::Assertion]) || has_assertions(module, semantics),
        };
        Self { goal, assumptions, evidence }
    }

    /// Whether its goal includes these kinds, from the task's start.
    pub(crate) fn covers(&self, kinds: KindSet, task: Option<&Task>) -> bool {
        kinds.iter().all(|kind| self.goal.kinds.contains(kind))
            && task.is_none_or(|task| task.start == self.goal.start)
    }

    /// Whether it covers the executions that a search drops at an arbitrary address or at inline assembly.
    pub(crate) fn passes_unknown_memory(&self) -> bool {
        matches!(self.evidence, Evidence::Fixpoint { passes_unknown_memory: true, .. })
    }

    pub(crate) fn assumptions(&self) -> &Assumptions {
        &self.assumptions
    }

    /// What it says of each cycle that it did not follow to its end.
    pub(crate) fn cycles(&self) -> &[Cycle] {
        match &self.evidence {
            Evidence::Exhaustive(_) => &[],
            Evidence::Closed { cycles, .. }
            | Evidence::Inductive { cycles, .. }
            | Evidence::Fixpoint { cycles, .. } => cycles,
        }
    }

    /// Why it may say less than its reader thinks.
    pub(crate) fn vacuity(&self) -> Option<Warning> {
        let Reached { end, abort, assertion } = match &self.evidence {
            Evidence::Exhaustive(paths) | Evidence::Closed { paths, .. } => paths.reached(),
            Evidence::Inductive { reached, .. } | Evidence::Fixpoint { reached, .. } => *reached,
        };
        match (end, abort) {
            (false, false) => Some(Warning::EveryPathExcluded),
            (false, true) => Some(Warning::EveryPathAborts),
            (true, _) => (self.goal.is_about_assertions && !assertion).then_some(Warning::NoAssertionReached),
        }
    }
}
