//! Gives the nodes of a query their circuits, as constraints come to need them.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use super::circuit::{Bit, Circuit};
use super::terms::{WORK_PER_GATE, WORK_PER_INDEX_PAIR};
use super::words::Word;
use crate::budget::Budget;
use crate::facts::Facts;
use crate::node::{Kind, Symbol, TermId};
use crate::path::Constraint;
use crate::query::Query;
use crate::value_set::ValueSet;
use crate::walk::Scratch;

#[derive(Default)]
struct Reads {
    at_constants: BTreeMap<u128, TermId>,
    elsewhere: Vec<TermId>,
}

pub(crate) struct Blaster<'a> {
    query: &'a Query,
    pub circuit: Circuit,
    /// Empty until the node is blasted.
    words: Vec<Word>,
    seen: Scratch<()>,
    /// What all the constraints together allow for each constrained node.
    allowed: FxHashMap<TermId, ValueSet>,
    reads: FxHashMap<Symbol, Reads>,
    /// Bits that must hold, and that the SAT solver has yet to hear of.
    pub assertions: Vec<Bit>,
}

impl<'a> Blaster<'a> {
    pub fn new(query: &'a Query) -> Self {
        Self {
            query,
            circuit: Circuit::new(),
            words: vec![Word::new(); query.nodes.len()],
            seen: Scratch::default(),
            allowed: query.allowed_by_subject(),
            reads: FxHashMap::default(),
            assertions: Vec::new(),
        }
    }

    pub fn word(&self, term: TermId) -> &[Bit] {
        &self.words[term.index()]
    }

    /// Whether the term is blasted, or only compares terms that are.
    pub fn is_within_reach(&self, term: TermId) -> bool {
        let is_ready = |term| !self.word(term).is_empty();
        match self.query.kind(term) {
            Kind::Compare(_, a, b) | Kind::FloatCompare(_, _, a, b) => [a, b]
                .into_iter()
                .all(|term| is_ready(term) || matches!(self.query.kind(term), Kind::Constant(_))),
            _ => is_ready(term),
        }
    }

    /// Returns `None` if the budget ends first.
    pub fn require(&mut self, constraint: &Constraint, budget: &mut Budget) -> Option<()> {
        self.blast(constraint.subject, budget)?;
        let bits = self.circuit.outside_gaps(&self.words[constraint.subject.index()], &constraint.allowed);
        self.assertions.extend(bits.into_iter().filter(|&bit| bit != Bit::TRUE));
        Some(())
    }

    pub fn blast(&mut self, root: TermId, budget: &mut Budget) -> Option<()> {
        let mut order = Vec::new();
        self.seen.fill(&self.query.nodes, root, |_, term| order.push(term));
        for term in order {
            let gates_before = self.circuit.gates.len();
            self.words[term.index()] = self.encode(term);
            let gates = (self.circuit.gates.len() - gates_before) as u64;
            budget.spend(gates * WORK_PER_GATE + u64::from(self.query.width(term)));
            if budget.is_exhausted() {
                return None;
            }
            if let Kind::Select(array, index) = self.query.kind(term) {
                self.tie_to_earlier_reads(term, array, index, budget)?;
            }
        }
        Some(())
    }

    fn encode(&mut self, term: TermId) -> Word {
        let word = |term: TermId| &self.words[term.index()][..];
        self.circuit.operation(&self.query.nodes, term, word).unwrap_or_else(|| self.input(term))
    }

    fn input(&mut self, term: TermId) -> Word {
        let width = self.query.width(term);
        let hull = self.allowed.get(&term).and_then(ValueSet::hull);
        let facts = hull.map_or(Facts::unknown(width), |hull| Facts::unknown(width).within(hull));
        self.circuit.any_word(&facts)
    }

    /// Reads of one array at equal indexes are equal.
    fn tie_to_earlier_reads(
        &mut self,
        read: TermId,
        array: Symbol,
        index: TermId,
        budget: &mut Budget,
    ) -> Option<()> {
        let reads = self.reads.entry(array).or_default();
        let (from, to) = match self.query.kind(index) {
            Kind::Constant(value) => (value, value),
            _ => (0, u128::MAX),
        };
        let word = |term: TermId| &self.words[term.index()][..];
        for &earlier in reads.elsewhere.iter().chain(reads.at_constants.range(from..=to).map(|entry| entry.1))
        {
            let gates_before = self.circuit.gates.len();
            let earlier_index = self.query.kind(earlier).operands()[0];
            let tie =
                self.circuit.reads_agree([word(index), word(earlier_index)], [word(read), word(earlier)]);
            self.assertions.extend((tie != Bit::TRUE).then_some(tie));
            budget.spend(
                WORK_PER_INDEX_PAIR + (self.circuit.gates.len() - gates_before) as u64 * WORK_PER_GATE,
            );
            if budget.is_exhausted() {
                return None;
            }
        }
        if from == to {
            reads.at_constants.insert(from, read);
        } else {
            reads.elsewhere.push(read);
        }
        Some(())
    }
}
