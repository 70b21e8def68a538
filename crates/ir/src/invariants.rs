//! What an analysis knows of a function's integers, in every execution up to its first failure.

use std::collections::BTreeMap;

use crate::{BlockId, LocalId, Signedness, ValueId};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Holder {
    /// One in a register.
    Local(LocalId),
    Parameter(ValueId),
}

/// The number that a holder's bits stand for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Variable {
    pub holder: Holder,
    pub width_bits: u32,
    pub signedness: Signedness,
}

/// The sum of the terms and the constant is zero, or else not negative. Nothing in it wraps.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Relation {
    pub terms: Vec<(Variable, i64)>,
    pub constant: i128,
    pub is_equation: bool,
}

#[derive(Clone, Debug, Default)]
pub struct Invariants {
    /// At the start of the first block, and of the heads of loops.
    pub relations: BTreeMap<BlockId, Vec<Relation>>,
    /// The value has the bits of a number between these two.
    pub ranges: BTreeMap<ValueId, (i128, i128)>,
}
