//! Sums in a normal form: multiples of atoms in the order of their ids, then a constant.

use smallvec::SmallVec;

use super::Rule;
use crate::eval::{mask, odd_inverse, sign_bit};
use crate::node::{Kind, TermId};
use crate::{BinaryOp, Terms};

/// A longer sum counts as one atom, so that adding to it takes constant time and shares its adders.
const MOST_ATOMS: usize = 6;

type Multiples = SmallVec<[(TermId, u128); 2 * MOST_ATOMS]>;

#[derive(Default)]
struct Sum {
    /// Sorted by atom, with no zero factors.
    multiples: Multiples,
    constant: u128,
}

impl Sum {
    fn add(&mut self, width: u32, other: &Self, scale: u128) {
        self.constant = self.constant.wrapping_add(other.constant.wrapping_mul(scale)) & mask(width);
        for &(atom, factor) in &other.multiples {
            let factor = factor.wrapping_mul(scale) & mask(width);
            match self.multiples.binary_search_by_key(&atom, |multiple| multiple.0) {
                Ok(at) => self.multiples[at].1 = self.multiples[at].1.wrapping_add(factor) & mask(width),
                Err(at) => self.multiples.insert(at, (atom, factor)),
            }
        }
        self.multiples.retain(|multiple| multiple.1 != 0);
    }
}

impl Terms {
    /// `a + scale * b`.
    pub(super) fn add_scaled(&mut self, a: TermId, b: TermId, scale: u128) -> TermId {
        let width = self.width(a);
        let (mut sum, addend) = (self.as_sum(a), self.as_sum(b));
        let parts = |sum: &Sum| sum.multiples.len() + usize::from(sum.constant != 0);
        let parts_before = parts(&sum) + parts(&addend);
        sum.add(width, &addend, scale);
        if parts(&sum) < parts_before {
            self.fire(Rule::LinearSum);
        }
        if sum.multiples.len() > MOST_ATOMS {
            sum = self.as_offset_atom(a);
            sum.add(width, &self.as_offset_atom(b), scale);
        }
        self.build_sum(width, &sum)
    }

    pub(super) fn scale(&mut self, term: TermId, factor: u128) -> TermId {
        let width = self.width(term);
        let mut sum = Sum::default();
        sum.add(width, &self.as_sum(term), factor);
        self.build_sum(width, &sum)
    }

    /// Sides for `a == b` that share no atom, if they differ from `a` and `b`.
    pub(super) fn balance(&mut self, a: TermId, b: TermId) -> Option<(TermId, TermId)> {
        let width = self.width(a);
        let (mut difference, right) = (self.as_sum(a), self.as_sum(b));
        let atoms_before = difference.multiples.len() + right.multiples.len();
        let both_have_constants = difference.constant != 0 && right.constant != 0;
        difference.add(width, &right, mask(width));
        let target = difference.constant.wrapping_neg() & mask(width);
        let sides = match difference.multiples[..] {
            [] => (self.constant(width, 0), self.constant(width, target)),
            [(atom, factor)] if factor & 1 == 1 => {
                (atom, self.constant(width, target.wrapping_mul(odd_inverse(factor))))
            }
            _ if difference.multiples.len() == atoms_before && !both_have_constants => return None,
            _ => {
                let (mut left, mut right) = (Sum::default(), Sum { constant: target, ..Sum::default() });
                for &(atom, factor) in &difference.multiples {
                    if factor <= sign_bit(width) {
                        left.multiples.push((atom, factor));
                    } else {
                        right.multiples.push((atom, factor.wrapping_neg() & mask(width)));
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
            Kind::Constant(constant) => return Sum { constant, ..Sum::default() },
            Kind::Binary(BinaryOp::Add, rest, last) => {
                self.as_constant(last).map_or((term, 0), |c| (rest, c))
            }
            _ => (term, 0),
        };
        Sum { multiples: Multiples::from_slice(&[self.as_multiple(rest)]), constant }
    }

    fn as_sum(&self, term: TermId) -> Sum {
        let whole = self.as_offset_atom(term);
        let [(mut rest, 1)] = whole.multiples[..] else { return whole };
        let mut multiples = Multiples::new();
        while let Kind::Binary(BinaryOp::Add, earlier, last) = self.kind(rest) {
            if multiples.len() + 1 == MOST_ATOMS {
                return whole;
            }
            multiples.push(self.as_multiple(last));
            rest = earlier;
        }
        multiples.push(self.as_multiple(rest));
        // Sums that were atoms may repeat one another's atoms, or come out of order.
        let mut sum = Sum::default();
        sum.add(self.width(term), &Sum { multiples, constant: whole.constant }, 1);
        sum
    }

    fn build_sum(&mut self, width: u32, sum: &Sum) -> TermId {
        let (mut total, mut constant) = (None, sum.constant);
        for &(atom, factor) in &sum.multiples {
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
