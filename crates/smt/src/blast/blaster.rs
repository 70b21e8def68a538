//! Gives the nodes of a query their circuits, as constraints come to need them.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use super::circuit::{Bit, Circuit};
use super::words::{Word, constant, resized, top};
use crate::BinaryOp;
use crate::budget::Budget;
use crate::facts::Facts;
use crate::node::{Kind, Symbol, TermId};
use crate::path::Constraint;
use crate::query::Query;
use crate::value_set::ValueSet;
use crate::walk::Scratch;

const WORK_PER_GATE: u64 = 8;
const WORK_PER_INDEX_PAIR: u64 = 80;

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
        let width = self.query.width(term) as usize;
        let (circuit, word) = (&mut self.circuit, |term: TermId| &self.words[term.index()][..]);
        match self.query.kind(term) {
            Kind::Constant(value) => constant(width, value),
            Kind::Variable(_) | Kind::Select(..) => self.input(term),
            // The normal form of `a - x` is `a + x * -1`. One subtractor serves, and is the one that a test
            // for overflow builds.
            Kind::Binary(BinaryOp::Add, a, b) => {
                match (self.query.as_negative(a), self.query.as_negative(b)) {
                    (_, Some(b)) => circuit.subtract(word(a), word(b)),
                    (Some(a), None) => circuit.subtract(word(b), word(a)),
                    (None, None) => circuit.binary(BinaryOp::Add, word(a), word(b)),
                }
            }
            Kind::Binary(op, a, b) => circuit.binary(op, word(a), word(b)),
            Kind::Compare(op, a, b) => vec![circuit.compare(op, word(a), word(b))],
            Kind::Overflows(op, a, b) => vec![circuit.overflows(op, word(a), word(b))],
            Kind::Ite(condition, yes, no) => circuit.choose(word(condition)[0], word(yes), word(no)),
            Kind::Extract(a, low) => word(a)[low as usize..][..width].to_vec(),
            Kind::Concat(high, low) => [word(low), word(high)].concat(),
            Kind::SignExtend(a) => resized(word(a), width, top(word(a))),
            Kind::FloatBinary(op, format, a, b) => circuit.float_binary(op, format, word(a), word(b)),
            Kind::FloatCompare(op, format, a, b) => vec![circuit.float_compare(op, format, word(a), word(b))],
            Kind::Convert(conversion, a) => circuit.convert(conversion, word(a)),
        }
    }

    /// High bits that an input's bounds fix, or make copies of its sign, get no variables of their own. That
    /// shrinks every circuit above them.
    fn input(&mut self, term: TermId) -> Word {
        let width = self.query.width(term);
        let hull = self.allowed.get(&term).and_then(ValueSet::hull);
        let facts = hull.map_or(Facts::unknown(width), |hull| Facts::unknown(width).within(hull));
        let (low, high) = facts.signed();
        let needed = |value: i128| 129 - (value ^ value >> 127).leading_zeros();
        let mut word: Word = (0..needed(low).max(needed(high)))
            .rev()
            .map(|at| match facts.known() >> at & 1 {
                0 => self.circuit.input(),
                _ => Bit::constant(facts.bits.ones >> at & 1 == 1),
            })
            .collect();
        word.reverse();
        resized(&word, width as usize, top(&word))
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
        let wide = |index: TermId| resized(&self.words[index.index()], 128, Bit::FALSE);
        for &earlier in reads.elsewhere.iter().chain(reads.at_constants.range(from..=to).map(|entry| entry.1))
        {
            let gates_before = self.circuit.gates.len();
            let earlier_index = self.query.kind(earlier).operands()[0];
            let same_index = self.circuit.equal(&wide(index), &wide(earlier_index));
            if same_index != Bit::FALSE {
                let same_byte = self.circuit.equal(&self.words[read.index()], &self.words[earlier.index()]);
                self.assertions.push(self.circuit.or(!same_index, same_byte));
            }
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
