//! Adds conditions to a polyhedron, and propagates what follows for the ranges and the facts.
//!
//! Whatever is too large to record is dropped, which only loses precision.

use smallvec::SmallVec;

use crate::{Affine, Empty, Polyhedron, Range, Symbol, Tableau};
use cinch_domains::Lattice;

/// Two inequalities can tighten each other one step at a time, for as long as the ranges are wide.
const MOST_PROPAGATIONS: usize = 24;
const MOST_TERMS: usize = 10;
/// An equation with a larger factor would soon make other forms too large.
const LARGEST_DEFINING_FACTOR: u64 = 1 << 32;

/// The symbols of which more is known than their constraints and facts have heard.
pub(crate) type Agenda = SmallVec<[Symbol; 8]>;

impl Polyhedron {
    /// That the form is not negative.
    pub fn assume(&mut self, form: &Affine) -> Result<(), Empty> {
        self.propagating(|own, agenda| own.add_inequality(form, agenda))
    }

    pub fn assume_zero(&mut self, form: &Affine) -> Result<(), Empty> {
        self.propagating(|own, agenda| own.add_equation(form, agenda))
    }

    pub fn assume_nonzero(&mut self, form: &Affine) -> Result<(), Empty> {
        self.propagating(|own, agenda| {
            if !own.add_disequation(form, agenda)? {
                own.remember_nonzero(form);
            }
            Ok(())
        })
    }

    pub fn assume_within(&mut self, form: &Affine, range: &Range) -> Result<(), Empty> {
        self.propagating(|own, agenda| own.add_range(form, range, agenda))
    }

    pub(crate) fn propagating(
        &mut self,
        add: impl FnOnce(&mut Self, &mut Agenda) -> Result<(), Empty>,
    ) -> Result<(), Empty> {
        let mut agenda = Agenda::new();
        add(self, &mut agenda)?;
        let (mut done, mut touches_constraints) = (0, false);
        while done < agenda.len().min(MOST_PROPAGATIONS) {
            let symbol = agenda[done];
            done += 1;
            if agenda[done..].contains(&symbol) {
                continue;
            }
            self.charge(2 + self.constraints.len() / 4 + self.facts.len() / 2);
            touches_constraints |= self.propagate_bounds(symbol, &mut agenda)?;
            self.propagate_facts(symbol, &mut agenda)?;
        }
        if touches_constraints {
            self.with_tableau(|_| Some(()))?;
        }
        Ok(())
    }

    /// Tells whether any constraint has the symbol.
    fn propagate_bounds(&mut self, changed: Symbol, agenda: &mut Agenda) -> Result<bool, Empty> {
        let (mut tighter, mut is_constrained) = (SmallVec::<[_; 4]>::new(), false);
        for form in self.constraints.iter().filter(|form| form.factor_of(changed) != 0) {
            is_constrained = true;
            let slack = self.rough_bounds(form).high;
            if slack < 0 {
                return Err(Empty);
            }
            for &(symbol, factor) in form.terms() {
                let (range, factor) = (self.range_of(symbol), i128::from(factor));
                if slack < (range.high() - range.low()) * factor.abs() {
                    let room = slack / factor.abs();
                    let ends = if factor > 0 {
                        (range.high() - room, range.high())
                    } else {
                        (range.low(), range.low() + room)
                    };
                    tighter.push((symbol, ends));
                }
            }
        }
        for (symbol, (low, high)) in tighter {
            self.add_range(&symbol.into(), &Range::between(low, high), agenda)?;
        }
        Ok(is_constrained)
    }

    pub(crate) fn add_range(
        &mut self,
        form: &Affine,
        range: &Range,
        agenda: &mut Agenda,
    ) -> Result<(), Empty> {
        let form = self.resolve(form);
        match (form.terms(), range.as_single()) {
            ([], _) => range.contains(form.constant).then_some(()).ok_or(Empty),
            (&[(symbol, factor)], _) => {
                let own = self.range_of(symbol).preimage(factor.into(), form.constant, range).ok_or(Empty)?;
                self.set_range(symbol, own, agenda)
            }
            (_, Some(value)) => self.add_equation(&(form - value), agenda),
            _ => {
                let range = self.rough_range(&form).meet(range).ok_or(Empty)?;
                self.add_inequality(&(&form - range.low()), agenda)?;
                self.add_inequality(&(-&form + range.high()), agenda)
            }
        }
    }

    fn set_range(&mut self, symbol: Symbol, range: Range, agenda: &mut Agenda) -> Result<(), Empty> {
        let at = self.position_of(symbol).expect("a form has only its polyhedron's symbols");
        let old = std::mem::replace(&mut self.ranges[at].1, range);
        if old == range {
            return Ok(());
        }
        if old.interval() != range.interval() && self.is_constrained(symbol) {
            self.change_tableau(|simplex| simplex.set_bounds(symbol, range.interval()));
        }
        agenda.push(symbol);
        range.as_single().map_or(Ok(()), |value| self.define(symbol, value.into(), agenda))
    }

    pub(crate) fn add_inequality(&mut self, form: &Affine, agenda: &mut Agenda) -> Result<(), Empty> {
        let form = self.resolve(form).reduced();
        let rough = self.rough_bounds(&form);
        if rough.low >= 0 || rough.high < 0 {
            return (rough.low >= 0).then_some(()).ok_or(Empty);
        }
        if form.terms().len() == 1 {
            return self.add_range(&form, &Range::between(0, rough.high), agenda);
        }
        if form.terms().len() > MOST_TERMS || !form.is_tame() || self.implies(&form) {
            return Ok(());
        }
        match self.lower_bound(&-&form, -1) {
            1.. => Err(Empty),
            _ if self.has_fractions() && self.entails(&(-&form - 1)) => Err(Empty),
            0 if self.solve(&form, agenda)? => Ok(()),
            _ => {
                agenda.extend(form.symbols());
                self.push_constraint(form);
                Ok(())
            }
        }
    }

    fn has_fractions(&self) -> bool {
        self.constraints.iter().flat_map(Affine::terms).any(|term| term.1.abs() > 1)
    }

    /// For a reduced form of several terms.
    pub(crate) fn push_constraint(&mut self, form: Affine) {
        self.constraints.retain(|known| known.terms() != form.terms() || known.constant < form.constant);
        if matches!(self.tableau.get_mut(), Tableau::Built(_)) {
            let bounds: SmallVec<[_; 4]> =
                form.symbols().map(|symbol| (symbol, self.range_of(symbol).interval())).collect();
            self.change_tableau(|simplex| {
                bounds.into_iter().for_each(|(symbol, bounds)| simplex.add_symbol(symbol, bounds));
                simplex.add_constraint(&form)
            });
        }
        self.constraints.push(form);
    }

    pub(crate) fn add_equation(&mut self, form: &Affine, agenda: &mut Agenda) -> Result<(), Empty> {
        let form = self.resolve(form);
        if form.terms().len() < 2 {
            return self.add_range(&form, &Range::single(0), agenda);
        }
        let form = form.divided(form.stride()).ok_or(Empty)?;
        if self.is_nonzero(&form) {
            return Err(Empty);
        }
        if !self.solve(&form, agenda)? {
            self.add_inequality(&form, agenda)?;
            self.add_inequality(&-&form, agenda)?;
        }
        Ok(())
    }

    /// Takes the form to be zero, if that eliminates a symbol. The youngest goes, since fewer forms have it.
    fn solve(&mut self, form: &Affine, agenda: &mut Agenda) -> Result<bool, Empty> {
        let is_small = form.terms().len() <= MOST_TERMS
            && form.is_tame()
            && form.terms().iter().all(|term| term.1.unsigned_abs() <= LARGEST_DEFINING_FACTOR);
        let unit = form.terms().iter().rfind(|term| term.1.abs() == 1);
        let Some(&(symbol, sign)) = unit.filter(|_| is_small && self.is_resolved(form)) else {
            return Ok(false);
        };
        let rest = form.part(|other, _| other != symbol) + form.constant;
        self.define(symbol, if sign > 0 { -&rest } else { rest }, agenda).map(|()| true)
    }

    fn define(&mut self, symbol: Symbol, form: Affine, agenda: &mut Agenda) -> Result<(), Empty> {
        let Err(at) = self.definitions.binary_search_by_key(&symbol, |known| known.0) else { return Ok(()) };
        self.charge(4 + self.definitions.len() / 2 + self.constraints.len() / 2);
        let substitute = |old: &mut Affine| {
            if old.factor_of(symbol) != 0
                && let Some(new) = old.substituted(|other| (other == symbol).then_some(&form))
            {
                *old = new;
            }
        };
        self.definitions.iter_mut().for_each(|known| substitute(&mut known.1));
        for fact in self.facts.iter_mut().filter(|fact| fact.mentions(symbol)) {
            fact.forms_mut().for_each(substitute);
            agenda.push(symbol);
            fact.is_due = true;
        }
        self.definitions.insert(at, (symbol, form.clone()));
        let affected: Vec<Affine> =
            self.constraints.extract_if(.., |known| known.factor_of(symbol) != 0).collect();
        if !affected.is_empty() {
            *self.tableau.get_mut() = Tableau::Missing;
        }
        for old in affected {
            let new = self.resolve(&old).reduced();
            if new.terms().len() < 2 {
                self.add_inequality(&new, agenda)?;
            } else if new.terms().len() <= MOST_TERMS && self.rough_bounds(&new).low < 0 {
                agenda.extend(new.symbols());
                self.push_constraint(new);
            }
        }
        let range = *self.range_of(symbol);
        self.add_range(&form, &range, agenda)
    }

    /// Tells whether the polyhedron now implies that the form is not zero.
    pub(crate) fn add_disequation(&mut self, form: &Affine, agenda: &mut Agenda) -> Result<bool, Empty> {
        let form = self.resolve(form);
        let range = self.rough_range(&form);
        if !range.contains(0) {
            return Ok(true);
        }
        let Some(form) = form.divided(form.stride().max(1)) else { return Ok(true) };
        if form.terms().len() < 2 {
            let rest = self.rough_range(&form).without(0).ok_or(Empty)?;
            if !rest.contains(0) {
                return self.add_range(&form, &rest, agenda).map(|()| true);
            }
        }
        for side in [form.clone(), -&form] {
            if self.entails(&side) {
                return self.add_inequality(&(side - 1), agenda).map(|()| true);
            }
        }
        Ok(false)
    }
}
