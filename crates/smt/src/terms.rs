//! The pool of hash-consed terms. The constructors that rewrite are in [`crate::rewrite`].

use std::hash::BuildHasher;
use std::sync::Arc;

use hashbrown::HashTable;
use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::eval::mask;
use crate::facts::{Facts, KnownBits};
use crate::node::{Kind, Node, Symbol, TermId};
use crate::quantifiers::Quantifier;
use crate::rule::Rule;

/// Equal ids mean equal terms. Operands must have the widths that their operator needs.
#[derive(Default)]
pub struct Terms {
    nodes: Vec<Node>,
    /// What holds of each term on every path.
    facts: Vec<Facts>,
    /// Each term with its short hash, so that growing the table does not visit the nodes.
    table: HashTable<(TermId, u32)>,
    firings: [u64; Rule::ALL.len()],
    /// By the variable that stands for each.
    pub(crate) quantifiers: FxHashMap<TermId, Arc<Quantifier>>,
}

impl Terms {
    pub fn new() -> Self {
        Self::default()
    }

    pub fn len(&self) -> usize {
        self.nodes.len()
    }

    pub fn is_empty(&self) -> bool {
        self.nodes.is_empty()
    }

    /// Bits of `value` above the width are dropped.
    pub fn constant(&mut self, width: u32, value: u128) -> TermId {
        self.intern(Kind::Constant(value & mask(width)), width)
    }

    pub fn variable(&mut self, symbol: Symbol, width: u32) -> TermId {
        self.intern(Kind::Variable(symbol), width)
    }

    /// The array's byte at an unsigned index of any width.
    pub fn select(&mut self, array: Symbol, index: TermId) -> TermId {
        // One term for each byte, whatever the index's width: independence relies on it.
        let index = self.as_constant(index).map_or(index, |index| self.constant(128, index));
        self.intern(Kind::Select(array, index), 8)
    }

    #[inline]
    pub fn width(&self, term: TermId) -> u32 {
        self.nodes[term.index()].width
    }

    #[inline]
    pub fn as_constant(&self, term: TermId) -> Option<u128> {
        match self.kind(term) {
            Kind::Constant(value) => Some(value),
            _ => None,
        }
    }

    pub fn known_bits(&self, term: TermId) -> KnownBits {
        self.facts(term).bits
    }

    /// How often a rule has been applied.
    pub fn firings(&self, rule: Rule) -> u64 {
        self.firings[rule as usize]
    }

    pub(crate) fn fire(&mut self, rule: Rule) {
        self.firings[rule as usize] += 1;
    }

    pub(crate) fn nodes(&self) -> &[Node] {
        &self.nodes
    }

    #[inline]
    pub fn kind(&self, term: TermId) -> Kind {
        self.nodes[term.index()].kind
    }

    #[inline]
    pub(crate) fn facts(&self, term: TermId) -> &Facts {
        &self.facts[term.index()]
    }

    /// The node's term, if it was ever built.
    pub(crate) fn find(&self, node: Node) -> Option<TermId> {
        let hash = short_hash(node);
        let matches = |entry: &(TermId, u32)| entry.1 == hash && self.nodes[entry.0.index()] == node;
        self.table.find(spread(hash), matches).map(|entry| entry.0)
    }

    /// The node as it stands, or a constant if it can have only one value.
    pub(crate) fn intern(&mut self, kind: Kind, width: u32) -> TermId {
        let node = Node { kind, width };
        if let Some(term) = self.find(node) {
            return term;
        }
        assert!((1..=128).contains(&width), "a term has 1 to 128 bits, not {width}");
        let facts = Facts::of(&node, |operand| *self.facts(operand));
        if let Some(value) = facts.as_constant().filter(|_| !matches!(kind, Kind::Constant(_))) {
            self.fire(Rule::Fold);
            return self.constant(width, value);
        }
        let term = TermId::new(self.nodes.len());
        self.nodes.push(node);
        self.facts.push(facts);
        let hash = short_hash(node);
        self.table.insert_unique(spread(hash), (term, hash), |entry| spread(entry.1));
        term
    }
}

fn short_hash(node: Node) -> u32 {
    FxBuildHasher.hash_one(node) as u32
}

/// The table uses both ends of a hash.
fn spread(hash: u32) -> u64 {
    u64::from(hash) << 32 | u64::from(hash)
}
