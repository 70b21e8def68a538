//! Where a value of one function comes from.

use std::collections::{BTreeMap, BTreeSet};

use cinch_ir::{GlobalId, LocalId};

const MOST_CONSTANTS: usize = 32;

/// A set of objects, in the terms of one call.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Region {
    /// What the parameter at this position points to.
    Parameter(usize),
    /// What the pointers in that lead to, when the call starts.
    Beyond(usize),
    Global(GlobalId),
    BeyondGlobals,
    /// The blocks that the call allocates.
    Fresh,
    Local(LocalId),
    /// Constants, code, and the C library's own objects.
    Fixed,
    Unknown,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Offset {
    At(i64),
    Varying,
    /// The pointer has been through a struct, which mixes it with its neighbours. What happens to it is no evidence.
    Vague,
}

pub type Targets = BTreeMap<Region, Offset>;

/// The masks have a bit for each parameter.
#[derive(Clone, Default, PartialEq)]
pub struct Value {
    pub targets: Targets,
    /// It is computed from these, or from the numbers that they point to.
    pub numbers: u64,
    /// It is a counter that is compared with these.
    pub bounds: u64,
    /// It is a byte that was read through these.
    pub bytes: u64,
    pub constants: BTreeSet<i64>,
}

impl Region {
    pub fn global(self) -> Option<GlobalId> {
        if let Self::Global(id) = self { Some(id) } else { None }
    }

    /// The parameter that leads there.
    pub fn parameter(self) -> Option<usize> {
        if let Self::Parameter(position) | Self::Beyond(position) = self { Some(position) } else { None }
    }
}

impl Offset {
    pub fn plus(self, other: Self) -> Self {
        match (self, other) {
            (Self::Vague, _) | (_, Self::Vague) => Self::Vague,
            (Self::At(first), Self::At(second)) => Self::At(first.wrapping_add(second)),
            _ => Self::Varying,
        }
    }
}

pub fn bit(position: usize) -> u64 {
    1u64.checked_shl(position as u32).unwrap_or(0)
}

pub fn positions(mask: u64) -> impl Iterator<Item = usize> {
    (0..64).filter(move |&position| mask & bit(position) != 0)
}

/// Tells whether anything is new.
pub fn include(targets: &mut Targets, more: impl IntoIterator<Item = (Region, Offset)>) -> bool {
    let mut has_changed = false;
    for (region, offset) in more {
        let known = targets.get(&region).copied();
        let joined = match (known.unwrap_or(offset), offset) {
            (first, second) if first == second => first,
            (Offset::Vague, other) | (other, Offset::Vague) => other,
            _ => Offset::Varying,
        };
        has_changed |= targets.insert(region, joined) != Some(joined);
    }
    has_changed
}

impl Value {
    pub fn pointing(region: Region, offset: Offset) -> Self {
        Self { targets: [(region, offset)].into(), ..Self::default() }
    }

    /// Tells whether anything is new.
    pub fn include(&mut self, other: &Self) -> bool {
        let before = (self.numbers, self.bounds, self.bytes, self.constants.len());
        self.numbers |= other.numbers;
        self.bounds |= other.bounds;
        self.bytes |= other.bytes;
        self.constants
            .extend(other.constants.iter().take(MOST_CONSTANTS.saturating_sub(self.constants.len())));
        include(&mut self.targets, other.targets.clone())
            | (before != (self.numbers, self.bounds, self.bytes, self.constants.len()))
    }

    pub fn moved(&self, distance: Offset) -> Self {
        let targets = self.targets.iter().map(|(&region, offset)| (region, offset.plus(distance))).collect();
        Self { targets, numbers: self.numbers, ..Self::default() }
    }

    /// The parameters that it plainly points into.
    pub fn parameters(&self) -> impl Iterator<Item = (usize, Offset)> {
        self.targets.iter().filter_map(|target| match target {
            (&Region::Parameter(position), &offset) if offset != Offset::Vague => Some((position, offset)),
            _ => None,
        })
    }
}
