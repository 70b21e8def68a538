//! Universal quantifiers, by instantiation on the reads of arrays (E-matching).
//!
//! A quantifier is a free bit that implies each instance of its body. Any set of instances is sound for a proof, and a
//! model need not satisfy the rest. Offsets are in bytes, so a read is matched by solving its offset for the variables.

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::eval::to_signed;
use crate::node::{Kind, Symbol, TermId};
use crate::{BinaryOp, Substitution, Terms};

/// A series of symbols that no program uses, and that is in the scope of no invariant.
const QUANTIFIER_BITS: u64 = 6 << 32;
/// An instance can bring new reads, which bring new instances.
const MOST_GENERATIONS: usize = 6;
const MOST_INSTANCES: usize = 8192;
/// For a variable that no read binds together with the others.
const MOST_CANDIDATES: usize = 12;

type Binding = Vec<(TermId, TermId)>;

pub(crate) struct Quantifier {
    variables: Vec<TermId>,
    body: TermId,
    /// The terms of the body that depend on a variable.
    open: FxHashSet<TermId>,
    /// The array and the offset of each read among those.
    triggers: Vec<(Symbol, TermId)>,
}

/// What the conditions and the instances so far contain.
#[derive(Default)]
struct Ground {
    seen: FxHashSet<TermId>,
    quantifiers: Vec<TermId>,
    reads: FxHashMap<Symbol, Vec<TermId>>,
    variables: Vec<TermId>,
}

impl Ground {
    fn add(&mut self, terms: &Terms, mut pending: Vec<TermId>) {
        while let Some(term) = pending.pop() {
            match terms.kind(term) {
                _ if !self.seen.insert(term) => continue,
                Kind::Select(array, index) => self.reads.entry(array).or_default().push(index),
                Kind::Variable(_) if terms.quantifiers.contains_key(&term) => self.quantifiers.push(term),
                Kind::Variable(_) => self.variables.push(term),
                _ => {}
            }
            pending.extend(terms.kind(term).operands());
        }
    }
}

impl Terms {
    /// A bit that is true only if `body` holds for all values of the variables for which `guard` does.
    pub fn for_all(&mut self, variables: &[TermId], guard: TermId, body: TermId) -> TermId {
        let mut open: FxHashSet<TermId> = variables.iter().copied().collect();
        if variables.iter().any(|&own| !matches!(self.kind(own), Kind::Variable(_))) {
            return self.constant(1, 1);
        }
        let guarded = self.implies(guard, body);
        let subterms = self.subterms([guard, body, guarded]);
        for &term in &subterms {
            if self.kind(term).operands().iter().any(|operand| open.contains(operand)) {
                open.insert(term);
            }
        }
        let body = if open.contains(&guard) { guarded } else { body };
        let reads =
            self.subterms([body]).into_iter().filter(|term| open.contains(term)).map(|term| self.kind(term));
        let triggers = reads
            .filter_map(
                |kind| if let Kind::Select(array, index) = kind { Some((array, index)) } else { None },
            )
            .collect();
        let known = self
            .quantifiers
            .iter()
            .find(|(_, own)| own.body == body && own.variables == variables)
            .map(|(&bit, _)| bit);
        known.unwrap_or_else(|| {
            let bit = self.variable(Symbol(QUANTIFIER_BITS | self.quantifiers.len() as u64), 1);
            self.quantifiers
                .insert(bit, Arc::new(Quantifier { variables: variables.to_vec(), body, open, triggers }));
            bit
        })
    }

    /// What the quantifiers in the conditions say of the elements that those read. Each holds in any case.
    pub fn instances(&mut self, conditions: &[TermId]) -> Vec<TermId> {
        let (mut ground, mut instances, mut done) = (Ground::default(), Vec::new(), FxHashSet::default());
        let mut new = if self.quantifiers.is_empty() { Vec::new() } else { conditions.to_vec() };
        for _ in 0..MOST_GENERATIONS {
            if new.is_empty() {
                break;
            }
            ground.add(self, std::mem::take(&mut new));
            for &bit in &ground.quantifiers {
                let quantifier = self.quantifiers[&bit].clone();
                for binding in quantifier.bindings(self, &ground) {
                    if done.len() < MOST_INSTANCES && done.insert((bit, binding.clone())) {
                        let mut substitution = Substitution::of(binding);
                        let is_closed =
                            |_: &mut Self, term| (!quantifier.open.contains(&term)).then_some(term);
                        let instance = substitution.apply_with(self, quantifier.body, is_closed);
                        new.push(self.implies(bit, instance));
                    }
                }
            }
            instances.extend(&new);
        }
        instances
    }
}

impl Quantifier {
    fn bindings(&self, terms: &mut Terms, ground: &Ground) -> Vec<Binding> {
        let (mut whole, mut parts) = (Vec::new(), Vec::new());
        for &(array, pattern) in &self.triggers {
            for &index in ground.reads.get(&array).into_iter().flatten() {
                for keeps_atoms in [true, false].into_iter().take(self.variables.len()) {
                    let mut binding = Binding::new();
                    if self.solve(terms, (pattern, index), keeps_atoms, &mut binding).is_some() {
                        binding.sort_unstable();
                        if binding.len() == self.variables.len() {
                            whole.push(binding)
                        } else {
                            parts.extend(binding)
                        }
                    }
                }
            }
        }
        if parts.is_empty() && !self.triggers.is_empty() {
            return whole;
        }
        let mut combined = vec![Binding::new()];
        for &variable in &self.variables {
            let mut values: Vec<TermId> =
                parts.iter().filter(|own| own.0 == variable).map(|own| own.1).collect();
            if values.is_empty() {
                values.push(terms.constant(terms.width(variable), 0));
                values.extend(
                    ground.variables.iter().filter(|&&own| terms.width(own) == terms.width(variable)),
                );
            }
            values.sort_unstable();
            values.dedup();
            let extended = |binding: &Binding| {
                values
                    .iter()
                    .take(MOST_CANDIDATES)
                    .map(|&value| [&binding[..], &[(variable, value)]].concat())
                    .collect::<Vec<_>>()
            };
            combined = combined.iter().flat_map(extended).take(MOST_INSTANCES).collect();
        }
        whole.extend(combined);
        whole
    }

    /// Binds the pattern's variables so that it may equal the target. Absent if it evidently cannot.
    fn solve(
        &self,
        terms: &mut Terms,
        (pattern, target): (TermId, TermId),
        keeps_atoms: bool,
        binding: &mut Binding,
    ) -> Option<()> {
        let (width, is_open) = (terms.width(pattern), |term| self.open.contains(&term));
        let target = terms.resize(target, width, false);
        let inner = match terms.kind(pattern) {
            Kind::Variable(_) => {
                binding.extend(binding.iter().all(|own| own.0 != pattern).then_some((pattern, target)));
                return Some(());
            }
            Kind::Concat(high, low) if !is_open(low) => {
                (high, terms.extract(target, terms.width(low), terms.width(high)))
            }
            Kind::Concat(_, inner) | Kind::SignExtend(inner) | Kind::Extract(inner, 0) => (inner, target),
            Kind::Ite(_, yes, no) => {
                (if is_open(yes) { yes } else { Some(no).filter(|&no| is_open(no))? }, target)
            }
            Kind::Binary(BinaryOp::Add | BinaryOp::Mul, ..) => {
                return self.solve_sum(terms, (pattern, target), keeps_atoms, binding);
            }
            _ => return None,
        };
        self.solve(terms, inner, keeps_atoms, binding)
    }

    /// Divides what the rest of the sum leaves by each stride in turn, the largest first. With `keeps_atoms`, an unknown
    /// goes whole to the first stride that divides its factor, as in a read with the same subscripts.
    fn solve_sum(
        &self,
        terms: &mut Terms,
        (pattern, target): (TermId, TermId),
        keeps_atoms: bool,
        binding: &mut Binding,
    ) -> Option<()> {
        let (width, sum) = (terms.width(pattern), terms.as_sum(pattern));
        let (mut strides, closed): (Vec<(TermId, u128)>, Vec<_>) =
            sum.terms().iter().partition(|own| self.open.contains(&own.0));
        let mut rest = terms.with_constant(BinaryOp::Sub, target, sum.constant);
        for (atom, factor) in closed {
            let multiple = terms.with_constant(BinaryOp::Mul, atom, factor);
            rest = terms.binary(BinaryOp::Sub, rest, multiple);
        }
        strides.sort_by_key(|own| std::cmp::Reverse(to_signed(width, own.1).unsigned_abs()));
        for (position, &(atom, factor)) in strides.iter().enumerate().filter(|own| own.1.0 != pattern) {
            let (stride, left, is_last) =
                (to_signed(width, factor), terms.as_sum(rest), position + 1 == strides.len());
            let (constant, divides) =
                (to_signed(width, left.constant), |factor| to_signed(width, factor) % stride == 0);
            let is_exact = left.terms().iter().all(|own| divides(own.1));
            let quotient = if is_exact && is_last && constant % stride != 0 {
                return None;
            } else if is_exact || keeps_atoms && !is_last {
                let mut quotient = terms.constant(width, constant.div_euclid(stride) as u128);
                for &(own, factor) in left.terms().iter().filter(|own| divides(own.1)) {
                    let multiple =
                        terms.with_constant(BinaryOp::Mul, own, (to_signed(width, factor) / stride) as u128);
                    quotient = terms.binary(BinaryOp::Add, quotient, multiple);
                }
                quotient
            } else {
                terms.with_constant(BinaryOp::UDiv, rest, factor)
            };
            let taken = terms.with_constant(BinaryOp::Mul, quotient, factor);
            rest = terms.binary(BinaryOp::Sub, rest, taken);
            self.solve(terms, (atom, quotient), keeps_atoms, binding)?;
        }
        Some(())
    }
}
