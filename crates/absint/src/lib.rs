//! Proves checks for inputs of any size, by abstract interpretation of the whole program.
//!
//! A state has the registers and the objects that the running function can reach, with their numbers in one polyhedron.
//! Small functions are inlined, and the others are summarised. `docs/internals/absint.md` explains the method.
//!
//! What guesses is not trusted. A check counts as proved only by the last pass over each loop and each recursion, which
//! starts from the invariant and shows that it covers all that comes back to it.

mod control;
mod fixpoint;
mod halt;
mod interpreter;
mod invariants;
mod ladder;
mod layout;
mod log;
mod precision;
mod relevance;
mod state;
mod survey;
mod tracking;
mod transfer;

pub use halt::Abandoned;
pub use interpreter::Analysis;
pub use ladder::Ladder;
pub use log::Findings;
pub use precision::Precision;
