//! Whether one state covers another, and carrying a polyhedron over into another's symbols.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::facts::Relation;
use crate::{Affine, Empty, LARGEST, Pair, Polyhedron, Range, Symbol, usual_window};
use cinch_domains::Lattice;

/// A form for each of some symbols. The others stand for themselves.
#[derive(Clone, Debug, Default)]
pub struct Substitution(pub(crate) FxHashMap<Symbol, Affine>);

impl Substitution {
    /// Absent if the result is too large.
    pub fn apply(&self, form: &Affine) -> Option<Affine> {
        form.substituted(|symbol| self.0.get(&symbol))
    }

    pub fn identity(symbols: impl IntoIterator<Item = Symbol>) -> Self {
        Self(symbols.into_iter().map(|symbol| (symbol, symbol.into())).collect())
    }

    fn has(&self, symbol: Symbol) -> bool {
        self.0.contains_key(&symbol)
    }
}

impl Polyhedron {
    /// Values for the symbols of this polyhedron, under which it holds and the left form of each pair has the bits of the
    /// right one, for any solution of `other`. That may get new symbols. The symbols in `kept` stand for themselves.
    ///
    /// The values are guessed, and then everything is checked.
    pub fn cover(&self, other: &mut Self, kept: &FxHashSet<Symbol>, pairs: &[Pair]) -> Option<Substitution> {
        let mut values = Substitution::identity(kept.iter().copied());
        self.charge(20 + 4 * self.ranges.len() + 20 * pairs.len() + 10 * self.constraints.len());
        let mut waiting: Vec<&Pair> = pairs.iter().collect();
        waiting.sort_by_key(|pair| (pair.sides[0].terms().len(), std::cmp::Reverse(pair.bits)));
        while !waiting.is_empty() {
            let count = waiting.len();
            waiting.retain(|pair| !self.solve_pair(other, pair, &mut values));
            if waiting.len() == count {
                let symbol = waiting[0].sides[0].symbols().find(|&symbol| !values.has(symbol))?;
                values.0.insert(symbol, self.guess_for(symbol, other));
            }
        }
        for &(symbol, _) in &self.ranges {
            values.0.entry(symbol).or_insert_with(|| self.guess_for(symbol, other));
        }
        let agrees = |Pair { sides, bits }: &Pair| {
            let distance = values.apply(&sides[0]).map(|own| other.resolve(&(&own - &sides[1])));
            distance.is_some_and(|distance| other.is_multiple(&distance, *bits))
        };
        let is_in_range = |(symbol, range): &(Symbol, Range)| {
            let value = other.resolve(&values.0[symbol]);
            other.rough_range(&value).leq(range) || other.range(&value).leq(range)
        };
        let holds = |form: &Affine| {
            values.apply(form).is_some_and(|form| other.constraints.contains(&form) || other.entails(&form))
        };
        let is_known = |fact: &crate::Fact| {
            let mut fact = fact.clone();
            fact.forms_mut().all(|form| values.apply(form).map(|new| *form = other.resolve(&new)).is_some())
                && (other.facts.iter().any(|known| known.is_same_as(&fact))
                    || fact.relation == Relation::Nonzero && other.is_nonzero(&fact.input))
        };
        let defines = |(symbol, form): &(Symbol, Affine)| {
            values.apply(form).is_some_and(|form| other.are_equal(&form, &values.0[symbol]))
        };
        let is_covered = pairs.iter().all(agrees)
            && self.ranges.iter().all(is_in_range)
            && self.constraints.iter().all(holds)
            && self.definitions.iter().all(defines)
            && self.facts.iter().all(is_known);
        is_covered.then_some(values)
    }

    fn guess_for(&self, symbol: Symbol, other: &Self) -> Affine {
        if other.has(symbol) { symbol.into() } else { self.range_of(symbol).low().into() }
    }

    fn is_multiple(&self, form: &Affine, bits: u32) -> bool {
        let modulus = 1i128 << bits;
        if bits == Pair::EXACT {
            return self.is_within(form, 0, 0);
        }
        let is_evident = |form: &Affine| form.stride() % modulus == 0 && form.constant % modulus == 0;
        is_evident(form)
            || self
                .facts
                .iter()
                .any(|fact| fact.is_congruence(bits) && is_evident(&(form - &(&fact.result - &fact.input))))
            || self.range(form).as_single().is_some_and(|value| value % modulus == 0)
    }

    /// Tells whether the pair has no symbol left without a value.
    fn solve_pair(
        &self,
        other: &mut Self,
        Pair { sides: [own, theirs], bits }: &Pair,
        values: &mut Substitution,
    ) -> bool {
        let mut unknown = own.terms().iter().filter(|term| !values.has(term.0));
        let (Some(&(symbol, factor)), None) = (unknown.next(), unknown.next()) else {
            return own.symbols().all(|symbol| values.has(symbol));
        };
        let range = self.range_of(symbol).image(factor.into(), 0);
        let value = values.apply(&(own.part(|other, _| other != symbol) + own.constant)).and_then(|rest| {
            let mut wanted = other.resolve(&(theirs - &rest));
            if *bits == Pair::EXACT {
                // It is a true size or position, so it lies in the window whatever is known of it.
                if range == usual_window(*bits) && own.as_symbol().is_some() {
                    other.assume_within(&wanted, &range).ok()?;
                }
            } else if !other.is_within(&wanted, range.low(), range.high()) {
                let is_full =
                    range.high() - range.low() >= (1 << bits) - 1 && range.low().abs() < LARGEST / 2;
                wanted = if is_full {
                    other.congruent_symbol(&wanted, *bits, range.low())
                } else {
                    other.shifted_into(&wanted, *bits, range.low())?
                };
            }
            let constant = || {
                other.range(&wanted).as_single().and_then(|value| Affine::from(value).divided(factor.into()))
            };
            wanted.divided(factor.into()).or_else(constant).filter(Affine::is_tame)
        });
        values.0.insert(symbol, value.unwrap_or_else(|| self.guess_for(symbol, other)));
        true
    }

    /// Adds what another polyhedron says, where each of its `pins` is what the pinned symbol of `values` is here. Yields
    /// what the other's symbols are here.
    pub fn import(
        &mut self,
        other: &Self,
        pins: &[(Symbol, Affine)],
        values: &Substitution,
    ) -> Result<Substitution, Empty> {
        self.charge(20 + 10 * other.size());
        let mut images = Substitution::default();
        for (pinned, form) in pins {
            let is_small = values.0[pinned].terms().len() <= 3
                && values.0[pinned].terms().iter().all(|term| term.1.abs() <= 1 << 16);
            if let Some(symbol) = form.as_symbol().filter(|_| is_small) {
                images.0.entry(symbol).or_insert_with(|| values.0[pinned].clone());
            }
        }
        for &(symbol, range) in &other.ranges {
            match images.0.get(&symbol) {
                Some(image) => self.assume_within(image, &range)?,
                None => drop(images.0.insert(symbol, self.fresh(range))),
            }
        }
        let equations = pins.iter().map(|(pinned, form)| (values.0[pinned].clone(), form));
        for (own, form) in
            equations.chain(other.definitions.iter().map(|(symbol, form)| (images.0[symbol].clone(), form)))
        {
            images.apply(form).map_or(Ok(()), |form| self.assume_zero(&(&form - &own)))?;
        }
        for form in other.constraints.iter().filter_map(|form| images.apply(form)) {
            self.assume(&form)?;
        }
        for mut fact in other.facts.iter().cloned() {
            if fact.forms_mut().all(|form| images.apply(form).map(|new| *form = self.resolve(&new)).is_some())
                && !self.facts.iter().any(|known| known.is_same_as(&fact))
            {
                self.remember(fact.clone());
                self.propagating(|own, agenda| own.apply(&fact, agenda))?;
            }
        }
        Ok(images)
    }

    pub fn symbols(&self) -> impl Iterator<Item = Symbol> {
        self.ranges.iter().map(|known| known.0)
    }
}
