//! The options that change what a program means.

use std::collections::BTreeSet;

use cinch_ir::{Function, Kind, KindSet};
use cinch_verdict::Equality;

use crate::policies::Policies;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Semantics {
    pub checked: KindSet,
    pub policies: Policies,
    pub address_reuse: AddressReuse,
    pub allocation: Allocation,
    /// Nothing fails that the above allows to. A run is then also one of the same semantics without this.
    pub spares_failures: bool,
    pub bodyless: Bodyless,
    /// The names and patterns of the functions that the user accepts without a body.
    pub stubs: Vec<String>,
    /// A call of any other function with no body is an `assertion`.
    pub requires_bodies: bool,
    pub stack_size_bytes: u64,
    /// What the entry's pointers can be, besides the addresses of separate objects.
    pub equalities: BTreeSet<Equality>,
    /// The guessed precondition that is taken to be false.
    pub broken_guess: Option<String>,
    /// In allocation arithmetic, `sizeof` is a positive unknown.
    pub portable_sizes: bool,
    /// A cap on the iterations of each loop and on the depth of each recursion.
    pub unwind: Option<u32>,
}

/// Which allocations, and starts of threads, can fail.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Allocation {
    /// None, whatever the size.
    Unlimited,
    /// None but a size above `PTRDIFF_MAX`, which the rest refuse too.
    Succeeds,
    /// All but those that a function which uses `cinch.h` asks for.
    FailsOutsideSetUp,
    Fails,
}

/// What a function with no body is taken to do.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Bodyless {
    /// As a stub, if it is given only numbers and plain data. Any other call rules out `safe`.
    Guarded,
    /// It returns anything, and may overwrite what its arguments point to.
    Stub,
    /// It returns anything, and changes nothing.
    Pure,
}

/// Whether a new object can have the address of one that has ended.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum AddressReuse {
    #[default]
    Never,
    Allowed,
}

impl Semantics {
    pub const DEFAULT_STACK_BYTES: u64 = 8 << 20;

    pub fn malloc_may_fail(&self) -> bool {
        matches!(self.allocation, Allocation::FailsOutsideSetUp | Allocation::Fails)
    }

    /// Whether an allocation that this function asks for can fail, whatever its size.
    pub fn may_fail_in(&self, function: &Function) -> bool {
        match self.allocation {
            Allocation::Unlimited | Allocation::Succeeds => false,
            Allocation::FailsOutsideSetUp => !function.is_set_up,
            Allocation::Fails => true,
        }
    }

    pub fn accepts_as_stub(&self, name: &str) -> bool {
        self.stubs
            .iter()
            .any(|stub| stub == name || glob::Pattern::new(stub).is_ok_and(|pattern| pattern.matches(name)))
    }

    #[inline]
    pub fn checks(&self, kind: Kind) -> bool {
        self.checked.contains(kind)
    }

    pub fn checks_any_assertion(&self) -> bool {
        self.checks(Kind::Assertion) && self.policies.counts_any_assertion()
    }

    /// Whether the program is promised to have no fault of this kind.
    pub fn excludes(&self, kind: Kind) -> bool {
        self.policies.excludes_unchecked_faults && !self.checks(kind)
    }

    /// Whether it matters which blocks the variables still lead to.
    pub fn watches_blocks(&self) -> bool {
        self.checks(Kind::MemoryLeak) || self.checks(Kind::UnfreedAtExit)
    }
}
