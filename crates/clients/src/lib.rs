//! The programs that call a library as its header allows.
//!
//! [`Api`] is what cinch makes of each function: which values the library makes, and what the other parameters are.
//! From that come two kinds of client, as C. A *general* one makes at least every legal call, so a proof of it is one
//! for every caller. A *cautious* one makes only calls that are surely legal, so its faults are the library's. Nothing
//! here compiles or runs them.

mod blame;
mod effects;
mod inference;
mod model;
mod program;
mod rules;
mod scenario;
mod write;

pub use blame::{Blame, Fault, Probe, blame};
pub use model::{Api, Function, Group};
pub use program::{Goal, Program};
pub use rules::{Condition, Correction, Invalid, Precondition, Rules};
pub use scenario::Scenario;
pub use write::{CHECKED_PREFIX, KNOBS};
