//! Deterministic limits on the work of one query. A unit of work is roughly 10 ns.

use std::sync::atomic::{AtomicBool, Ordering};

/// How hard to try. Level 0 is worth about 50 ms, and each level four times the one before.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Effort(pub u32);

const LEAST_WORK: u64 = 5_000_000;

pub(crate) struct Budget<'a> {
    pub spent: u64,
    limit: u64,
    interrupt: &'a AtomicBool,
}

impl<'a> Budget<'a> {
    pub fn new(effort: Effort, interrupt: &'a AtomicBool) -> Self {
        Self { spent: 0, limit: LEAST_WORK.saturating_mul(4u64.saturating_pow(effort.0)), interrupt }
    }

    pub fn spend(&mut self, work: u64) {
        self.spent += work;
    }

    pub fn is_interrupted(&self) -> bool {
        self.interrupt.load(Ordering::Relaxed)
    }

    pub fn is_exhausted(&self) -> bool {
        self.spent > self.limit || self.is_interrupted()
    }

    /// Whether one part in `parts` has been spent.
    pub fn has_spent_share(&self, parts: u64) -> bool {
        self.spent > self.limit / parts || self.is_interrupted()
    }
}
