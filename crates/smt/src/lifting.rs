//! Lifts choices out of comparisons: `(c ? x + 4 : x) < n` becomes `c ? x + 4 < n : x < n`.
//!
//! Merged paths give a cursor or a length a deep tree of choices among few sums. Comparisons of those sums are shared
//! between conditions, and a lemma about them holds on every path.

use std::rc::Rc;

use rustc_hash::FxHashMap;

use crate::node::{Kind, TermId};
use crate::{BinaryOp, Terms, linear};

/// A term with more stays as it is.
const MOST_CASES: usize = 32;
const MOST_PAIRS: usize = 128;
/// For one condition. The rest of it stays as it is.
const MOST_NEW_TERMS: usize = 200_000;

/// Each value, with the condition under which the term has it. Exactly one of those holds.
type Cases = Rc<[(TermId, TermId)]>;

#[derive(Default)]
pub(crate) struct Lifting {
    cases: FxHashMap<TermId, Cases>,
}

fn add(terms: &mut Terms, cases: &mut Vec<(TermId, TermId)>, value: TermId, condition: TermId) {
    match cases.iter_mut().find(|case| case.0 == value) {
        _ if terms.as_constant(condition) == Some(0) => {}
        Some(case) => case.1 = terms.or(case.1, condition),
        None => cases.push((value, condition)),
    }
}

impl Lifting {
    /// An equivalent condition.
    pub fn apply(&mut self, terms: &mut Terms, root: TermId) -> TermId {
        let (mut pending, most_terms) = (vec![root], terms.len() + MOST_NEW_TERMS);
        while let Some(&term) = pending.last() {
            if !self.cases.contains_key(&term) {
                let waiting = pending.len();
                pending.extend(
                    terms
                        .kind(term)
                        .operands()
                        .into_iter()
                        .filter(|operand| !self.cases.contains_key(operand)),
                );
                if pending.len() > waiting {
                    continue;
                }
                let cases = if terms.len() < most_terms {
                    self.cases_of(terms, term)
                } else {
                    vec![(term, terms.constant(1, 1))]
                };
                self.cases.insert(term, cases.into());
            }
            pending.pop();
        }
        self.whole(terms, root)
    }

    /// The term with its conditions lifted, and its own choices left in.
    fn whole(&self, terms: &Terms, term: TermId) -> TermId {
        if terms.width(term) == 1 { self.cases[&term][0].0 } else { term }
    }

    fn cases_of(&self, terms: &mut Terms, term: TermId) -> Vec<(TermId, TermId)> {
        let (kind, width, always) = (terms.kind(term), terms.width(term), terms.constant(1, 1));
        let mut cases = Vec::new();
        let is_linear = match kind {
            Kind::Binary(BinaryOp::Add, ..) | Kind::Extract(..) | Kind::SignExtend(_) => true,
            Kind::Binary(_, a, b) | Kind::Concat(a, b) => {
                terms.as_constant(a).or(terms.as_constant(b)).is_some()
            }
            _ => linear::is_comparison(terms, term),
        };
        let operands = kind.operands();
        let has_bits = operands.iter().any(|&operand| terms.width(operand) == 1);
        match (kind, &operands[..]) {
            (Kind::Ite(condition, yes, no), _) if width > 1 => {
                let holds = self.whole(terms, condition);
                for (side, is_taken) in [(yes, holds), (no, terms.not(holds))] {
                    for &(value, own) in self.cases[&side].iter() {
                        let both = terms.and(is_taken, own);
                        add(terms, &mut cases, value, both);
                    }
                }
            }
            (Kind::Concat(high, bit), _) if terms.width(bit) == 1 && terms.as_constant(high) == Some(0) => {
                let holds = self.whole(terms, bit);
                for (value, condition) in [(1, holds), (0, terms.not(holds))] {
                    let value = terms.constant(width, value);
                    add(terms, &mut cases, value, condition);
                }
            }
            (_, &[first, ..]) if is_linear && !has_bits => {
                let (left, right) = (&self.cases[&first], &self.cases[&operands[operands.len() - 1]]);
                let pairs = left
                    .iter()
                    .flat_map(|a| right.iter().map(move |b| (a, b)))
                    .filter(|(a, b)| operands.len() == 2 && operands[0] != operands[1] || a == b);
                let are_few = pairs.clone().nth(MOST_PAIRS).is_none();
                for (a, b) in pairs.filter(|_| are_few) {
                    let value = terms
                        .build(kind.map_operands(|operand| if operand == first { a.0 } else { b.0 }), width);
                    let both = terms.and(a.1, b.1);
                    add(terms, &mut cases, value, both);
                }
            }
            _ => {}
        }
        if width == 1 && !cases.is_empty() {
            let holding: Vec<TermId> =
                cases.iter().map(|&(value, condition)| terms.and(value, condition)).collect();
            return vec![(terms.any(holding), always)];
        } else if width == 1 && !kind.is_input() && !operands.is_empty() {
            let lifted = kind.map_operands(|operand| self.whole(terms, operand));
            return vec![(terms.build(lifted, 1), always)];
        }
        if (2..=MOST_CASES).contains(&cases.len()) {
            cases
        } else {
            vec![(cases.first().filter(|_| cases.len() == 1).map_or(term, |only| only.0), always)]
        }
    }
}
