//! Known bits and an interval for a term, and how each operator transforms them.
//!
//! Intervals lie on the circle of a width's values, so one serves for both the signed and the unsigned view.

use crate::eval::{self, mask, sign_bit, to_signed};
use crate::node::{Kind, Node, TermId};
use crate::{BinaryOp, CompareOp, OverflowOp};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct KnownBits {
    pub zeros: u128,
    pub ones: u128,
}

/// The values `low`, `low + 1`, ... `low + span`, wrapping around.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Interval {
    pub low: u128,
    pub span: u128,
}

impl Interval {
    fn full(width: u32) -> Self {
        Self { low: 0, span: mask(width) }
    }

    /// From `low` to `high`, going up.
    pub fn between(width: u32, low: u128, high: u128) -> Self {
        Self { low: low & mask(width), span: high.wrapping_sub(low) & mask(width) }
    }

    fn signed(width: u32, (low, high): (i128, i128)) -> Self {
        Self::between(width, low as u128, high as u128)
    }

    fn spanning(width: u32, low: u128, span: Option<u128>) -> Self {
        match span {
            Some(span) if span < mask(width) => Self { low: low & mask(width), span },
            _ => Self::full(width),
        }
    }

    fn contains(self, width: u32, value: u128) -> bool {
        value.wrapping_sub(self.low) & mask(width) <= self.span
    }

    fn unsigned_bounds(self, width: u32) -> (u128, u128) {
        if self.span <= mask(width) - self.low { (self.low, self.low + self.span) } else { (0, mask(width)) }
    }

    fn negated(self, width: u32) -> Self {
        Self { low: self.low.wrapping_add(self.span).wrapping_neg() & mask(width), span: self.span }
    }

    fn narrower(self, other: Self) -> Self {
        if other.span < self.span { other } else { self }
    }

    /// An interval around the intersection.
    fn meet(self, width: u32, other: Self) -> Self {
        match (self.contains(width, other.low), other.contains(width, self.low)) {
            (true, false) => other.cut_at_end_of(width, self),
            (false, true) => self.cut_at_end_of(width, other),
            (true, true) | (false, false) => self.narrower(other),
        }
    }

    fn cut_at_end_of(self, width: u32, outer: Self) -> Self {
        let room = outer.span - (self.low.wrapping_sub(outer.low) & mask(width));
        Self { low: self.low, span: self.span.min(room) }
    }

    fn join(self, width: u32, other: Self) -> Self {
        let from = |first: Self, second: Self| {
            let reach = (second.low.wrapping_sub(first.low) & mask(width)).checked_add(second.span);
            Self::spanning(width, first.low, reach.map(|reach| reach.max(first.span)))
        };
        from(self, other).narrower(from(other, self))
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Facts {
    pub width: u32,
    pub bits: KnownBits,
    pub interval: Interval,
}

impl Facts {
    pub fn unknown(width: u32) -> Self {
        Self { width, bits: KnownBits { zeros: 0, ones: 0 }, interval: Interval::full(width) }
    }

    pub fn constant(width: u32, value: u128) -> Self {
        let bits = KnownBits { zeros: !value & mask(width), ones: value };
        Self { width, bits, interval: Interval { low: value, span: 0 } }
    }

    fn truth(value: Option<bool>) -> Self {
        value.map_or(Self::unknown(1), |value| Self::constant(1, value.into()))
    }

    /// Lets the bits and the interval sharpen each other.
    fn new(width: u32, zeros: u128, ones: u128, interval: Interval) -> Self {
        let all = mask(width);
        let (zeros, ones) = (zeros & all, ones & all);
        let interval = Interval::between(width, ones, !zeros).meet(width, interval);
        let (low, high) = interval.unsigned_bounds(width);
        let shared = all & !mask(128 - (low ^ high).leading_zeros());
        let bits = KnownBits { zeros: zeros | shared & !low, ones: ones | shared & low };
        // Under an impossible guard facts can clash, and then any will do.
        if bits.zeros | bits.ones == all
            || bits.zeros & bits.ones != 0
            || low.max(bits.ones) > high.min(!bits.zeros)
        {
            Self::constant(width, bits.ones)
        } else {
            Self { width, bits, interval }
        }
    }

    fn of_bits(width: u32, zeros: u128, ones: u128) -> Self {
        Self::new(width, zeros, ones, Interval::full(width))
    }

    fn of_interval(width: u32, interval: Interval) -> Self {
        Self::new(width, 0, 0, interval)
    }

    pub fn within(self, interval: Interval) -> Self {
        Self::new(self.width, self.bits.zeros, self.bits.ones, self.interval.meet(self.width, interval))
    }

    pub fn as_constant(&self) -> Option<u128> {
        (self.interval.span == 0).then_some(self.interval.low)
    }

    pub fn unsigned(&self) -> (u128, u128) {
        let (low, high) = self.interval.unsigned_bounds(self.width);
        (low.max(self.bits.ones), high.min(!self.bits.zeros & mask(self.width)))
    }

    pub fn signed(&self) -> (i128, i128) {
        let sign = sign_bit(self.width);
        let (low, high) =
            Interval { low: self.interval.low ^ sign, ..self.interval }.unsigned_bounds(self.width);
        (to_signed(self.width, low ^ sign), to_signed(self.width, high ^ sign))
    }

    /// How many bits hold every value as a signed number.
    pub fn signed_bits(&self) -> u32 {
        let (low, high) = self.signed();
        let needed = |value: i128| 129 - (value ^ value >> 127).leading_zeros();
        needed(low).max(needed(high))
    }

    pub fn is_non_negative(&self) -> bool {
        self.bits.zeros & sign_bit(self.width) != 0
    }

    pub fn known(&self) -> u128 {
        self.bits.zeros | self.bits.ones
    }

    /// What holds of a node, given what holds of its operands.
    pub fn of(node: &Node, facts: impl Fn(TermId) -> Self) -> Self {
        let width = node.width;
        if node.kind.operands().iter().all(|&operand| facts(operand).as_constant().is_some()) {
            let value = node.evaluate(|term| facts(term).width, |term| facts(term).interval.low);
            return value.map_or(Self::unknown(width), |value| Self::constant(width, value));
        }
        match node.kind {
            Kind::Binary(op, a, b) => facts(a).binary(op, &facts(b)),
            Kind::Compare(op, a, b) => Self::truth(facts(a).compare(op, &facts(b))),
            Kind::Overflows(op, a, b) => Self::truth(facts(a).overflows(op, &facts(b))),
            Kind::Ite(condition, yes, no) => match facts(condition).as_constant() {
                Some(0) => facts(no),
                Some(_) => facts(yes),
                None => facts(yes).join(&facts(no)),
            },
            Kind::Extract(a, low) => facts(a).extract(low, width),
            Kind::Concat(high, low) => facts(high).concat(&facts(low)),
            Kind::SignExtend(a) => facts(a).sign_extend(width),
            Kind::Constant(_)
            | Kind::Variable(_)
            | Kind::Select(..)
            | Kind::FloatBinary(..)
            | Kind::FloatCompare(..)
            | Kind::Convert(..) => Self::unknown(width),
        }
    }

    fn join(&self, other: &Self) -> Self {
        let interval = self.interval.join(self.width, other.interval);
        Self::new(self.width, self.bits.zeros & other.bits.zeros, self.bits.ones & other.bits.ones, interval)
    }

    fn extract(&self, low: u32, width: u32) -> Self {
        let Interval { low: start, span } = self.interval;
        let span = (start & mask(low)).checked_add(span).map(|reach| reach >> low);
        let interval = Interval::spanning(width, start >> low, span);
        Self::new(width, self.bits.zeros >> low, self.bits.ones >> low, interval)
    }

    fn concat(&self, low: &Self) -> Self {
        let (width, shift) = (self.width + low.width, low.width);
        let (least, most) = low.unsigned();
        let interval = Interval {
            low: self.interval.low << shift | least,
            span: (self.interval.span << shift) + (most - least),
        };
        Self::new(
            width,
            self.bits.zeros << shift | low.bits.zeros,
            self.bits.ones << shift | low.bits.ones,
            interval,
        )
    }

    fn sign_extend(&self, to: u32) -> Self {
        let extend = |bits| eval::sign_extend(self.width, to, bits);
        Self::new(to, extend(self.bits.zeros), extend(self.bits.ones), Interval::signed(to, self.signed()))
    }

    fn binary(&self, op: BinaryOp, other: &Self) -> Self {
        let (width, a, b) = (self.width, self.bits, other.bits);
        let unsigned = |low, high| Interval::between(width, low, high);
        match op {
            BinaryOp::Add | BinaryOp::Sub => {
                let addend = if op == BinaryOp::Sub { other.interval.negated(width) } else { other.interval };
                let span = self.interval.span.checked_add(addend.span);
                let interval = Interval::spanning(width, self.interval.low.wrapping_add(addend.low), span);
                let known = mask((self.known() & other.known()).trailing_ones());
                let value = eval::binary(op, width, a.ones, b.ones);
                Self::new(width, !value & known, value & known, interval)
            }
            BinaryOp::Mul => {
                let zeros = mask(a.zeros.trailing_ones() + b.zeros.trailing_ones());
                let known = mask((self.known() & other.known()).trailing_ones());
                let value = a.ones.wrapping_mul(b.ones);
                Self::new(width, zeros | !value & known, value & known, self.product(other))
            }
            BinaryOp::UDiv => match (self.unsigned(), other.unsigned()) {
                (_, (0, _)) => Self::unknown(width),
                ((low, high), (least, most)) => Self::of_interval(width, unsigned(low / most, high / least)),
            },
            BinaryOp::URem => {
                let (high, (least, most)) = (self.unsigned().1, other.unsigned());
                Self::of_interval(width, unsigned(0, if least == 0 { high } else { high.min(most - 1) }))
            }
            BinaryOp::SDiv => match (self.signed(), other.signed()) {
                ((low, high), (least @ 1.., most)) => {
                    let bounds = ((low / least).min(low / most), (high / least).max(high / most));
                    Self::of_interval(width, Interval::signed(width, bounds))
                }
                _ => Self::unknown(width),
            },
            BinaryOp::SRem => {
                let ((low, high), (least, most)) = (self.signed(), other.signed());
                let (low, high) = (low.min(0), high.max(0));
                let bounds = if least > 0 { (low.max(1 - most), high.min(most - 1)) } else { (low, high) };
                Self::of_interval(width, Interval::signed(width, bounds))
            }
            BinaryOp::And => {
                let interval = unsigned(0, self.unsigned().1.min(other.unsigned().1));
                Self::new(width, a.zeros | b.zeros, a.ones & b.ones, interval)
            }
            BinaryOp::Or => {
                let interval = unsigned(self.unsigned().0.max(other.unsigned().0), mask(width));
                Self::new(width, a.zeros & b.zeros, a.ones | b.ones, interval)
            }
            BinaryOp::Xor => {
                let (known, value) = (self.known() & other.known(), a.ones ^ b.ones);
                Self::of_bits(width, !value & known, value & known)
            }
            BinaryOp::Shl | BinaryOp::LShr | BinaryOp::AShr => self.shift(op, other),
        }
    }

    fn shift(&self, op: BinaryOp, amount: &Self) -> Self {
        let (width, (least, most)) = (self.width, amount.unsigned());
        let shift = |value, amount| eval::binary(op, width, value, amount);
        let (low, high) = self.unsigned();
        let interval = match op {
            BinaryOp::Shl if most <= u128::from(high.leading_zeros() - (128 - width)) => {
                Interval::between(width, shift(low, least), shift(high, most))
            }
            BinaryOp::LShr => Interval::between(width, shift(low, most), shift(high, least)),
            BinaryOp::AShr => {
                let (low, high) = self.signed();
                let by = |amount: u128| amount.min(127);
                let bounds =
                    ((low >> by(least)).min(low >> by(most)), (high >> by(least)).max(high >> by(most)));
                Interval::signed(width, bounds)
            }
            _ => Interval::full(width),
        };
        if least == most {
            let possible = !self.bits.zeros & mask(width);
            return Self::new(width, !shift(possible, least), shift(self.bits.ones, least), interval);
        }
        let zeros =
            if op == BinaryOp::Shl { self.bits.zeros.trailing_ones() + least.min(128) as u32 } else { 0 };
        Self::new(width, mask(zeros), 0, interval)
    }

    fn product(&self, other: &Self) -> Interval {
        let width = self.width;
        if let Some(factor) = other.as_constant() {
            let factor = to_signed(width, factor);
            let base = if factor < 0 { self.interval.negated(width) } else { self.interval };
            let factor = factor.unsigned_abs();
            return Interval::spanning(width, base.low.wrapping_mul(factor), base.span.checked_mul(factor));
        }
        let ((low, high), (least, most)) = (self.unsigned(), other.unsigned());
        let unsigned = high.checked_mul(most).map_or(Interval::full(width), |top| {
            Interval::spanning(width, low * least, Some(top - low * least))
        });
        self.signed_result(BinaryOp::Mul, other).map_or(unsigned, |(low, high)| {
            unsigned.narrower(Interval::spanning(width, low as u128, Some(high.abs_diff(low))))
        })
    }

    /// Bounds on a sum, difference or product in the integers.
    fn signed_result(&self, op: BinaryOp, other: &Self) -> Option<(i128, i128)> {
        let ((a, b), (c, d)) = (self.signed(), other.signed());
        match op {
            BinaryOp::Add => Some((a.checked_add(c)?, b.checked_add(d)?)),
            BinaryOp::Sub => Some((a.checked_sub(d)?, b.checked_sub(c)?)),
            _ => {
                let corners = [a.checked_mul(c)?, a.checked_mul(d)?, b.checked_mul(c)?, b.checked_mul(d)?];
                Some((corners.into_iter().min()?, corners.into_iter().max()?))
            }
        }
    }

    fn compare(&self, op: CompareOp, other: &Self) -> Option<bool> {
        fn less<T: Ord>((low, high): (T, T), (least, most): (T, T)) -> Option<bool> {
            if high < least { Some(true) } else { (low >= most).then_some(false) }
        }
        match op {
            CompareOp::Eq | CompareOp::Ne => {
                let clash = self.bits.zeros & other.bits.ones | self.bits.ones & other.bits.zeros != 0;
                let overlap = self.interval.contains(self.width, other.interval.low)
                    || other.interval.contains(self.width, self.interval.low);
                (clash || !overlap).then_some(op == CompareOp::Ne)
            }
            CompareOp::ULt => less(self.unsigned(), other.unsigned()),
            CompareOp::SLt => less(self.signed(), other.signed()),
            CompareOp::ULe => less(other.unsigned(), self.unsigned()).map(|greater| !greater),
            CompareOp::SLe => less(other.signed(), self.signed()).map(|greater| !greater),
        }
    }

    pub fn overflows(&self, op: OverflowOp, other: &Self) -> Option<bool> {
        if op.is_signed() {
            let (low, high) = self.signed_result(op.operation(), other)?;
            let largest = (sign_bit(self.width) - 1) as i128;
            let smallest = -largest - 1;
            let fits = smallest <= low && high <= largest;
            return if fits { Some(false) } else { (high < smallest || largest < low).then_some(true) };
        }
        if op == OverflowOp::UnsignedSub {
            return self.compare(CompareOp::ULt, other);
        }
        let ((low, high), (least, most)) = (self.unsigned(), other.unsigned());
        let at_worst = eval::overflows(op, self.width, high, most);
        (at_worst == eval::overflows(op, self.width, low, least)).then_some(at_worst)
    }
}
