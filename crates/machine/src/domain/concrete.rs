//! Plain numbers, with every choice read from a model: the domain of replay.

use cinch_smt::{
    BinaryOp, CompareOp, Conversion, FloatCompareOp, FloatFormat, FloatOp, Model, OverflowOp, eval,
};

use super::{Choice, Domain};
use crate::halt::{Ending, Halt, Step};

pub struct Concrete {
    choices: Model,
}

impl Concrete {
    pub fn new(choices: Model) -> Self {
        Self { choices }
    }
}

impl Domain for Concrete {
    type Word = u128;
    const ZERO: u128 = 0;

    #[inline(always)]
    fn small(value: u64) -> u128 {
        value.into()
    }

    #[inline(always)]
    fn as_small(word: u128) -> Option<u64> {
        word.try_into().ok()
    }

    fn constant(&mut self, _width: u32, value: u128) -> u128 {
        value
    }

    #[inline(always)]
    fn binary(&mut self, op: BinaryOp, width: u32, left: u128, right: u128) -> u128 {
        eval::binary(op, width, left, right)
    }

    #[inline(always)]
    fn compare(&mut self, op: CompareOp, width: u32, left: u128, right: u128) -> u128 {
        eval::compare(op, width, left, right).into()
    }

    #[inline(always)]
    fn overflows(&mut self, op: OverflowOp, width: u32, left: u128, right: u128) -> u128 {
        eval::overflows(op, width, left, right).into()
    }

    fn select(&mut self, _width: u32, condition: u128, yes: u128, no: u128) -> u128 {
        if condition != 0 { yes } else { no }
    }

    fn extract(&mut self, _width: u32, word: u128, low: u32, bits: u32) -> u128 {
        word >> low & eval::mask(bits)
    }

    fn concat(&mut self, _high_width: u32, high: u128, low_width: u32, low: u128) -> u128 {
        high << low_width | low
    }

    fn zero_extend(&mut self, _from: u32, _to: u32, word: u128) -> u128 {
        word
    }

    fn sign_extend(&mut self, from: u32, to: u32, word: u128) -> u128 {
        eval::sign_extend(from, to, word)
    }

    fn float_binary(&mut self, op: FloatOp, format: FloatFormat, left: u128, right: u128) -> u128 {
        eval::float_binary(op, format, left, right)
    }

    fn float_compare(&mut self, op: FloatCompareOp, format: FloatFormat, left: u128, right: u128) -> u128 {
        eval::float_compare(op, format, left, right).into()
    }

    fn convert(&mut self, conversion: Conversion, word: u128) -> u128 {
        eval::convert(conversion, word)
    }

    fn choose(&mut self, choice: Choice, width: u32) -> u128 {
        self.choices.variable(choice.symbol(), width)
    }

    fn choose_byte(&mut self, choice: Choice, _offset_width: u32, offset: u128) -> u128 {
        self.choices.array_byte(choice.symbol(), offset).into()
    }

    #[inline(always)]
    fn decide(&mut self, condition: u128) -> Step<bool> {
        Ok(condition != 0)
    }

    #[inline(always)]
    fn decide_fault(&mut self, condition: u128) -> Step<bool> {
        Ok(condition != 0)
    }

    fn assume(&mut self, condition: u128) -> Step<()> {
        if condition != 0 { Ok(()) } else { Err(Halt::End(Ending::Excluded)) }
    }

    fn example(&mut self, word: u128) -> u128 {
        word
    }

    fn range(&mut self, word: u128) -> (u128, u128) {
        (word, word)
    }

    fn trailing_zeros(&self, word: u128) -> u32 {
        word.trailing_zeros()
    }

    fn work(&self) -> u64 {
        0
    }
}
