//! The circuit of one term, given those of its operands.

use super::circuit::{Bit, Circuit};
use super::words::{Word, constant, resized, top};
use crate::BinaryOp;
use crate::facts::Facts;
use crate::node::{Kind, Node, TermId, as_negative};

pub(super) const WORK_PER_GATE: u64 = 8;
pub(super) const WORK_PER_INDEX_PAIR: u64 = 80;

/// Takes bits from `bit`, highest first, except those that the facts fix or make copies of the sign. That shrinks
/// every circuit above them.
pub(super) fn word_within(facts: &Facts, mut bit: impl FnMut(usize) -> Bit) -> Word {
    let mut word: Word = (0..facts.signed_bits() as usize)
        .rev()
        .map(|at| match facts.known() >> at & 1 {
            0 => bit(at),
            _ => Bit::constant(facts.bits.ones >> at & 1 == 1),
        })
        .collect();
    word.reverse();
    word.resize(facts.width as usize, top(&word));
    word
}

impl Circuit {
    pub(super) fn any_word(&mut self, facts: &Facts) -> Word {
        word_within(facts, |_| self.input())
    }

    /// Absent for an input.
    pub(super) fn operation<'w>(
        &mut self,
        nodes: &[Node],
        term: TermId,
        word: impl Fn(TermId) -> &'w [Bit],
    ) -> Option<Word> {
        let width = nodes[term.index()].width as usize;
        Some(match nodes[term.index()].kind {
            Kind::Constant(value) => constant(width, value),
            Kind::Variable(_) | Kind::Select(..) => return None,
            // The normal form of `a - x` is `a + x * -1`. One subtractor serves, and is the one that a test
            // for overflow builds.
            Kind::Binary(BinaryOp::Add, a, b) => match (as_negative(nodes, a), as_negative(nodes, b)) {
                (_, Some(b)) => self.subtract(word(a), word(b)),
                (Some(a), None) => self.subtract(word(b), word(a)),
                (None, None) => self.binary(BinaryOp::Add, word(a), word(b)),
            },
            Kind::Binary(op, a, b) => self.binary(op, word(a), word(b)),
            Kind::Compare(op, a, b) => vec![self.compare(op, word(a), word(b))],
            Kind::Overflows(op, a, b) => vec![self.overflows(op, word(a), word(b))],
            Kind::Ite(condition, yes, no) => self.choose(word(condition)[0], word(yes), word(no)),
            Kind::Extract(a, low) => word(a)[low as usize..][..width].to_vec(),
            Kind::Concat(high, low) => [word(low), word(high)].concat(),
            Kind::SignExtend(a) => resized(word(a), width, top(word(a))),
            Kind::FloatBinary(op, format, a, b) => self.float_binary(op, format, word(a), word(b)),
            Kind::FloatCompare(op, format, a, b) => vec![self.float_compare(op, format, word(a), word(b))],
            Kind::Convert(conversion, a) => self.convert(conversion, word(a)),
        })
    }

    /// Two reads of one array give equal bytes if their indexes are equal.
    pub(super) fn reads_agree(&mut self, indexes: [&[Bit]; 2], bytes: [&[Bit]; 2]) -> Bit {
        let bit = |side: usize, at: usize| indexes[side].get(at).copied().unwrap_or(Bit::FALSE);
        let places = 0..indexes[0].len().max(indexes[1].len());
        if places.clone().any(|at| bit(0, at) == !bit(1, at)) {
            return Bit::TRUE;
        }
        // From the top down, so that the bytes of two words share all but the last gates.
        let differ = places.rev().fold(Bit::FALSE, |differ, at| {
            let differs_here = self.xor(bit(0, at), bit(1, at));
            self.or(differ, differs_here)
        });
        let same_byte = self.equal(bytes[0], bytes[1]);
        self.or(differ, same_byte)
    }
}
