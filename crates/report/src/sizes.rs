//! The words for an allocation of a wrong size.

use cinch_verdict::SizeProblem;

use crate::faults::{Description, bytes, plain};

pub fn describe(problem: &SizeProblem) -> Description {
    plain(131, "allocated here", format!("{} is not a whole number of elements", bytes(problem.size_bytes)))
}
