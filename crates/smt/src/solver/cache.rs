//! What the SAT solver said about earlier queries. Keys are whole queries, so a hit is never a collision.

use rustc_hash::FxHashMap;

use crate::Effort;
use crate::query::{Outcome, Query, Values};

/// About 64 MB of nodes, constraints and values.
const CAPACITY: usize = 1 << 20;

#[derive(Default)]
pub(super) struct Cache {
    outcomes: FxHashMap<Query, (Outcome<Values>, Effort)>,
    size: usize,
}

impl Cache {
    pub fn get(&self, query: &Query, effort: Effort) -> Option<&Outcome<Values>> {
        let (outcome, tried) = self.outcomes.get(query)?;
        (!matches!(outcome, Outcome::GaveUp) || effort <= *tried).then_some(outcome)
    }

    pub fn insert(&mut self, query: Query, outcome: Outcome<Values>, effort: Effort) {
        let size = query.nodes.len() + query.constraints.len();
        if size > CAPACITY / 16 {
            return;
        }
        if self.size + size > CAPACITY {
            *self = Self::default();
        }
        self.size += size;
        self.outcomes.insert(query, (outcome, effort));
    }
}
