//! Refutes comparisons of sums over the integers, which takes a circuit of adders thousands of conflicts.
//!
//! A word is an integer in the range of its sign. A sum of words is congruent to a sum of those integers, and how often
//! it wraps is a case to be split on. Whatever is not a sum is a variable with the bounds that are known of it.

mod cases;
mod elimination;

use cinch_domains::{Interval, Linear};
use cinch_ir::OverflowOp as Arithmetic;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::eval::{mask, to_signed};
use crate::node::{Kind, TermId};
use crate::{BinaryOp, CompareOp, OverflowOp, Terms};
use cases::{Cases, Wrap};
use elimination::{Constraints, Grounds, Sum};

/// Wider sums would leave no room in an `i128`.
const WIDEST: u32 = 72;
const NARROWEST: u32 = 8;
/// A deeper part of a term counts as a variable. This bounds the recursion.
const DEEPEST: u32 = 40;
const MOST_COMPARISONS: usize = 128;
const MOST_EARLY_CASES: i128 = 1 << 16;
const WORK_PER_STEP: u64 = 15;

/// Whether this module knows what the term says.
pub(crate) fn is_comparison(terms: &Terms, term: TermId) -> bool {
    match terms.kind(term) {
        Kind::Compare(_, a, _) | Kind::Overflows(_, a, _) => (NARROWEST..=WIDEST).contains(&terms.width(a)),
        _ => false,
    }
}

struct Translation<'a, F> {
    terms: &'a mut Terms,
    holds: &'a mut F,
    /// Each with the truth that is guessed for it. A position is a bit of the grounds.
    literals: Vec<(TermId, bool)>,
    bounds: Vec<Interval>,
    residues: FxHashMap<TermId, Sum>,
    values: FxHashMap<(TermId, bool), Sum>,
    inequalities: Vec<Sum>,
    wraps: Vec<Wrap>,
}

fn range_of(width: u32, is_signed: bool) -> Interval {
    if is_signed { Interval::all(width) } else { Interval::up_to(mask(width) as i128) }
}

impl<F: FnMut(&mut Terms, TermId) -> bool> Translation<'_, F> {
    fn literal(&mut self, condition: TermId) -> Option<(Grounds, bool)> {
        let holds = (self.holds)(self.terms, condition);
        let known = self.literals.iter().position(|literal| literal.0 == condition);
        let position = known.unwrap_or(self.literals.len());
        if position == MOST_COMPARISONS {
            return None;
        }
        self.literals.extend(known.is_none().then_some((condition, holds)));
        Some((Grounds { comparisons: 1 << position, cases: 0 }, holds))
    }

    fn variable(&mut self, bounds: Interval) -> Sum {
        let variable = Sum::of(Linear::of(self.bounds.len() as u32));
        self.bounds.push(bounds);
        self.between(&variable, bounds);
        variable
    }

    fn between(&mut self, sum: &Sum, Interval { low, high }: Interval) {
        self.inequalities.extend([sum.scaled(1, -low), sum.scaled(-1, high)].into_iter().flatten());
    }

    fn known_range(&self, term: TermId, is_signed: bool) -> Interval {
        let facts = self.terms.facts(term);
        if is_signed { facts.signed() } else { facts.unsigned().map(|bound| bound as i128) }
    }

    /// An integer that is congruent to the term. If the term is a variable, that gets the given sign.
    fn residue(&mut self, term: TermId, is_signed: bool, depth: u32) -> Sum {
        if let Some(known) = self.residues.get(&term) {
            return known.clone();
        }
        let sum = (depth < DEEPEST).then(|| self.operation(term, is_signed, depth + 1)).flatten();
        let sum = sum.unwrap_or_else(|| self.variable(self.known_range(term, is_signed)));
        self.residues.insert(term, sum.clone());
        sum
    }

    fn operation(&mut self, term: TermId, is_signed: bool, depth: u32) -> Option<Sum> {
        let (width, kind) = (self.terms.width(term), self.terms.kind(term));
        let constant = |operand| self.terms.as_constant(operand);
        match kind {
            _ if kind.operands().iter().any(|&operand| self.terms.width(operand) > WIDEST) => None,
            Kind::Constant(bits) => Some(Sum::of(Linear::constant(to_signed(width, bits)))),
            Kind::Binary(BinaryOp::Add, a, b) => {
                self.residue(a, is_signed, depth).combined(1, &self.residue(b, is_signed, depth), 1)
            }
            Kind::Binary(BinaryOp::Mul, a, factor) => {
                let factor = to_signed(width, constant(factor)?);
                self.residue(a, is_signed, depth).scaled(factor, 0)
            }
            Kind::Binary(BinaryOp::Xor, a, ones) if constant(ones) == Some(mask(width)) && width > 1 => {
                self.residue(a, is_signed, depth).scaled(-1, -1)
            }
            Kind::Binary(op @ (BinaryOp::UDiv | BinaryOp::URem), a, divisor) => {
                let divisor = constant(divisor).filter(|&divisor| divisor > 0)?;
                if op == BinaryOp::UDiv {
                    return self.quotient(a, divisor as i128, depth);
                }
                let quotient = self.terms.with_constant(BinaryOp::UDiv, a, divisor);
                self.residue(a, false, depth).combined(
                    1,
                    &self.residue(quotient, false, depth),
                    -(divisor as i128),
                )
            }
            Kind::Ite(condition, yes, no) => {
                let (grounds, holds) = self.literal(condition)?;
                Some(self.residue(if holds { yes } else { no }, is_signed, depth).given(grounds))
            }
            Kind::SignExtend(a) => self.value(a, true, depth),
            Kind::Concat(high, low) if constant(high).or(constant(low)).is_some() => self
                .value(low, false, depth)?
                .combined(1, &self.residue(high, false, depth), 1 << self.terms.width(low)),
            Kind::Extract(a, 0) => Some(self.residue(a, is_signed, depth)),
            Kind::Extract(a, low) => self.quotient(a, 1 << low, depth),
            _ => None,
        }
    }

    fn quotient(&mut self, dividend: TermId, divisor: i128, depth: u32) -> Option<Sum> {
        let (value, quotient) = (
            self.value(dividend, false, depth)?,
            self.variable(self.known_range(dividend, false).map(|bound| bound / divisor)),
        );
        self.between(&value.combined(1, &quotient, -divisor)?, Interval::up_to(divisor - 1));
        Some(quotient)
    }

    /// The integer that the term is.
    fn value(&mut self, term: TermId, is_signed: bool, depth: u32) -> Option<Sum> {
        if let Some(known) = self.values.get(&(term, is_signed)) {
            return Some(known.clone());
        }
        let (sum, known) = (self.residue(term, is_signed, depth), self.known_range(term, is_signed));
        let value = self.wrapped(sum, self.terms.width(term), is_signed, None)?;
        self.between(&value, known);
        self.values.insert((term, is_signed), value.clone());
        Some(value)
    }

    fn wrapped(&mut self, sum: Sum, width: u32, is_signed: bool, does_wrap: Option<Grounds>) -> Option<Sum> {
        let range = range_of(width, is_signed);
        let add = |total, &(variable, factor): &(u32, i128)| {
            let part =
                Interval::exact(Arithmetic::Mul, self.bounds[variable as usize], Interval::single(factor))?;
            Interval::exact(Arithmetic::Add, total, part)
        };
        let bounds = sum.form.terms().iter().try_fold(Interval::single(sum.form.constant), add)?;
        let times = Interval::exact(Arithmetic::Sub, bounds, Interval::single(range.low))?
            .map(|bound| bound >> width);
        if times.low == times.high && does_wrap.is_none() {
            return sum.scaled(1, times.low.checked_mul(-1 << width)?);
        }
        let value = self.variable(range).given(sum.grounds);
        self.wraps.push(Wrap { value: value.clone(), sum, width, least: range.low, times, does_wrap });
        Some(value)
    }

    /// Asserts a comparison, or lists the operands that are enough to give a condition its truth.
    fn explain(&mut self, condition: TermId, pending: &mut Vec<TermId>) {
        match self.terms.kind(condition) {
            _ if is_comparison(self.terms, condition) => drop(self.assert(condition)),
            Kind::Binary(op @ (BinaryOp::And | BinaryOp::Or), a, b) => {
                let settling = [a, b]
                    .into_iter()
                    .find(|&operand| (self.holds)(self.terms, operand) == (op == BinaryOp::Or));
                pending.extend(settling.map_or(vec![a, b], |operand| vec![operand]));
            }
            Kind::Ite(choice, yes, no) => {
                pending.extend([choice, if (self.holds)(self.terms, choice) { yes } else { no }])
            }
            kind => {
                pending.extend(kind.operands().into_iter().filter(|&operand| self.terms.width(operand) == 1))
            }
        }
    }

    fn assert(&mut self, comparison: TermId) -> Option<()> {
        let (grounds, holds) = self.literal(comparison)?;
        match self.terms.kind(comparison) {
            Kind::Compare(CompareOp::Eq, a, b) => {
                let (difference, width) =
                    (self.residue(a, true, 0).minus(&self.residue(b, true, 0))?, self.terms.width(a));
                let difference = self.wrapped(difference, width, false, None)?.given(grounds);
                self.inequalities.push(if holds {
                    difference.scaled(-1, 0)?
                } else {
                    difference.scaled(1, -1)?
                });
            }
            Kind::Compare(op, a, b) => {
                assert!(matches!(op, CompareOp::ULt | CompareOp::SLt), "the normal form has no other order");
                let [a, b] = [a, b].map(|side| self.value(side, op == CompareOp::SLt, 0));
                let excess = a?.minus(&b?)?.given(grounds);
                self.inequalities.push(if holds { excess.scaled(-1, -1)? } else { excess });
            }
            Kind::Overflows(op, a, b) if !matches!(op, OverflowOp::SignedMul | OverflowOp::UnsignedMul) => {
                let (is_signed, width, sign) = (
                    op.is_signed(),
                    self.terms.width(a),
                    if op.operation() == BinaryOp::Add { 1 } else { -1 },
                );
                let exact = self.value(a, is_signed, 0)?.combined(1, &self.value(b, is_signed, 0)?, sign)?;
                if holds {
                    self.wrapped(exact, width, is_signed, Some(grounds))?;
                } else {
                    self.between(&exact.given(grounds), range_of(width, is_signed));
                }
            }
            _ => {}
        }
        Some(())
    }
}

/// A condition that always holds, and that a guess at the truth of the comparisons breaks. Only those count that give
/// the conditions their truth. Also yields the work that it took.
pub(crate) fn lemma<F: FnMut(&mut Terms, TermId) -> bool>(
    terms: &mut Terms,
    conditions: &[TermId],
    holds: &mut F,
) -> (Option<TermId>, u64) {
    let (literals, bounds, residues, values, inequalities, wraps) = Default::default();
    let mut translation =
        Translation { terms, holds, literals, bounds, residues, values, inequalities, wraps };
    let (mut pending, mut seen, mut explained) = (conditions.to_vec(), FxHashSet::default(), 0);
    // The conditions of choices in a sum are explained too.
    while let Some(condition) = pending.pop().or_else(|| {
        explained += 1;
        translation.literals.get(explained - 1).map(|literal| literal.0)
    }) {
        if seen.insert(condition) {
            translation.explain(condition, &mut pending);
        }
    }
    let Translation { literals, inequalities, mut wraps, .. } = translation;
    // A truncation has too many cases to try, unless the others have bounded its operand first.
    wraps.sort_by_key(|wrap| wrap.times.high.saturating_sub(wrap.times.low) > MOST_EARLY_CASES);
    let mut cases =
        Cases { constraints: Constraints { equations: Vec::new(), inequalities }, steps: seen.len() as u64 };
    let lemma = cases.split(&mut wraps, 0).err().map(|grounds| {
        let used =
            literals.iter().enumerate().filter(|(position, _)| grounds.comparisons >> position & 1 == 1);
        let opposites: Vec<TermId> = used
            .map(|(_, &(condition, holds))| if holds { terms.not(condition) } else { condition })
            .collect();
        terms.any(opposites)
    });
    (lemma, cases.steps * WORK_PER_STEP)
}
