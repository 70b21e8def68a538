//! What a run can find, as plain data. The machine and the engines produce it, and `report` words it.

mod checks;
mod fault;
mod findings;
mod lessons;
mod object;
mod proof;
mod shown;
mod sizes;
mod stimulus;
mod stop;
mod threads;
mod violation;

pub use checks::Checks;
pub use fault::{Access, AccessProblem, Arithmetic, Fault, FreeProblem, UnwrittenUse, VarargProblem};
pub use findings::{
    Assumption, Coverage, Findings, Method, SliceRefusal, SliceStatistics, Statistics, Verdict, Warning,
};
pub use lessons::{Base, Equality, Lessons};
pub use object::{Location, ObjectClass, ObjectInfo};
pub use proof::{Blocker, Cycle, CycleKind, Obstacle};
pub use shown::{Outcome, ShownStep};
pub use sizes::*;
pub use stimulus::{Exhibit, Referent, Stimulus};
pub use stop::{Circumstance, Stop, StopReason};
pub use threads::{Action, Awaited, Part, Race, RacingAccess, Wait};
pub use violation::{
    Event, Execution, Identity, Input, InputSource, TimeSlice, TraceStep, Violation, is_users, thread_label,
};
