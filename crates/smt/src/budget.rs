//! Deterministic limits on the work of one query. A unit of work is roughly 10 ns.

use std::rc::Rc;
use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};

use crate::SolverOptions;

/// How hard to try. Level 0 is worth about 50 ms, and each level four times the one before.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Effort(pub u32);

const LEAST_WORK: u64 = 5_000_000;
/// The work between two calls of a [`Pace`].
const PACING_WORK: u64 = 200_000;

impl Effort {
    pub fn work(self) -> u64 {
        LEAST_WORK.saturating_mul(4u64.saturating_pow(self.0))
    }
}

/// Is told now and then how much work a long query has taken so far. It may block, to let others have the core.
pub type Pace = Rc<dyn Fn(u64)>;

pub(crate) struct Budget<'a> {
    pub spent: u64,
    limit: u64,
    paced_at: u64,
    /// How long the pace has held the query up.
    pub paused: Duration,
    options: &'a SolverOptions,
}

impl<'a> Budget<'a> {
    pub fn new(limit: u64, options: &'a SolverOptions) -> Self {
        Self { spent: 0, limit, paced_at: 0, paused: Duration::ZERO, options }
    }

    pub fn spend(&mut self, work: u64) {
        self.spent += work;
        if self.spent > self.paced_at + PACING_WORK {
            self.paced_at = self.spent;
            let began = Instant::now();
            self.options.pace.iter().for_each(|pace| pace(self.spent));
            self.paused += began.elapsed();
        }
    }

    pub fn limited_to<T>(&mut self, work: u64, task: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.limit, self.spent.saturating_add(work));
        let result = task(self);
        self.limit = outer;
        result
    }

    pub fn is_interrupted(&self) -> bool {
        self.options.interrupt.load(Ordering::Relaxed)
    }

    pub fn is_exhausted(&self) -> bool {
        self.spent > self.limit || self.is_interrupted()
    }

    /// Whether one part in `parts` has been spent.
    pub fn has_spent_share(&self, parts: u64) -> bool {
        self.spent > self.limit / parts || self.is_interrupted()
    }
}
