//! The state of one path: its frames, threads, objects and environment.
//!
//! Each part says beside its fields how it is encoded, compared, joined and searched for roots. See
//! [`cinch_memory::Purpose`] for the comparisons.

mod environment;
mod frame;
mod schedule;
mod stack;
mod state;
mod thread;
mod threads;
mod transition;

pub use environment::Application;
pub use frame::{Frame, FrameOutline, JumpTarget, Point, Retention};
pub use schedule::{Claim, Schedule, Switch};
pub use stack::Stack;
pub use state::{CHECKPOINT_COUNT, CYCLE_KEY, Checkpoint, State};
pub use thread::{Hold, Lineage, LockMode, MOST_DISTINCT_CHILDREN, Obstacle, SPELLED_IDS, Thread, ThreadId};
pub use threads::{PendingAccess, Threads};
pub use transition::{Activity, ConflictSet, Transition};
