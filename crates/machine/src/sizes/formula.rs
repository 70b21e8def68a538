//! A number as a function of the sizes of types.

use smallvec::SmallVec;

/// Wide enough that nothing a program can allocate wraps. Words of this width are signed.
pub const WIDE: u32 = 128;

/// The size of a type, named by the first type of the module that must have the same size.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Unknown(pub cinch_ir::CTypeId);

/// `rest + Σ coefficient × unknown`. What is not linear hides in the words, which may depend on unknowns too.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Formula<W> {
    /// By ascending unknown, and none with a coefficient that is plainly zero.
    pub terms: SmallVec<[(Unknown, W); 2]>,
    pub rest: W,
    /// Otherwise a part stands at its native value, since its own formula was lost.
    pub is_exact: bool,
}
