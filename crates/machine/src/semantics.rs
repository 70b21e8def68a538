//! The options that change what a program means.

use cinch_ir::{Kind, KindSet};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Semantics {
    pub checked: KindSet,
    pub rules: Rules,
    pub memory_model: MemoryModel,
    pub malloc_may_fail: bool,
    /// In allocation arithmetic, `sizeof` is a positive unknown.
    pub portable_sizes: bool,
    /// A cap on the iterations of each loop and on the depth of each recursion.
    pub unwind: Option<u32>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Rules {
    Standard,
    /// SV-COMP's: the program has no undefined behaviour but what is checked, and only a call of
    /// `error_function` is an assertion failure.
    Competition {
        error_function: Option<String>,
    },
}

/// Whether a new object can have the address of one that has ended.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum MemoryModel {
    #[default]
    NoReuse,
    Reuse,
}

impl Semantics {
    #[inline]
    pub fn checks(&self, kind: Kind) -> bool {
        self.checked.contains(kind)
    }

    pub fn is_competition(&self) -> bool {
        matches!(self.rules, Rules::Competition { .. })
    }
}
