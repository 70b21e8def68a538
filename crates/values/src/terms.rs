//! What the domains of search have in common: words that are terms. Constants never reach the term pool.

use Word::Known;
use cinch_smt::{
    BinaryOp, CompareOp, Conversion, FloatCompareOp, FloatFormat, FloatOp, OverflowOp, TermId, Terms, eval,
};

use crate::choice::Choice;
use crate::domain::{Domain, WIDEST_READ, widths_of};
use crate::halt::{Ending, Halt, Step};

/// The work of making one new term.
const TERM_WORK: u64 = 15;

/// A constant that fits 64 bits is always `Known`, so equal constants are equal words.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Word {
    Known(u64),
    Term(TermId),
}

const LARGEST_ITEM: u128 = 8;
const LEAST_HUGE: u128 = 1 << 31;

/// What a proof by induction wants to know of a pass.
#[derive(Default)]
pub struct Notes {
    pub free_inputs: Vec<TermId>,
    pub hints: Vec<TermId>,
}

/// A pool of terms, and a way to decide conditions. That makes a [`Domain`].
pub trait OverTerms: 'static {
    const JOINS_PATHS: bool;

    fn widest_choice(&self) -> u64 {
        WIDEST_READ
    }

    fn terms(&self) -> &Terms;
    fn terms_mut(&mut self) -> &mut Terms;
    /// `is_suspect` if the condition's being true leads to a fault.
    fn split(&mut self, condition: TermId, is_suspect: bool) -> Step<bool>;
    fn restrict(&mut self, condition: TermId) -> Step<()>;
    fn example_of(&mut self, term: TermId) -> u128;
    fn witness_of(&mut self, term: TermId) -> Step<u128>;
    fn range_of(&mut self, term: TermId) -> (u128, u128);
    fn deciding_work(&self) -> u64;
    fn condition_count(&self) -> usize;

    /// The condition under which the running code was reached, if the solver can instantiate quantifiers.
    fn guard_for_quantifiers(&mut self) -> Option<TermId> {
        None
    }

    fn has_few_values(&mut self, _term: TermId) -> bool {
        false
    }

    /// A variable means the same on every path, and any later step may read it.
    fn note_lasting(&mut self, _variable: TermId) {}

    #[inline(always)]
    fn take_edge(&mut self, _edge: usize) {}

    /// Where [`Domain::note_free_input`] and [`Domain::note_hint`] keep their terms, if anywhere.
    fn notes(&mut self) -> Option<&mut Notes> {
        None
    }

    fn term(&mut self, width: u32, word: Word) -> TermId {
        match word {
            Known(value) => self.terms_mut().constant(width, value.into()),
            Word::Term(term) => term,
        }
    }

    fn word(&self, term: TermId) -> Word {
        match self.terms().as_constant(term).map(u64::try_from) {
            Some(Ok(value)) => Known(value),
            Some(Err(_)) | None => Word::Term(term),
        }
    }

    #[inline(never)]
    fn build(&mut self, width: u32, word: Word, make: impl FnOnce(&mut Terms, TermId) -> TermId) -> Word {
        let operand = self.term(width, word);
        let term = make(self.terms_mut(), operand);
        self.word(term)
    }

    #[inline(never)]
    fn build_pair(
        &mut self,
        width: u32,
        left: Word,
        right: Word,
        make: impl FnOnce(&mut Terms, TermId, TermId) -> TermId,
    ) -> Word {
        let right = self.term(width, right);
        self.build(width, left, |terms, left| make(terms, left, right))
    }

    /// On merged paths, a huge count of items of a few sizes gets a case for each size, which needs no multiplier.
    #[inline(never)]
    fn build_product(
        &mut self,
        width: u32,
        left: Word,
        right: Word,
        make: impl Fn(&mut Terms, TermId, TermId) -> TermId,
    ) -> Word {
        let whole = self.build_pair(width, left, right, &make);
        let (Word::Term(left), Word::Term(right), Word::Term(whole), true) =
            (left, right, whole, Self::JOINS_PATHS)
        else {
            return whole;
        };
        let mut factors = [left, right].map(|factor| (self.range_of(factor).1, factor));
        factors.sort_unstable();
        let [(most @ ..=LARGEST_ITEM, size), (LEAST_HUGE.., count)] = factors else {
            return Word::Term(whole);
        };
        let terms = self.terms_mut();
        let product = (0..=most).fold(whole, |otherwise, value| {
            let value = terms.constant(width, value);
            let (has_it, product) = (terms.compare(CompareOp::Eq, size, value), make(terms, count, value));
            terms.ite(has_it, product, otherwise)
        });
        self.word(product)
    }
}

impl<S: OverTerms> Domain for S {
    type Word = Word;
    const ZERO: Word = Known(0);
    const IS_SYMBOLIC: bool = true;
    const MERGES: bool = <S as OverTerms>::JOINS_PATHS;

    #[inline(always)]
    fn note_edge(&mut self, edge: usize) {
        self.take_edge(edge);
    }

    fn for_all(&mut self, variables: &[Word], body: Word) -> Word {
        let Some(guard) = self.guard_for_quantifiers() else { return Known(1) };
        let variables =
            variables.iter().filter_map(|&word| if let Word::Term(term) = word { Some(term) } else { None });
        let variables: Vec<TermId> = variables.collect();
        self.build(1, body, |terms, body| terms.for_all(&variables, guard, body))
    }

    fn note_free_input(&mut self, word: Word) {
        if let (Word::Term(term), Some(notes)) = (word, self.notes()) {
            notes.free_inputs.push(term);
        }
    }

    fn note_hint(&mut self, condition: Word) {
        if let (Word::Term(term), Some(notes)) = (condition, self.notes()) {
            notes.hints.push(term);
        }
    }

    #[inline(always)]
    fn small(value: u64) -> Word {
        Known(value)
    }

    #[inline(always)]
    fn as_small(word: Word) -> Option<u64> {
        match word {
            Known(value) => Some(value),
            Word::Term(_) => None,
        }
    }

    #[inline]
    fn constant(&mut self, width: u32, value: u128) -> Word {
        u64::try_from(value).map_or_else(|_| Word::Term(self.terms_mut().constant(width, value)), Known)
    }

    #[inline(always)]
    fn binary(&mut self, op: BinaryOp, width: u32, left: Word, right: Word) -> Word {
        match (left, right) {
            (Known(left), Known(right)) if width <= 64 => {
                Known(eval::binary(op, width, left.into(), right.into()) as u64)
            }
            _ if op == BinaryOp::Mul => {
                self.build_product(width, left, right, |terms, left, right| terms.binary(op, left, right))
            }
            _ => self.build_pair(width, left, right, |terms, left, right| terms.binary(op, left, right)),
        }
    }

    #[inline(always)]
    fn compare(&mut self, op: CompareOp, width: u32, left: Word, right: Word) -> Word {
        match (left, right) {
            (Known(left), Known(right)) => Known(eval::compare(op, width, left.into(), right.into()).into()),
            _ => self.build_pair(width, left, right, |terms, left, right| terms.compare(op, left, right)),
        }
    }

    #[inline(always)]
    fn overflows(&mut self, op: OverflowOp, width: u32, left: Word, right: Word) -> Word {
        match (left, right) {
            (Known(left), Known(right)) => {
                Known(eval::overflows(op, width, left.into(), right.into()).into())
            }
            _ if op == OverflowOp::UnsignedMul => {
                self.build_product(width, left, right, |terms, left, right| terms.overflows(op, left, right))
            }
            _ => self.build_pair(width, left, right, |terms, left, right| terms.overflows(op, left, right)),
        }
    }

    fn select(&mut self, width: u32, condition: Word, yes: Word, no: Word) -> Word {
        match condition {
            Known(0) => no,
            Known(_) => yes,
            Word::Term(_) if yes == no => yes,
            Word::Term(condition) => {
                self.build_pair(width, yes, no, |terms, yes, no| terms.ite(condition, yes, no))
            }
        }
    }

    #[inline]
    fn extract(&mut self, width: u32, word: Word, low: u32, bits: u32) -> Word {
        match word {
            Known(value) => Known((u128::from(value) >> low & eval::mask(bits)) as u64),
            Word::Term(_) if bits == width => word,
            Word::Term(_) => self.build(width, word, |terms, term| terms.extract(term, low, bits)),
        }
    }

    fn concat(&mut self, high_width: u32, high: Word, low_width: u32, low: Word) -> Word {
        if let (Known(high), Known(low)) = (high, low) {
            return self.constant(high_width + low_width, u128::from(high) << low_width | u128::from(low));
        }
        let low = self.term(low_width, low);
        self.build(high_width, high, |terms, high| terms.concat(high, low))
    }

    #[inline]
    fn zero_extend(&mut self, from: u32, to: u32, word: Word) -> Word {
        match word {
            Word::Term(_) if from != to => self.build(from, word, |terms, term| terms.zero_extend(term, to)),
            _ => word,
        }
    }

    #[inline]
    fn sign_extend(&mut self, from: u32, to: u32, word: Word) -> Word {
        match word {
            Known(value) => self.constant(to, eval::sign_extend(from, to, value.into())),
            Word::Term(_) if from == to => word,
            Word::Term(_) => self.build(from, word, |terms, term| terms.sign_extend(term, to)),
        }
    }

    fn float_binary(&mut self, op: FloatOp, format: FloatFormat, left: Word, right: Word) -> Word {
        let width = format.width_bits();
        match (left, right) {
            (Known(left), Known(right)) => {
                self.constant(width, eval::float_binary(op, format, left.into(), right.into()))
            }
            _ => self.build_pair(width, left, right, |terms, left, right| {
                terms.float_binary(op, format, left, right)
            }),
        }
    }

    fn float_compare(&mut self, op: FloatCompareOp, format: FloatFormat, left: Word, right: Word) -> Word {
        match (left, right) {
            (Known(left), Known(right)) => {
                Known(eval::float_compare(op, format, left.into(), right.into()).into())
            }
            _ => self.build_pair(format.width_bits(), left, right, |terms, left, right| {
                terms.float_compare(op, format, left, right)
            }),
        }
    }

    fn convert(&mut self, conversion: Conversion, word: Word) -> Word {
        let (from, to) = widths_of(conversion);
        match word {
            Known(value) => self.constant(to, eval::convert(conversion, value.into())),
            Word::Term(_) => self.build(from, word, |terms, term| terms.convert(conversion, term)),
        }
    }

    fn choose(&mut self, choice: Choice, width: u32) -> Word {
        let variable = self.terms_mut().variable(choice.symbol(), width);
        if matches!(choice, Choice::Size(_)) {
            self.note_lasting(variable);
        }
        Word::Term(variable)
    }

    fn choose_byte(&mut self, choice: Choice, offset_width: u32, offset: Word) -> Word {
        self.build(offset_width, offset, |terms, offset| terms.select(choice.symbol(), offset))
    }

    #[inline(always)]
    fn decide(&mut self, condition: Word) -> Step<bool> {
        match condition {
            Known(value) => Ok(value != 0),
            Word::Term(term) => self.split(term, false),
        }
    }

    #[inline(always)]
    fn decide_fault(&mut self, condition: Word) -> Step<bool> {
        match condition {
            Known(value) => Ok(value != 0),
            Word::Term(term) => self.split(term, true),
        }
    }

    fn assume(&mut self, condition: Word) -> Step<()> {
        match condition {
            Known(0) => Err(Halt::End(Ending::Excluded)),
            Known(_) => Ok(()),
            Word::Term(term) => self.restrict(term),
        }
    }

    fn example(&mut self, word: Word) -> u128 {
        match word {
            Known(value) => value.into(),
            Word::Term(term) => self.example_of(term),
        }
    }

    fn witness(&mut self, word: Word) -> Step<u128> {
        match word {
            Known(value) => Ok(value.into()),
            Word::Term(term) => self.witness_of(term),
        }
    }

    fn is_merged_from_constants(&mut self, word: Word) -> bool {
        matches!(word, Word::Term(term) if self.has_few_values(term))
    }

    fn range(&mut self, word: Word) -> (u128, u128) {
        match word {
            Known(value) => (value.into(), value.into()),
            Word::Term(term) => self.range_of(term),
        }
    }

    fn trailing_zeros(&self, word: Word) -> u32 {
        match word {
            Known(value) => value.trailing_zeros(),
            Word::Term(term) => self.terms().known_bits(term).zeros.trailing_ones(),
        }
    }

    fn widest_read(&self) -> u64 {
        self.widest_choice()
    }

    fn decisions(&self) -> usize {
        self.condition_count()
    }

    fn work(&self) -> u64 {
        self.deciding_work() + TERM_WORK * self.terms().len() as u64
    }
}
