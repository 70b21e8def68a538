//! An allocation whose size may not be a whole number of elements.

use crate::Location;

/// All sizes are those on the platform where the allocation is wrong.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SizeProblem {
    pub size_bytes: i128,
    pub element: SizedType,
    /// The element of the flexible member, if the element is a struct that has one.
    pub flexible: Option<SizedType>,
    /// The name and the value of each size that matters. Empty unless sizes are portable.
    pub platform: Vec<(String, u64)>,
    /// The call that gives the block its type, which may be of a wrapper.
    pub site: Location,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SizedType {
    /// As C text.
    pub name: String,
    pub size_bytes: u128,
}
