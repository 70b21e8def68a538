//! How an instruction or a whole analysis can end early.

use cinch_polyhedra::Empty;

use crate::state::State;

/// Why an analysis has no findings.
#[derive(Debug)]
pub enum Abandoned {
    Interrupted,
    /// It has lost track of a pointer, or has found no fixpoint.
    Lost,
    /// It has taken more than its level may, or is about to.
    Slow,
}

/// Why an instruction has not just changed its state.
pub(crate) enum Halt<'s> {
    /// No execution goes on.
    Empty,
    /// These are the cases of the state, and the instruction runs again in each.
    Fork(Vec<State<'s>>),
    /// These are the states after the instruction.
    Done(Vec<State<'s>>),
    Abandoned(Abandoned),
}

pub(crate) type Step<'s, T = ()> = Result<T, Halt<'s>>;

impl From<Empty> for Halt<'_> {
    fn from(_: Empty) -> Self {
        Self::Empty
    }
}

impl From<Abandoned> for Halt<'_> {
    fn from(abandoned: Abandoned) -> Self {
        Self::Abandoned(abandoned)
    }
}
