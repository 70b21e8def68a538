//! The scripts that reached something new, and what they reached.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use cinch_machine::{EDGE_COUNT, Reading, Script, Source};

use super::replacements::Replacement;

/// Only the streams that were read last are mutated one by one.
const MOST_READINGS: usize = 256;
/// An entry that only took an edge more often is charged so many times its work.
const COUNT_PENALTY: u64 = 4;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Discovery {
    Edge,
    /// A known edge, a new number of times.
    Count,
}

pub struct Entry {
    pub script: Script,
    /// The latest first.
    pub readings: Vec<Reading>,
    /// Not tried yet.
    pub replacements: Vec<Replacement>,
    discovery: Discovery,
}

pub struct Corpus {
    entries: Vec<Entry>,
    /// The work that the mutants of each entry have had. A new entry gets all until it catches up.
    by_work: BinaryHeap<Reverse<(u64, usize)>>,
    /// For each edge, a bit for each class of count that was seen.
    seen: Vec<u8>,
    edge_count: u64,
}

fn class_of(hits: u8) -> u8 {
    match hits {
        0..=2 => hits,
        3 => 4,
        4..=7 => 8,
        8..=15 => 16,
        16..=63 => 32,
        64..=254 => 64,
        255 => 128,
    }
}

impl Corpus {
    pub fn new() -> Self {
        Self { entries: Vec::new(), by_work: BinaryHeap::new(), seen: vec![0; EDGE_COUNT], edge_count: 0 }
    }

    pub fn edge_count(&self) -> u64 {
        self.edge_count
    }

    pub fn has_covered(&self, edge: usize) -> bool {
        self.seen[edge] != 0
    }

    /// Notes a run's edges, and tells what is new among them.
    pub fn cover(&mut self, edges: impl Iterator<Item = (usize, u8)>) -> Option<Discovery> {
        let (known, mut is_new) = (self.edge_count, self.entries.is_empty());
        for (edge, hits) in edges {
            self.edge_count += u64::from(self.seen[edge] == 0);
            is_new |= self.seen[edge] & class_of(hits) == 0;
            self.seen[edge] |= class_of(hits);
        }
        is_new.then_some(if self.edge_count > known { Discovery::Edge } else { Discovery::Count })
    }

    pub fn add(&mut self, source: &Source, discovery: Discovery) -> usize {
        let mut readings: Vec<Reading> = source.readings().copied().collect();
        readings.sort_unstable_by_key(|reading| Reverse(reading.recency));
        readings.truncate(MOST_READINGS);
        self.by_work.push(Reverse((0, self.entries.len())));
        self.entries.push(Entry {
            script: source.script.clone(),
            readings,
            replacements: Vec::new(),
            discovery,
        });
        self.entries.len() - 1
    }

    pub fn entry_mut(&mut self, entry: usize) -> &mut Entry {
        &mut self.entries[entry]
    }

    pub fn least_served(&self) -> Option<usize> {
        self.by_work.peek().map(|least| least.0.1)
    }

    /// No entry may have been added since [`Self::least_served`] gave this one.
    pub fn charge(&mut self, entry: usize, work: u64) {
        let mut least = self.by_work.peek_mut().expect("the entry is in the corpus");
        debug_assert_eq!(least.0.1, entry);
        least.0.0 +=
            if self.entries[entry].discovery == Discovery::Count { COUNT_PENALTY * work } else { work };
    }
}
