//! Transformations from IR to IR that prepare a linked program for the engines.

mod alignment;
mod atomic;
mod booleans;
mod checks;
pub mod contracts;
mod earlier_calls;
mod emit;
mod failures;
mod harness;
mod integers;
mod jumps;
mod prepare;
mod primitives;
mod promote;
mod prototypes;
mod stack;
mod start;
mod volatile;
mod weak;

pub use earlier_calls::{DRIVER, Driver, Neighbourhood, Survey, havoc_before};
pub use failures::declare_failure_hooks;
pub use integers::{INTEGER_KINDS, IntegerProgram};
pub use prepare::{prepare, simplify};
pub use start::{EntryRole, add_start};
pub use volatile::refresh_before_reads;
