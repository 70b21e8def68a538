//! The methods that search a program for violations or prove that it has none.
//!
//! Each implements `engine::Engine` and is listed in `registry`. The portfolio starts them, and [`Tuning`] says how they
//! share the cores. An engine adds what it finds to the [`Results`] as it goes. They take a violation only from a replay,
//! and give `safe` only for a [`Proof`].

mod absint;
mod accounting;
mod bmc;
mod candidate;
mod control;
mod cores;
mod cover;
mod engine;
mod exhibit;
mod fuzz;
mod induction;
mod panics;
mod portfolio;
mod pressure;
mod proof;
mod recovery;
mod registry;
mod repetition;
mod replay;
mod results;
mod schedules;
mod shapes;
mod shrink;
mod subject;
mod symex;
mod tally;
mod task;
mod tuning;
mod unroll;

use std::sync::{Mutex, MutexGuard, PoisonError};

pub use cover::cover;
pub use engine::Engines;
pub use exhibit::{exhibit, stimuli};
pub use fuzz::FileParameter;
pub use panics::{contain, silence_contained_panics};
pub use portfolio::search;
pub use pressure::{Supply, deep_thread, mappable_bytes, resident_bytes};
pub use proof::Proof;
pub use recovery::{Sought, recover};
pub use registry::{all_methods, is_prover, selectable_methods};
pub use repetition::{Repetition, RepetitionError};
pub use results::Results;
pub use tally::{Exhausted, Tally};
pub use task::{Suppression, Task};
pub use tuning::Tuning;

/// The most work that a run does without a look at whether it is cancelled.
const POLL_WORK: u64 = 1 << 16;

/// A panic costs only its engine, so it poisons no lock.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
