//! Walks over terms with no recursion, in time proportional to what they visit.

use crate::node::{Node, TermId};

/// A table over terms that is emptied in constant time.
pub(crate) struct Scratch<T> {
    /// For each term, where in `entries` it would be.
    places: Vec<u32>,
    entries: Vec<(TermId, T)>,
}

impl<T> Default for Scratch<T> {
    fn default() -> Self {
        Self { places: Vec::new(), entries: Vec::new() }
    }
}

impl<T> Scratch<T> {
    pub fn clear(&mut self) {
        self.entries.clear();
    }

    pub fn len(&self) -> usize {
        self.entries.len()
    }

    #[inline]
    pub fn get(&self, term: TermId) -> Option<&T> {
        let (owner, value) = self.entries.get(*self.places.get(term.index())? as usize)?;
        (*owner == term).then_some(value)
    }

    /// The entry of a term that is known to have one.
    #[inline]
    pub fn at(&self, term: TermId) -> &T {
        self.get(term).expect("operands are visited before their users")
    }

    #[inline]
    pub fn insert(&mut self, term: TermId, value: T) {
        if self.places.len() <= term.index() {
            self.places.resize(term.index() + 1, 0);
        }
        self.places[term.index()] = self.entries.len() as u32;
        self.entries.push((term, value));
    }

    /// Computes an entry for each term under `root` that has none, operands first.
    pub fn fill(&mut self, nodes: &[Node], root: TermId, mut compute: impl FnMut(&Self, TermId) -> T) {
        let mut pending = smallvec::SmallVec::<[TermId; 32]>::from_slice(&[root]);
        while let Some(&term) = pending.last() {
            if self.get(term).is_none() {
                let waiting = pending.len();
                let operands = nodes[term.index()].kind.operands();
                pending.extend(operands.into_iter().rev().filter(|&operand| self.get(operand).is_none()));
                if pending.len() > waiting {
                    continue;
                }
                let value = compute(self, term);
                self.insert(term, value);
            }
            pending.pop();
        }
    }
}
