//! Joins and widenings. Each range and each inequality of the result gets a bound that holds on both sides.

use rustc_hash::FxHashSet;

use crate::basis::{Basis, Pair};
use crate::facts::Fact;
use crate::simplex::Simplex;
use crate::templates::{NEAR, differences, is_modest};
use crate::{Affine, LARGEST, Polyhedron, Range, Symbol, usual_window};
use cinch_domains::{Interval, Lattice};

const STEEPEST_SLOPE: i128 = 1 << 12;
const MOST_CHANGED: usize = 14;
const MOST_RELATED: usize = 20;
const MOST_FLAGS: usize = 6;
const MOST_CONSTRAINTS: usize = 96;

/// How the right side's growth beyond the left is extrapolated.
#[derive(Clone, Copy)]
pub enum Widening<'a> {
    None,
    /// To the next of these ascending numbers or of a type's limits, and a difference to zero.
    ToThresholds(&'a [i128]),
    /// To a type's limits, with no new inequality.
    ToLimits,
    /// The same with no inequality at all.
    ToRanges,
}

pub struct Joined {
    pub polyhedron: Polyhedron,
    /// One for each pair.
    pub forms: Vec<Affine>,
}

struct Join<'a> {
    sides: [&'a Polyhedron; 2],
    widening: Widening<'a>,
    basis: Basis,
    /// The new symbols that are widened, with their range on the left and on both sides.
    grown: Vec<(Symbol, Range, Range)>,
    result: Polyhedron,
}

impl Polyhedron {
    /// The forms must be resolved. `kept` has the symbols of the places that are the same on both sides, and `others` the
    /// forms of those places that are worth relating to the pairs.
    pub fn join(
        &self,
        other: &Self,
        kept: FxHashSet<Symbol>,
        others: &[Affine],
        pairs: &[Pair],
        widening: Widening,
    ) -> Joined {
        let basis = Basis::new(kept, self.next_symbol.max(other.next_symbol));
        let mut join = Join {
            sides: [self, other],
            widening,
            basis,
            grown: Vec::new(),
            result: Self::new(self.shared.clone()),
        };
        self.charge(60 + 4 * join.basis.kept.len() + 40 * pairs.len());
        join.keep_results_of_facts();
        let mut kept: Vec<Symbol> = join.basis.kept.iter().copied().collect();
        kept.sort_unstable();
        for symbol in kept {
            let range = join.range_of_kept(symbol);
            join.result.ranges.push((symbol, range));
        }
        let forms: Vec<Affine> = pairs.iter().map(|pair| join.include(pair)).collect();
        join.result.next_symbol = join.basis.next_symbol;
        if !matches!(widening, Widening::ToRanges) {
            join.add_facts();
            if !self.shared.keeps_only_equations.get() {
                join.add_constraints(&forms, others);
            }
        }
        let forms = forms.iter().map(|form| join.result.resolve(form)).collect();
        Joined { polyhedron: join.result, forms }
    }

    /// Drops the symbols that are not kept, and as little as it can of what they implied.
    pub fn project(&mut self, mut kept: FxHashSet<Symbol>, keeps_facts: bool) {
        self.facts.retain(|fact| {
            let is_kept = keeps_facts
                && !fact.is_spent()
                && [&fact.input, &fact.other]
                    .iter()
                    .flat_map(|form| form.symbols())
                    .all(|symbol| kept.contains(&symbol));
            kept.extend(fact.result.symbols().filter(|_| is_kept));
            is_kept
        });
        self.charge(20 + self.ranges.len());
        let has_loss = |form: &mut Affine| form.symbols().any(|symbol| !kept.contains(&symbol));
        let lost: Vec<Affine> = self.constraints.extract_if(.., has_loss).collect();
        if !lost.is_empty() {
            *self.tableau.get_mut() = Default::default();
        }
        let mut implied = self.projection(|symbol| kept.contains(&symbol), Vec::new(), lost).inequalities;
        self.ranges.retain(|known| kept.contains(&known.0));
        self.definitions.clear();
        implied.sort_by_key(|form| form.terms().len());
        for form in implied {
            if let [(symbol, factor)] = *form.terms() {
                let at = self.position_of(symbol).expect("it is kept");
                let range = &mut self.ranges[at].1;
                *range = range
                    .preimage(factor.into(), form.constant, &Range::between(0, 1 << 120))
                    .unwrap_or(*range);
                *self.tableau.get_mut() = Default::default();
            } else if form.terms().len() > 1
                && form.terms().iter().all(|term| term.1.abs() <= 1 << 16)
                && !self.implies(&form)
            {
                self.push_constraint(form);
            }
        }
    }
}

impl Join<'_> {
    fn is_widening(&self) -> bool {
        !matches!(self.widening, Widening::None)
    }

    /// What both sides have computed from kept symbols may be computed again.
    fn keep_results_of_facts(&mut self) {
        for fact in &self.sides[0].facts {
            let mut inputs = fact.input.symbols().chain(fact.other.symbols());
            if inputs.all(|symbol| self.basis.kept.contains(&symbol))
                && !matches!(fact.relation, crate::facts::Relation::Terminated { .. })
                && self.sides[1].facts.iter().any(|other| other.is_same_as(fact))
            {
                self.basis.kept.extend(fact.result.symbols());
            }
        }
    }

    fn range_of_kept(&self, symbol: Symbol) -> Range {
        let [left, right] = self.sides.map(|side| side.range_of(symbol));
        if right.leq(left) && (left == right || self.is_widening()) {
            return *left;
        }
        let [left, right] = self.sides.map(|side| side.range(&symbol.into()));
        if self.is_widening() { left.widen(&right) } else { left.join(&right) }
    }

    /// The same bits, in the window that makes the two sides lie closest. Absent if together they can be anything.
    fn aligned(&self, Pair { sides, bits }: &Pair) -> Option<[Affine; 2]> {
        let (modulus, is_exact) = (1i128 << bits, *bits == Pair::EXACT);
        let mut sides = sides.clone();
        let mut bounds = [0, 1].map(|side| self.sides[side].rough_bounds(&sides[side]));
        let limits = match self.widening {
            _ if is_exact => usual_window(*bits).interval(),
            Widening::None => Interval { low: -modulus, high: 2 * modulus },
            _ => Interval { low: -modulus / 2, high: modulus - 1 },
        };
        for side in 0..2 {
            if !bounds[side].leq(&limits) {
                bounds[side] = self.sides[side].bounds(&sides[side]);
            }
        }
        for side in [1, 0].into_iter().filter(|_| !is_exact) {
            let (own, other) = (bounds[side], bounds[1 - side]);
            let cost = |shift: &i128| {
                let hull = own.map(|end| end + shift).join(&other);
                let fits = |low: i128| low <= hull.low && hull.high < low + modulus;
                // A narrow integer is mostly unsigned, unless it is just below zero.
                let is_odd = *bits < 32 && hull.low < if *bits > 8 { -256 } else { -2 };
                (!hull.leq(&limits), !fits(0) && !fits(-modulus / 2), is_odd, hull.high - hull.low)
            };
            let home = -((own.low >> bits) << bits);
            let shift = [0, home, home - modulus].into_iter().min_by_key(cost).expect("there are three");
            (sides[side].constant, bounds[side]) = (sides[side].constant + shift, own.map(|end| end + shift));
        }
        // A new symbol may stand for some of the terms.
        let is_moderate = |side: usize| {
            let terms = sides[side].terms().iter().map(|&(symbol, factor)| {
                let range = self.sides[side].range_of(symbol);
                range.low().abs().max(range.high().abs()) * i128::from(factor.abs())
            });
            terms.sum::<i128>() <= LARGEST / 4
                && bounds[side].low >= -LARGEST / 4
                && bounds[side].high <= LARGEST / 4
        };
        (0..2).all(|side| bounds[side].leq(&limits) && is_moderate(side)).then_some(sides)
    }

    fn include(&mut self, pair: &Pair) -> Affine {
        let Some(sides) = self.aligned(pair) else {
            let symbol = self.basis.unrelated_symbol();
            self.result.ranges.push((symbol, usual_window(pair.bits)));
            return symbol.into();
        };
        let count = self.basis.new.len();
        let form = self.basis.include(&sides);
        if let Some((symbol, images)) = self.basis.new.get(count) {
            let [left, right] = [0, 1].map(|side| self.sides[side].range(&images[side]));
            let both = left.join(&right);
            let range = if self.is_widening() && !right.leq(&left) {
                self.grown.push((*symbol, left, both));
                both.stretched(-LARGEST, LARGEST)
            } else {
                both
            };
            self.result.ranges.push((*symbol, range));
        }
        // Each place that a growing symbol stands in has thresholds of its own, and the nearest counts.
        if let [(symbol, _)] = *form.part(|symbol, _| !self.basis.kept.contains(&symbol)).terms() {
            self.widen(&form, symbol, pair.bits.min(64));
        } else if let Some(&(symbol, _)) = self.basis.new.get(count) {
            self.widen(&symbol.into(), symbol, 64);
        }
        form
    }

    /// Confines a growing symbol, so that the form of a place stays within the next thresholds.
    fn widen(&mut self, form: &Affine, symbol: Symbol, bits: u32) {
        let Some(&(_, left, both)) = self.grown.iter().find(|grown| grown.0 == symbol) else { return };
        let base = self.result.rough_bounds(&(form.part(|other, _| other != symbol) + form.constant));
        let own = match self.widening {
            Widening::ToThresholds(own) => own,
            _ => &[],
        };
        let limits = [-(1 << (bits - 1)), -1, 0, 1, (1 << (bits - 1)) - 1, (1 << bits) - 1];
        let (factor, thresholds) = (i128::from(form.factor_of(symbol)), || own.iter().chain(&limits));
        let [down, up] = [base.low, base.high]
            .map(|end| thresholds().map(move |threshold| (threshold - end) * factor.signum()));
        let (down, up) = if factor > 0 { (down, up) } else { (up, down) };
        let mut low = down
            .map(|room| -(-room).div_euclid(factor.abs()))
            .filter(|&low| low <= both.low())
            .max()
            .unwrap_or(-LARGEST);
        let mut high = up
            .map(|room| room.div_euclid(factor.abs()))
            .filter(|&high| high >= both.high())
            .min()
            .unwrap_or(LARGEST);
        (low, high) = (
            if both.low() < left.low() { low } else { both.low() },
            if both.high() > left.high() { high } else { both.high() },
        );
        // What has come to the end of its type will wrap around.
        if high == (1 << bits) - 1 && both.high() > left.high() {
            low = low.min(0);
        }
        let at = self.result.position_of(symbol).expect("it has a range");
        let range = &mut self.result.ranges[at].1;
        *range = range.within(low, high).expect("both sides lie within");
    }

    fn add_facts(&mut self) {
        for fact in &self.sides[0].facts {
            let mut alike = self.sides[1].facts.iter().rev().filter(|other| other.relation == fact.relation);
            let joined = alike.find_map(|other| {
                let express = |part: usize| {
                    self.basis.express(&[fact.forms()[part].clone(), other.forms()[part].clone()])
                };
                self.result.charge(10);
                Some(Fact { input: express(1)?, result: express(0)?, other: express(2)?, ..fact.clone() })
            });
            self.result.facts.extend(joined.filter(|fact| !fact.is_spent()));
        }
    }

    /// The least value of a template on one side, unless that is at most `floor`.
    fn least_on(&self, side: usize, template: &Affine, floor: i128) -> Option<i128> {
        let form = self.basis.images[side].apply(template)?;
        let minimum = |simplex: &mut Simplex, form: &Affine, floor| {
            if simplex.has_sample_below(form, floor) {
                return Some(floor);
            }
            simplex.minimum(form, floor).inspect(|&least| {
                if least <= floor {
                    simplex.take_sample()
                }
            })
        };
        Some(self.sides[side].lower_bound_by(&form, floor, minimum)).filter(|&least| least > floor)
    }

    /// The template with the constant that makes it hold, if that is near its own and it then says more than the ranges do.
    fn bounded(&self, guess: &Affine) -> Option<Affine> {
        let template = &guess.direction();
        let known = self.result.rough_bounds(template).low;
        let floor = known.max(-guess.constant - NEAR);
        self.result.charge(12);
        let left = self.least_on(0, template, floor)?;
        let right = self.least_on(1, template, floor)?;
        let least = match self.widening {
            Widening::None => left.min(right),
            _ if right >= left => left,
            Widening::ToThresholds(_) if right >= 0 && known < right.min(1) => right.min(1),
            _ => return None,
        };
        Some(template - least)
    }

    /// The forms of the places that have changed, and of those others that the two sides know different things of.
    fn places(&self, forms: &[Affine], others: &[Affine]) -> [Vec<Affine>; 2] {
        let is_telling = |form: &&Affine| {
            form.symbols().all(|symbol| {
                self.basis.kept.contains(&symbol) || self.basis.images[0].0.contains_key(&symbol)
            }) && form.as_constant().is_none()
        };
        let distinct = |forms: &mut dyn Iterator<Item = &Affine>, most: usize| {
            let mut all: Vec<Affine> = Vec::new();
            for form in
                forms.filter(is_telling).flat_map(|form| [form.direction(), form.direction().reduced()])
            {
                if all.len() < most && !all.contains(&form) {
                    all.push(form);
                }
            }
            all
        };
        let is_wild = |form: &Affine| {
            let bounds = self.result.rough_bounds(form);
            bounds.high - bounds.low >= u32::MAX.into()
                && !self.is_widening()
                && (0..2).any(|side| {
                    self.basis.images[side].apply(form).is_some_and(|image| {
                        let own = self.sides[side].rough_bounds(&image);
                        own.high - own.low >= bounds.high - bounds.low
                            && image.symbols().all(|symbol| {
                                !self.basis.kept.contains(&symbol) && !self.sides[side].is_constrained(symbol)
                            })
                    })
                })
        };
        let flags = self.idle_flags();
        let counts = |form: &&Affine| !is_wild(form) && !form.symbols().all(|symbol| flags.contains(&symbol));
        let changed = distinct(&mut forms.iter().filter(is_telling).filter(counts), MOST_CHANGED);
        let is_related = |form: &&Affine| {
            form.symbols().any(|symbol| {
                self.sides[0].range_of(symbol) != self.sides[1].range_of(symbol)
                    || self.sides.iter().any(|side| side.is_constrained(symbol))
                    || self.basis.new.iter().flat_map(|new| &new.1).any(|image| image.factor_of(symbol) != 0)
            })
        };
        let related = if changed.is_empty() {
            Vec::new()
        } else {
            distinct(&mut others.iter().filter(is_related), MOST_RELATED)
        };
        [changed, related]
    }

    /// Where a new symbol is a constant on each side, the line between each template's two bounds holds too.
    fn slanted(&self, templates: &[Affine]) -> Vec<Affine> {
        let constants = |(symbol, images): &(Symbol, [Affine; 2])| {
            Some((*symbol, images[0].as_constant()?, images[1].as_constant()?))
        };
        let Some((flag, from, to)) =
            self.basis.new.iter().filter_map(constants).find(|found| found.1 != found.2)
        else {
            return Vec::new();
        };
        let slant = |template: &Affine| {
            let template = &template.direction();
            let floor = self.result.rough_bounds(template).low - STEEPEST_SLOPE;
            let rise = self.least_on(1, template, floor)? - self.least_on(0, template, floor)?;
            let line = (Affine::from(flag) - from).times(rise * (to - from).signum())?;
            let tilted = template.combined((to - from).abs(), -1, &line)?.direction().reduced();
            (rise != 0 && rise.abs() <= STEEPEST_SLOPE && is_modest(&tilted)).then_some(tilted)
        };
        templates.iter().filter(|template| template.factor_of(flag) == 0).filter_map(slant).collect()
    }

    /// Where many flags differ, what holds of their sums is mere accident, and would crowd out the rest.
    fn idle_flags(&self) -> Vec<Symbol> {
        let is_flag = |&symbol: &Symbol| {
            let range = self.result.range_of(symbol);
            range.high() - range.low() <= 1
        };
        let flags: Vec<Symbol> = self.basis.new.iter().map(|new| new.0).filter(is_flag).collect();
        if flags.len() > MOST_FLAGS { flags } else { Vec::new() }
    }

    fn add_constraints(&mut self, forms: &[Affine], others: &[Affine]) {
        let ([left, right], kept) = (self.sides, &self.basis.kept);
        let is_shared = |form: &&Affine| {
            form.symbols().all(|symbol| kept.contains(&symbol)) && right.constraints.contains(form)
        };
        let shared: Vec<&Affine> = left.constraints.iter().filter(is_shared).collect();
        self.result.constraints = shared.iter().copied().cloned().collect();
        self.result.charge(left.constraints.len() * (2 + right.constraints.len() / 4));
        let shared = FxHashSet::from_iter(shared);
        let invents = !matches!(self.widening, Widening::ToLimits);
        let mut templates = left.templates(&self.basis, 0, &shared, invents);
        let [changed, related] = self.places(forms, others);
        templates.extend(
            forms
                .iter()
                .filter(|form| form.terms().len() > 1)
                .flat_map(|form| [form.clone(), -form])
                .map(Affine::reduced),
        );
        let mut guesses = Vec::new();
        if invents {
            templates.extend(right.templates(&self.basis, 1, &shared, true));
            let moved = kept.iter().filter(|&&symbol| left.range_of(symbol) != right.range_of(symbol));
            templates.extend(moved.flat_map(|&symbol| [symbol.into(), -&Affine::from(symbol)]));
            templates.sort();
            templates.dedup();
            templates.retain(|template| !template.terms().is_empty());
            let slanted = if left.shared.finds_slopes.get() { self.slanted(&templates) } else { Vec::new() };
            templates.extend(slanted);
            guesses = differences(&changed, &related);
        }
        let (mut seen, flags) = (FxHashSet::default(), self.idle_flags());
        let fresh = templates.iter().rev().chain(&guesses).filter(|form| {
            is_modest(form)
                && !form.symbols().any(|symbol| flags.contains(&symbol))
                && seen.insert(form.terms())
        });
        let mut found: Vec<Affine> = fresh.filter_map(|form| self.bounded(form)).collect();
        found.sort_by_key(|form| {
            (
                form.terms().len(),
                form.terms().iter().map(|term| term.1.abs()).sum::<i64>(),
                form.constant.abs(),
            )
        });
        for form in found {
            if self.result.constraints.len() < MOST_CONSTRAINTS && !self.result.implies(&form) {
                self.result.push_constraint(form);
            }
        }
        if self.result.constraints.len() > shared.len() + 2 {
            self.result.drop_redundant();
        }
    }
}
