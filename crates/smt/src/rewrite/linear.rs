//! Sums in a normal form: multiples of atoms in the order of their ids, then a constant.

use cinch_domains::Linear;

use crate::Rule;
use crate::eval::{mask, odd_inverse, sign_bit};
use crate::node::{Kind, TermId};
use crate::{BinaryOp, Terms};

/// A longer sum counts as one atom, so that adding to it takes constant time and shares its adders.
const MOST_ATOMS: usize = 6;

pub(crate) type Sum = Linear<TermId, u128, [(TermId, u128); 2 * MOST_ATOMS]>;

impl Terms {
    /// `a + scale * b`.
    pub(super) fn add_scaled(&mut self, a: TermId, b: TermId, scale: u128) -> TermId {
        let width = self.width(a);
        let (mut sum, addend) = (self.as_sum(a), self.as_sum(b));
        let parts = |sum: &Sum| sum.terms().len() + usize::from(sum.constant != 0);
        let parts_before = parts(&sum) + parts(&addend);
        sum.add(mask(width), scale, &addend);
        if parts(&sum) < parts_before {
            self.fire(Rule::LinearSum);
        }
        if sum.terms().len() > MOST_ATOMS {
            sum = self.as_offset_atom(a);
            sum.add(mask(width), scale, &self.as_offset_atom(b));
        }
        self.build_sum(width, &sum)
    }

    pub(super) fn scale(&mut self, term: TermId, factor: u128) -> TermId {
        let width = self.width(term);
        let mut sum = Sum::default();
        sum.add(mask(width), factor, &self.as_sum(term));
        self.build_sum(width, &sum)
    }

    /// Sides for `a == b` that share no atom, if they differ from `a` and `b`.
    pub(super) fn balance(&mut self, a: TermId, b: TermId) -> Option<(TermId, TermId)> {
        let width = self.width(a);
        let (mut difference, right) = (self.as_sum(a), self.as_sum(b));
        let atoms_before = difference.terms().len() + right.terms().len();
        let both_have_constants = difference.constant != 0 && right.constant != 0;
        difference.add(mask(width), mask(width), &right);
        let target = difference.constant.wrapping_neg() & mask(width);
        let sides = match difference.terms()[..] {
            [] => (self.constant(width, 0), self.constant(width, target)),
            [(atom, factor)] if factor & 1 == 1 => {
                (atom, self.constant(width, target.wrapping_mul(odd_inverse(factor))))
            }
            _ if difference.terms().len() == atoms_before && !both_have_constants => return None,
            _ => {
                let (mut left, mut right) = (Sum::default(), Sum::constant(target));
                for &(atom, factor) in difference.terms() {
                    if factor <= sign_bit(width) {
                        left.add_term(mask(width), atom, factor);
                    } else {
                        right.add_term(mask(width), atom, factor.wrapping_neg());
                    }
                }
                (self.build_sum(width, &left), self.build_sum(width, &right))
            }
        };
        (sides != (a, b) && sides != (b, a)).then_some(sides)
    }

    fn as_multiple(&self, term: TermId) -> (TermId, u128) {
        match self.kind(term) {
            Kind::Binary(BinaryOp::Mul, atom, factor) => {
                self.as_constant(factor).map_or((term, 1), |f| (atom, f))
            }
            _ => (term, 1),
        }
    }

    /// The term as at most one multiple and a constant.
    fn as_offset_atom(&self, term: TermId) -> Sum {
        let (rest, constant) = match self.kind(term) {
            Kind::Constant(constant) => return Sum::constant(constant),
            Kind::Binary(BinaryOp::Add, rest, last) => {
                self.as_constant(last).map_or((term, 0), |c| (rest, c))
            }
            _ => (term, 0),
        };
        let (mut sum, (atom, factor)) = (Sum::constant(constant), self.as_multiple(rest));
        sum.add_term(u128::MAX, atom, factor);
        sum
    }

    pub(crate) fn as_sum(&self, term: TermId) -> Sum {
        let whole = self.as_offset_atom(term);
        let [(mut rest, 1)] = whole.terms()[..] else { return whole };
        // Sums that were atoms may repeat one another's atoms, or come out of order.
        let (mut sum, mask) = (Sum::constant(whole.constant), mask(self.width(term)));
        let mut add = |multiple| {
            let (atom, factor) = self.as_multiple(multiple);
            sum.add_term(mask, atom, factor);
        };
        for _ in 0..MOST_ATOMS {
            let Kind::Binary(BinaryOp::Add, earlier, last) = self.kind(rest) else {
                add(rest);
                return sum;
            };
            add(last);
            rest = earlier;
        }
        whole
    }

    fn build_sum(&mut self, width: u32, sum: &Sum) -> TermId {
        let (mut total, mut constant) = (None, sum.constant);
        for &(atom, factor) in sum.terms() {
            let multiple = if factor == 1 {
                atom
            } else {
                let factor = self.constant(width, factor);
                self.intern(Kind::Binary(BinaryOp::Mul, atom, factor), width)
            };
            match (self.as_constant(multiple), total) {
                (Some(value), _) => constant = constant.wrapping_add(value) & mask(width),
                (None, None) => total = Some(multiple),
                (None, Some(rest)) => {
                    total = Some(self.intern(Kind::Binary(BinaryOp::Add, rest, multiple), width))
                }
            }
        }
        match total {
            None => self.constant(width, constant),
            Some(total) if constant == 0 => total,
            Some(total) => {
                let constant = self.constant(width, constant);
                self.intern(Kind::Binary(BinaryOp::Add, total, constant), width)
            }
        }
    }
}
