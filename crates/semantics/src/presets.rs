//! The defaults of plain C, of each harness dialect, and of SV-COMP.

use std::collections::BTreeSet;

use cinch_ir::{Kind, KindSet};

use crate::options::{AddressReuse, Allocation, Bodyless, Semantics};
use crate::policies::{Assertions, Policies};

pub struct Preset {
    pub policies: Policies,
    pub allocation: Allocation,
    pub bodyless: Bodyless,
    /// The default kinds that the tool does not check.
    pub unchecked: &'static [Kind],
    /// Whether a new object can have the address of one that has ended.
    pub may_reuse_addresses: bool,
}

impl Semantics {
    pub fn new(checked: KindSet, preset: Preset) -> Self {
        Self {
            checked,
            policies: preset.policies,
            address_reuse: AddressReuse::Never,
            allocation: preset.allocation,
            spares_failures: false,
            bodyless: preset.bodyless,
            stubs: Vec::new(),
            requires_bodies: false,
            stack_size_bytes: Self::DEFAULT_STACK_BYTES,
            equalities: BTreeSet::new(),
            broken_guess: None,
            portable_sizes: false,
            unwind: None,
        }
    }
}

impl Policies {
    pub const STANDARD: Self = Self {
        assertions: Assertions::Any,
        excludes_unchecked_faults: false,
        is_self_contained: false,
        has_member_bounds: true,
        forbids_overlap: true,
        conversions_overflow: true,
        masks_shift_amounts: false,
        far_pointers_wrap: true,
        blocks_may_lie_low: false,
        losses_come_first: false,
        entry_pointers_may_alias: true,
        volatile_may_change: true,
        bodyless_noreturn_aborts: false,
        has_ideal_library: false,
        is_sequentially_consistent: false,
        failed_exchanges_only_read: true,
        spinning_is_deadlock: true,
    };
}

impl Preset {
    /// Plain C, or a harness with `cinch.h`.
    pub fn native() -> Self {
        Self {
            policies: Policies::STANDARD,
            allocation: Allocation::FailsOutsideSetUp,
            bodyless: Bodyless::Guarded,
            unchecked: &[],
            may_reuse_addresses: true,
        }
    }

    pub fn libfuzzer() -> Self {
        let policies = Policies { volatile_may_change: false, ..Policies::STANDARD };
        Self { policies, allocation: Allocation::Succeeds, ..Self::native() }
    }

    /// What the other verifiers have in common.
    fn verifier(unchecked: &'static [Kind]) -> Self {
        Self { unchecked, may_reuse_addresses: false, ..Self::libfuzzer() }
    }

    /// A variable that such a harness leaves unwritten is an input.
    pub fn cbmc() -> Self {
        Self { allocation: Allocation::Fails, ..Self::verifier(&SELDOM_CHECKED) }
    }

    pub fn civl() -> Self {
        let mut preset = Self::verifier(&SELDOM_CHECKED[1..]);
        (preset.policies.is_sequentially_consistent, preset.policies.spinning_is_deadlock) = (true, false);
        preset
    }

    pub fn genmc() -> Self {
        Self::verifier(&[Kind::Misaligned, Kind::StackOverflow, Kind::InvalidValue])
    }

    pub fn klee() -> Self {
        Self::verifier(&[Kind::Misaligned, Kind::StackOverflow, Kind::InvalidArgument, Kind::InvalidValue])
    }

    /// Also for SV-COMP's functions without one of its properties.
    pub fn smack() -> Self {
        Self { bodyless: Bodyless::Stub, ..Self::verifier(&SELDOM_CHECKED[1..]) }
    }

    /// The rules under one of the competition's properties.
    pub fn sv_comp(error_function: Option<String>) -> Self {
        let policies = Policies {
            assertions: Assertions::CallsOf(error_function),
            excludes_unchecked_faults: true,
            is_self_contained: true,
            has_member_bounds: false,
            forbids_overlap: false,
            conversions_overflow: false,
            masks_shift_amounts: true,
            far_pointers_wrap: false,
            blocks_may_lie_low: true,
            losses_come_first: true,
            entry_pointers_may_alias: false,
            volatile_may_change: false,
            bodyless_noreturn_aborts: true,
            has_ideal_library: true,
            is_sequentially_consistent: true,
            failed_exchanges_only_read: false,
            spinning_is_deadlock: true,
        };
        Self { policies, allocation: Allocation::Unlimited, bodyless: Bodyless::Pure, ..Self::native() }
    }
}

const SELDOM_CHECKED: [Kind; 6] = [
    Kind::Uninitialized,
    Kind::Abort,
    Kind::Misaligned,
    Kind::StackOverflow,
    Kind::InvalidArgument,
    Kind::InvalidValue,
];
