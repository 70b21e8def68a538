//! An allocation whose size may not be a whole number of elements.

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SizeProblem {
    pub size_bytes: u64,
}
