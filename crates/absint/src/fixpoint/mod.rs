//! Sets of states that stand for all that comes to one place: at a merge, at the head of a loop, or in a call.

pub mod invariant;
pub mod partitions;
pub mod summary;
