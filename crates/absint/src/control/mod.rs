//! The order in which states go through blocks, loops and calls, and where they are joined.

mod blocks;
mod calls;
mod invariant;
mod loops;
mod partitions;
mod summaries;

pub(crate) use blocks::Outcome;
pub(crate) use summaries::Summaries;
