//! Guesses which inequalities may hold on both sides of a join. None of it is trusted: the join finds each one's bound.

use rustc_hash::FxHashSet;

use crate::basis::Basis;
use crate::{Affine, Polyhedron, Range, Symbol};

/// A bound that no code has stated is kept if it is this close to zero. Others mostly restate the ranges.
pub(crate) const NEAR: i128 = 4096;
const MOST_TERMS: usize = 9;
const LARGEST_FACTOR: u64 = 1 << 16;
/// Fourier-Motzkin elimination of one symbol may make so many inequalities.
const MOST_COMBINATIONS: usize = 48;
const MOST_VARIANTS: usize = 160;

/// What one side says of the symbols of the result.
#[derive(Default)]
pub(crate) struct Projection {
    pub equations: Vec<Affine>,
    pub inequalities: Vec<Affine>,
}

pub(crate) fn is_modest(form: &Affine) -> bool {
    (2..=MOST_TERMS).contains(&form.terms().len())
        && form.terms().iter().all(|term| term.1.unsigned_abs() <= LARGEST_FACTOR)
}

impl Polyhedron {
    fn sides_of_range(&self, symbol: Symbol) -> impl Iterator<Item = Affine> {
        let (range, form) = (self.range_of(symbol), Affine::from(symbol));
        [-&form + range.high(), form - range.low()]
            .into_iter()
            .filter(|side| side.constant.abs() <= NEAR || range.is_exact())
    }

    /// Eliminates the symbols that the result lacks: by an equation where there is one, and else by Fourier and Motzkin.
    /// Each inequality that this gives is true.
    pub(crate) fn projection(
        &self,
        is_in_result: impl Fn(Symbol) -> bool,
        mut equations: Vec<Affine>,
        constraints: Vec<Affine>,
    ) -> Projection {
        let (mut inequalities, mut solved) = (constraints, Vec::new());
        while let Some(equation) = equations.pop() {
            let gone =
                equation.terms().iter().filter(|term| !is_in_result(term.0)).min_by_key(|term| term.1.abs());
            let Some(&(symbol, _)) = gone else {
                solved.push(equation);
                continue;
            };
            if equation.terms().len() > 2 {
                inequalities.extend(self.sides_of_range(symbol));
            }
            for forms in [&mut equations, &mut inequalities] {
                self.charge(forms.len() / 2);
                forms.retain_mut(|form| {
                    form.factor_of(symbol) == 0
                        || form.without(symbol, &equation).map(|new| *form = new).is_some()
                });
            }
        }
        loop {
            let mut counts: Vec<(Symbol, [usize; 2])> = Vec::new();
            for &(symbol, factor) in
                inequalities.iter().flat_map(Affine::terms).filter(|term| !is_in_result(term.0))
            {
                let at = counts.iter().position(|known| known.0 == symbol).unwrap_or_else(|| {
                    counts.push((symbol, [0; 2]));
                    counts.len() - 1
                });
                counts[at].1[usize::from(factor > 0)] += 1;
            }
            self.charge(inequalities.len());
            let Some(&(symbol, _)) = counts.iter().min_by_key(|(_, [down, up])| down * up) else { break };
            let mut own: Vec<Affine> =
                inequalities.extract_if(.., |form| form.factor_of(symbol) != 0).collect();
            own.sort_by_key(|form| form.terms().len());
            own.splice(0..0, self.sides_of_range(symbol));
            let (up, down): (Vec<_>, Vec<_>) = own.iter().partition(|form| form.factor_of(symbol) > 0);
            let combined = up.iter().flat_map(|up| down.iter().filter_map(|down| up.without(symbol, down)));
            // The first symbols of the result have no range here yet.
            let is_news = |form: &Affine| {
                form.symbols().any(|own| own.0 >= self.next_symbol) || self.rough_bounds(form).low < 0
            };
            for form in combined
                .filter(|form| (1..=MOST_TERMS).contains(&form.terms().len()) && is_news(form))
                .take(MOST_COMBINATIONS)
            {
                self.charge(8);
                match inequalities.iter_mut().find(|known| known.terms() == form.terms()) {
                    Some(known) => known.constant = known.constant.min(form.constant),
                    None => inequalities.push(form),
                }
            }
        }
        Projection { equations: solved, inequalities }
    }

    /// What holds among the forms, which are resolved and lie in their windows: each over the symbols that number
    /// them, and with whether it is an equation. None follows from the others.
    pub fn relations_among(&self, forms: &[Affine], windows: &[Range]) -> Vec<(Affine, bool)> {
        let symbol_of = |position: usize| Symbol(self.next_symbol + position as u32);
        let definitions =
            forms.iter().enumerate().map(|(at, form)| &Affine::from(symbol_of(at)) - form).collect();
        let Projection { equations, inequalities } =
            self.projection(|symbol| symbol.0 >= self.next_symbol, definitions, self.constraints.clone());
        let mut known = self.emptied();
        let numbered: Vec<Affine> = windows.iter().map(|&window| known.fresh(window)).collect();
        let renumbered =
            |form: Affine| form.substituted(|symbol| numbered.get((symbol.0 - self.next_symbol) as usize));
        let bounds = forms.iter().zip(&numbered).flat_map(|(form, own)| {
            let bounds = self.bounds(form);
            [own - bounds.low, -own + bounds.high]
        });
        let mut inequalities: Vec<Affine> =
            inequalities.into_iter().filter_map(renumbered).chain(bounds).collect();
        // A bound that is far from zero mostly follows from a relation.
        inequalities.sort_by_key(|form| (form.constant.abs() > 2, form.terms().len(), form.constant.abs()));
        let equations = equations.into_iter().filter_map(renumbered).map(|form| (form, true));
        let mut relations: Vec<_> =
            equations.chain(inequalities.into_iter().map(|form| (form.reduced(), false))).collect();
        relations.retain(|(form, is_equation)| match is_equation {
            true => !known.is_within(form, 0, 0) && known.assume_zero(form).is_ok(),
            false => !known.entails(form) && known.assume(form).is_ok(),
        });
        relations
    }

    /// What this side says of the result, apart from the constraints in `shared`.
    pub(crate) fn templates(
        &self,
        basis: &Basis,
        side: usize,
        shared: &FxHashSet<&Affine>,
        has_variants: bool,
    ) -> Vec<Affine> {
        let is_in_result = |symbol: Symbol| symbol.0 >= self.next_symbol || basis.kept.contains(&symbol);
        let equations =
            basis.new.iter().rev().map(|(symbol, images)| &Affine::from(*symbol) - &images[side]).collect();
        let own = self.constraints.iter().filter(|form| !shared.contains(form)).cloned().collect();
        let Projection { mut equations, inequalities } = self.projection(is_in_result, equations, own);
        equations.retain(|equation| equation.terms().len() > 1);
        let mut templates = inequalities;
        templates.extend(equations.iter().flat_map(|equation| [equation.clone(), -equation]));
        // Where symbols are equal on this side, an inequality may hold of any of them on the other.
        let mut variants = Vec::new();
        for form in templates
            .iter()
            .chain(self.constraints.iter().filter(|form| shared.contains(form)))
            .filter(|_| has_variants)
        {
            for equation in &equations {
                let common = equation.symbols().filter(|&symbol| form.factor_of(symbol) != 0);
                let rewritten = common.filter_map(|symbol| form.without(symbol, equation));
                variants.extend(
                    rewritten.filter(|new| is_modest(new) && new.terms().len() <= form.terms().len().max(3)),
                );
            }
        }
        self.charge(8 * variants.len());
        variants.sort_by_key(|form| form.terms().len());
        templates.extend(variants.into_iter().take(MOST_VARIANTS));
        templates
    }
}

/// Differences of the places that have changed, with each other and with the others.
pub(crate) fn differences(changed: &[Affine], others: &[Affine]) -> Vec<Affine> {
    let mut templates = Vec::new();
    for (position, own) in changed.iter().enumerate() {
        for other in changed[..position].iter().chain(others) {
            let difference = (own - other).reduced();
            templates.extend([-&difference, difference]);
        }
    }
    templates
}
