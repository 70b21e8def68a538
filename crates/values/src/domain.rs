//! The value domain that the semantics is generic over.

use std::fmt::Debug;
use std::hash::Hash;

use cinch_smt::{BinaryOp, CompareOp, Conversion, FloatCompareOp, FloatFormat, FloatOp, OverflowOp};

use crate::choice::{Choice, InputSite};
use crate::halt::Step;
use crate::probe::Probe;

/// A choice among more takes over 30 ms, in which no other engine can have the core.
pub(crate) const WIDEST_READ: u64 = 1 << 16;

/// Bit-vector words, and a way to learn which way a condition goes.
///
/// A word does not know its width, so operations take it. A condition is a word of one bit.
///
/// The two `decide` methods may halt with a fork. The instruction then runs again from its start on each
/// side, so an instruction makes all its decisions before it changes the state.
pub trait Domain: Sized + 'static {
    type Word: Copy + Eq + Hash + Debug;
    const ZERO: Self::Word;
    const IS_SYMBOLIC: bool;
    /// Whether a state can stand for several paths. Then values may be pointer sets, and objects may have ended or not.
    const MERGES: bool = false;

    fn small(value: u64) -> Self::Word;
    /// The word's value, if it is a constant that fits.
    fn as_small(word: Self::Word) -> Option<u64>;
    fn constant(&mut self, width: u32, value: u128) -> Self::Word;

    fn binary(&mut self, op: BinaryOp, width: u32, left: Self::Word, right: Self::Word) -> Self::Word;
    fn compare(&mut self, op: CompareOp, width: u32, left: Self::Word, right: Self::Word) -> Self::Word;
    fn overflows(&mut self, op: OverflowOp, width: u32, left: Self::Word, right: Self::Word) -> Self::Word;
    fn select(&mut self, width: u32, condition: Self::Word, yes: Self::Word, no: Self::Word) -> Self::Word;
    /// The `bits` bits of `word` from bit `low` up.
    fn extract(&mut self, width: u32, word: Self::Word, low: u32, bits: u32) -> Self::Word;
    fn concat(&mut self, high_width: u32, high: Self::Word, low_width: u32, low: Self::Word) -> Self::Word;
    fn zero_extend(&mut self, from: u32, to: u32, word: Self::Word) -> Self::Word;
    fn sign_extend(&mut self, from: u32, to: u32, word: Self::Word) -> Self::Word;
    fn float_binary(
        &mut self,
        op: FloatOp,
        format: FloatFormat,
        left: Self::Word,
        right: Self::Word,
    ) -> Self::Word;
    fn float_compare(
        &mut self,
        op: FloatCompareOp,
        format: FloatFormat,
        left: Self::Word,
        right: Self::Word,
    ) -> Self::Word;
    fn convert(&mut self, conversion: Conversion, word: Self::Word) -> Self::Word;

    fn choose(&mut self, choice: Choice, width: u32) -> Self::Word;
    fn choose_byte(&mut self, choice: Choice, offset_width: u32, offset: Self::Word) -> Self::Word;

    fn decide(&mut self, condition: Self::Word) -> Step<bool>;
    /// As [`Self::decide`], for a condition that ends the path with a fault when it holds.
    fn decide_fault(&mut self, condition: Self::Word) -> Step<bool>;
    /// As [`Self::decide_fault`], for a condition that must hold.
    #[inline(always)]
    fn violates(&mut self, required: Self::Word) -> Step<bool> {
        let fails = self.not(1, required);
        self.decide_fault(fails)
    }

    /// Drops the executions in which the condition is false; halts if none is left.
    fn assume(&mut self, condition: Self::Word) -> Step<()>;

    /// A condition that is true if `body` is, wherever the path leads, for all values of the arbitrary `variables`. It may be
    /// true without that.
    fn for_all(&mut self, _variables: &[Self::Word], _body: Self::Word) -> Self::Word {
        Self::small(1)
    }

    /// One value that the word can have on this path. All such examples hold together. Where paths merge it is
    /// only a number to describe a fault with, and nothing may be decided by it.
    fn example(&mut self, word: Self::Word) -> u128;
    /// A value that [`Self::decide`] does not rule out for the word.
    fn witness(&mut self, word: Self::Word) -> Step<u128> {
        Ok(self.example(word))
    }
    fn is_merged_from_constants(&mut self, _word: Self::Word) -> bool {
        false
    }
    /// Unsigned bounds on the word, not always tight.
    fn range(&mut self, word: Self::Word) -> (u128, u128);
    /// How many of the lowest bits are certainly zero.
    fn trailing_zeros(&self, word: Self::Word) -> u32;
    /// The work spent on decisions so far, in units of about 10 ns.
    fn work(&self) -> u64;
    /// How many conditions the path has gathered.
    fn decisions(&self) -> usize;

    /// Says where a numbered choice or an object has just been made.
    #[inline(always)]
    fn introduce(&mut self, _choice: Choice, _provenance: impl FnOnce() -> InputSite) {}

    /// The user's code has been given this value, and could have been given any other.
    #[inline(always)]
    fn note_free_input(&mut self, _word: Self::Word) {}

    /// The choice stands for what was never written. For a scalar, it comes with its width.
    #[inline(always)]
    fn note_never_written(&mut self, _choice: Choice, _width: Option<u32>, _is_so: impl FnOnce() -> bool) {}

    /// The user's code says that the condition is an invariant.
    fn note_hint(&mut self, _condition: Self::Word) {}

    #[inline(always)]
    fn note_edge(&mut self, _edge: usize) {}

    #[inline(always)]
    fn note_comparison(&mut self, _width: u32, _left: u128, _right: u128) {}

    /// Present if the run lists the strings that it may compare.
    #[inline(always)]
    fn probe_for_texts(&mut self) -> Option<&mut Probe> {
        None
    }

    /// A `switch` compares its operand with the labels.
    #[inline(always)]
    fn note_cases(&mut self, _width: u32, _operand: u128, _labels: impl Iterator<Item = u128>) {}

    /// Whether the place that made the latest choice will only ever make it alike.
    fn is_latest_choice_final(&self) -> bool {
        false
    }

    /// The place that made this choice makes so many more, which are not run.
    fn skip_repeats_of(&mut self, _choice: Choice, _count: u64) {}

    /// The first bytes of a range at once, if they are numbers.
    fn known_bytes(&mut self, _choice: Choice, _length: u64) -> Option<Vec<u8>> {
        None
    }

    /// Among how many values a read at an arbitrary offset may choose at once.
    fn widest_read(&self) -> u64 {
        WIDEST_READ
    }

    /// Runs with a longer string or buffer are not worth making.
    fn longest_input_bytes(&self) -> u64 {
        u64::MAX
    }

    #[inline(always)]
    fn add(&mut self, width: u32, left: Self::Word, right: Self::Word) -> Self::Word {
        self.binary(BinaryOp::Add, width, left, right)
    }

    #[inline(always)]
    fn sub(&mut self, width: u32, left: Self::Word, right: Self::Word) -> Self::Word {
        self.binary(BinaryOp::Sub, width, left, right)
    }

    fn and(&mut self, width: u32, left: Self::Word, right: Self::Word) -> Self::Word {
        self.binary(BinaryOp::And, width, left, right)
    }

    fn or(&mut self, width: u32, left: Self::Word, right: Self::Word) -> Self::Word {
        self.binary(BinaryOp::Or, width, left, right)
    }

    fn not(&mut self, width: u32, word: Self::Word) -> Self::Word {
        let ones = self.ones(width);
        self.binary(BinaryOp::Xor, width, word, ones)
    }

    fn ones(&mut self, width: u32) -> Self::Word {
        self.constant(width, cinch_smt::eval::mask(width))
    }

    fn equal(&mut self, width: u32, left: Self::Word, right: Self::Word) -> Self::Word {
        self.compare(CompareOp::Eq, width, left, right)
    }

    fn non_zero(&mut self, width: u32, word: Self::Word) -> Self::Word {
        self.compare(CompareOp::Ne, width, word, Self::ZERO)
    }

    /// Unsigned `left < right`.
    fn below(&mut self, width: u32, left: Self::Word, right: Self::Word) -> Self::Word {
        self.compare(CompareOp::ULt, width, left, right)
    }

    /// Unsigned `left <= right`.
    fn at_most(&mut self, width: u32, left: Self::Word, right: Self::Word) -> Self::Word {
        self.compare(CompareOp::ULe, width, left, right)
    }

    /// Whether `length` bytes at `offset` lie within `size` bytes, with no wrapping.
    fn fits(&mut self, width: u32, offset: Self::Word, length: Self::Word, size: Self::Word) -> Self::Word {
        if length == Self::small(1) {
            return self.below(width, offset, size);
        }
        if let (Some(offset), Some(length)) = (Self::as_small(offset), Self::as_small(length)) {
            let end = u128::from(offset) + u128::from(length);
            if end > cinch_smt::eval::mask(width) {
                return Self::ZERO;
            }
            return self.at_most(width, Self::small(end as u64), size);
        }
        let short_enough = self.at_most(width, length, size);
        let last_start = self.sub(width, size, length);
        let early_enough = self.at_most(width, offset, last_start);
        self.and(1, short_enough, early_enough)
    }

    /// One value of the word, to which the path is then held. A fork covers the others.
    fn settled(&mut self, width: u32, word: Self::Word) -> Step<u128> {
        let example = self.witness(word)?;
        let constant = self.constant(width, example);
        let has_it = self.equal(width, word, constant);
        assert!(self.decide(has_it)?, "the path's example satisfies the condition");
        Ok(example)
    }

    /// A constant, with a fork for each, if the word is only a choice among a few that merged paths had.
    fn unmerged(&mut self, width: u32, word: Self::Word) -> Step<Self::Word> {
        if !self.is_merged_from_constants(word) {
            return Ok(word);
        }
        let value = self.settled(width, word)?;
        Ok(self.constant(width, value))
    }

    /// The word as a constant, if the path leaves it one value.
    fn pinned(&mut self, word: Self::Word) -> Self::Word {
        match self.range(word) {
            (least, greatest) if least == greatest => Self::small(least as u64),
            _ => word,
        }
    }

    /// Truncates or zero-extends.
    fn resize(&mut self, from: u32, to: u32, word: Self::Word) -> Self::Word {
        if to < from { self.extract(from, word, 0, to) } else { self.zero_extend(from, to, word) }
    }
}

/// The widths of a conversion's operand and result.
pub fn widths_of(conversion: Conversion) -> (u32, u32) {
    match conversion {
        Conversion::FloatToFloat { from, to } => (from.width_bits(), to.width_bits()),
        Conversion::IntToFloat { from_bits, to, .. } => (from_bits, to.width_bits()),
        Conversion::FloatToInt { from, to_bits, .. } => (from.width_bits(), to_bits),
        Conversion::FitsInt { from, .. } => (from.width_bits(), 1),
    }
}
