//! Non-linear operations. Each gives a new symbol, and a fact that ties it to its operands.
//!
//! A fact makes the same operation give the same symbol again, and passes on what is learnt later of either side.

use std::rc::Rc;

use crate::assume::Agenda;
use crate::{Affine, Empty, LARGEST, Polyhedron, Range, Symbol};
use cinch_domains::{Interval, Lattice, gcd};

/// The oldest are forgotten.
const MOST_FACTS: usize = 40;
/// A table with wider results is a hash, and nothing will be learnt from it.
const WIDEST_TABLE: i128 = 1 << 20;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Relation {
    /// The result and the input agree in so many low bits.
    Congruent { bits: u32 },
    /// The result is the input divided by this, rounded down.
    Quotient { divisor: i128 },
    /// The result is the input times the other.
    Product,
    /// The result is the entry at the input, which counts from `first`.
    Table { first: i128, entries: Entries },
    /// The input is not zero.
    Nonzero,
    /// The result is a byte that lies `input` bytes before a zero byte, which may be the first of its array.
    Terminated { is_first: bool },
}

#[derive(Clone, PartialEq, Eq)]
pub(crate) struct Entries(Rc<[i32]>);

impl std::fmt::Debug for Entries {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(out, "{} entries", self.0.len())
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Fact {
    pub relation: Relation,
    pub result: Affine,
    pub input: Affine,
    pub other: Affine,
    /// It has changed since it was last propagated.
    pub is_due: bool,
}

impl Fact {
    fn new(relation: Relation, result: Affine, input: Affine) -> Self {
        Self { relation, result, input, other: Affine::default(), is_due: false }
    }

    pub fn forms(&self) -> [&Affine; 3] {
        [&self.result, &self.input, &self.other]
    }

    pub fn forms_mut(&mut self) -> impl Iterator<Item = &mut Affine> {
        [&mut self.result, &mut self.input, &mut self.other].into_iter()
    }

    pub fn is_same_as(&self, other: &Self) -> bool {
        self.forms() == other.forms() && self.relation == other.relation
    }

    pub fn mentions(&self, symbol: Symbol) -> bool {
        self.forms().iter().any(|form| form.factor_of(symbol) != 0)
    }

    /// Whether nothing more can be learnt from it.
    pub fn is_spent(&self) -> bool {
        match self.relation {
            Relation::Table { .. } | Relation::Congruent { .. } => {
                self.result.terms() == self.input.terms()
                    || self.result.as_constant().is_some() && self.input.terms().len() < 2
            }
            Relation::Terminated { .. } => {
                self.result.as_constant().is_some() && self.input.as_constant().is_some()
            }
            Relation::Quotient { .. } | Relation::Product | Relation::Nonzero => {
                self.input.as_constant().is_some()
            }
        }
    }

    pub fn is_congruence(&self, least_bits: u32) -> bool {
        matches!(self.relation, Relation::Congruent { bits } if bits >= least_bits)
    }

    pub fn says_nonzero(&self, form: &Affine) -> bool {
        self.relation == Relation::Nonzero && (self.input == *form || self.input == -form)
    }
}

impl Entries {
    fn at(&self, index: i128) -> Option<i128> {
        self.0.get(usize::try_from(index).ok()?).map(|&entry| entry.into())
    }
}

/// The slope of the line through the points, if there is one and that is an integer.
fn slope_of(points: &[(i128, i128)]) -> Option<i128> {
    let [(x, y), (next_x, next_y), ..] = *points else { return Some(0) };
    let slope = (next_y - y) / (next_x - x);
    points.iter().all(|point| point.1 - y == (point.0 - x) * slope).then_some(slope)
}

impl Polyhedron {
    pub(crate) fn remember(&mut self, fact: Fact) {
        if self.facts.len() >= MOST_FACTS {
            // What is known of a quotient is often needed long after, and what is known of a byte is not.
            let is_cheap = |fact: &Fact| {
                !matches!(fact.relation, Relation::Quotient { .. })
                    || !fact.result.symbols().any(|symbol| self.is_constrained(symbol))
            };
            self.facts.remove(self.facts.iter().position(is_cheap).unwrap_or(0));
        }
        if fact.forms().iter().all(|form| form.is_tame()) {
            self.facts.push(fact);
        }
    }

    pub(crate) fn remember_nonzero(&mut self, form: &Affine) {
        let form = self.resolve(form);
        if !self.facts.iter().any(|fact| fact.says_nonzero(&form)) {
            self.remember(Fact::new(Relation::Nonzero, Affine::default(), form));
        }
    }

    fn results_of<'a>(&'a self, relation: &'a Relation, input: &'a Affine) -> impl Iterator<Item = &'a Fact> {
        self.facts.iter().filter(move |fact| fact.input == *input && fact.relation == *relation)
    }

    /// That the byte lies `distance` bytes before a zero. If that is the first, no byte before it is zero.
    pub fn assume_terminated(
        &mut self,
        byte: &Affine,
        distance: &Affine,
        is_first: bool,
    ) -> Result<(), Empty> {
        let fact = Fact::new(Relation::Terminated { is_first }, self.resolve(byte), self.resolve(distance));
        if !self.facts.iter().any(|known| known.is_same_as(&fact)) {
            self.remember(fact.clone());
        }
        self.propagating(|own, agenda| own.apply(&fact, agenda))
    }

    /// The number in the window of so many bits from `low` on that has the form's low bits.
    pub fn wrapped(&mut self, form: &Affine, bits: u32, low: i128) -> Affine {
        let (form, modulus) = (self.resolve(form), 1i128 << bits);
        if let Some(shifted) = self.shifted_into(&form, bits, low) {
            return shifted;
        }
        let reduced = form.part(|_, factor| i128::from(factor) % modulus != 0) + form.constant;
        if reduced.terms().len() < form.terms().len() {
            return self.wrapped(&reduced, bits, low);
        }
        let tabulated = (bits <= 16)
            .then(|| self.tabulate(&form, |value| Some((value - low).rem_euclid(modulus) + low)))
            .flatten();
        tabulated.unwrap_or_else(|| self.congruent_symbol(&form, bits, low))
    }

    /// The same, always with a fact that says so.
    pub(crate) fn congruent_symbol(&mut self, form: &Affine, bits: u32, low: i128) -> Affine {
        let (relation, window, form) = (Relation::Congruent { bits }, Range::window(low, bits), form.clone());
        let known = self
            .results_of(&relation, &form)
            .find(|fact| self.rough_bounds(&fact.result).leq(&window.interval()));
        if let Some(fact) = known {
            return fact.result.clone();
        }
        let range = self.rough_range(&form).congruent(bits, window.low(), window.high());
        let result = self.fresh(range.expect("a window has every residue"));
        self.remember(Fact::new(relation, result.clone(), form));
        result
    }

    /// The same, if the form differs from it by a constant.
    pub fn shifted_into(&self, form: &Affine, bits: u32, low: i128) -> Option<Affine> {
        let window_of = |end: i128| (end - low) >> bits;
        let mut bounds = self.rough_bounds(form);
        if window_of(bounds.low) != window_of(bounds.high) {
            if self.constraints.is_empty() || !form.symbols().any(|symbol| self.is_constrained(symbol)) {
                return None;
            }
            // Most forms lie in the window itself, which takes less to show.
            if self.is_within(form, low, low + (1 << bits) - 1) {
                return Some(form.clone());
            }
            bounds = self.bounds(form);
        }
        (window_of(bounds.low) == window_of(bounds.high)).then(|| form - (window_of(bounds.low) << bits))
    }

    /// Rounded down, for a positive divisor and a form whose values could be those of a symbol. With `relates`, inequalities tie it to the form.
    pub fn quotient(&mut self, form: &Affine, divisor: i128, relates: bool) -> Affine {
        let form = self.resolve(form);
        let whole = form.part(|_, factor| i128::from(factor) % divisor == 0);
        let rest = &form - &whole;
        let rough = self.rough_bounds(&rest);
        if rough.low.div_euclid(divisor) == rough.high.div_euclid(divisor) {
            return whole.floored(divisor) + rough.low.div_euclid(divisor);
        }
        let relation = Relation::Quotient { divisor };
        if let Some(fact) = self.results_of(&relation, &form).next() {
            return fact.result.clone();
        }
        let Interval { low, high } =
            self.bounds(&form).map(|end| end.div_euclid(divisor).clamp(-LARGEST, LARGEST));
        let result = self.fresh(Range::between(low, high));
        if let Some(rest) = form.combined(1, -divisor, &result).filter(|_| relates && low < high) {
            // The symbol is new, so these take no solution away, and the tableau need not be asked.
            for side in [-&rest + (divisor - 1), rest] {
                self.push_constraint(side.reduced());
            }
            self.add_cuts(&result, &form, divisor);
        }
        self.remember(Fact::new(relation, result.clone(), form));
        self.resolve(&result)
    }

    /// Relates a new quotient to the other symbols that count in steps of its divisor, by rounding.
    fn add_cuts(&mut self, quotient: &Affine, form: &Affine, divisor: i128) {
        let related =
            self.constraints.iter().filter(|own| form.symbols().any(|symbol| own.factor_of(symbol) != 0));
        let steps = related
            .flat_map(Affine::terms)
            .filter(|term| i128::from(term.1) % divisor == 0 && quotient.factor_of(term.0) == 0);
        let mut others: Vec<Affine> =
            steps.filter_map(|term| Affine::from(term.0).times(i128::from(term.1.abs()) / divisor)).collect();
        others.sort();
        others.dedup();
        for distance in others.iter().flat_map(|other| [quotient - other, other - quotient]) {
            let least = self.least(&distance);
            if least.abs() <= crate::templates::NEAR {
                let _ = self.assume(&(distance - least));
            }
        }
    }

    /// Absent if it may be too large.
    pub fn product(&mut self, left: &Affine, right: &Affine) -> Option<Affine> {
        let mut factors = [self.resolve(left), self.resolve(right)];
        factors.sort();
        let [left, right] = factors;
        if let Some(constant) = left.as_constant() {
            return right.times(constant);
        }
        if let Some(fact) = self.results_of(&Relation::Product, &left).find(|fact| fact.other == right) {
            return Some(fact.result.clone());
        }
        let (a, b) = (self.bounds(&left), self.bounds(&right));
        let range = Interval::exact(cinch_ir::OverflowOp::Mul, a, b)?;
        if range.low < -LARGEST || range.high > LARGEST {
            return None;
        }
        let result = self.fresh(Range::between(range.low, range.high));
        // McCormick's envelope at the low corner: (left - a.low) * (right - b.low) is not negative.
        if a.low.abs().max(b.low.abs()) <= 1 << 12
            && let Some(sides) = left.combined(b.low, a.low, &right)
        {
            let _ = self.assume(&(&result - &sides + a.low * b.low));
        }
        self.remember(Fact { other: right, ..Fact::new(Relation::Product, result.clone(), left) });
        Some(result)
    }

    /// The values that a form of one symbol can have, each with the value of the symbol that all were computed from.
    fn points_of(&self, form: &Affine) -> Option<(Symbol, Vec<(i128, i128)>)> {
        let [(symbol, factor)] = *form.terms() else { return None };
        let value_of = |own: i128| own * i128::from(factor) + form.constant;
        for fact in self.facts.iter().filter(|fact| fact.result.as_symbol() == Some(symbol)) {
            if let (Relation::Table { first, entries }, Some(root)) = (&fact.relation, fact.input.as_symbol())
                && self.range_of(root).is_exact()
            {
                let point = |member| Some((member, value_of(entries.at(member - first)?)));
                return Some((root, self.range_of(root).members().map(point).collect::<Option<_>>()?));
            }
        }
        let range = self.range_of(symbol);
        range.is_exact().then(|| (symbol, range.members().map(|member| (member, value_of(member))).collect()))
    }

    /// Whether the form is a byte of data or was computed from one, as opposed to a small count.
    pub fn is_from_byte(&self, form: &Affine) -> bool {
        let [(symbol, _)] = *form.terms() else { return false };
        let (range, is_table) =
            (self.range_of(symbol), |fact: &Fact| matches!(fact.relation, Relation::Table { .. }));
        range.is_exact() && range.high() - range.low() > 200 && !self.is_constrained(symbol)
            || self.facts.iter().any(|fact| is_table(fact) && fact.mentions(symbol))
    }

    /// Any function of a form that has at most 256 values. Absent for another form, or if the function has no value.
    pub fn tabulate(&mut self, form: &Affine, function: impl Fn(i128) -> Option<i128>) -> Option<Affine> {
        let (root, mut points) = self.points_of(&self.resolve(form))?;
        self.charge(points.len());
        points.iter_mut().try_for_each(|point| function(point.1).map(|value| point.1 = value))?;
        let (first, start) = points[0];
        if let Some(line) = slope_of(&points).and_then(|slope| (Affine::from(root) - first).times(slope)) {
            return Some(line + start);
        }
        let range = Range::of_members(points.iter().map(|point| point.1))?;
        let step = points
            .iter()
            .fold(0, |step, point| if step == 1 { 1 } else { gcd(step, point.1.abs_diff(start)) })
            as i128;
        if range.high() - range.low() > WIDEST_TABLE * step.min(1 << 32) || step > 1 << 32 {
            return Some(self.fresh(range));
        }
        let base = if step == 1 && range.low().abs() <= WIDEST_TABLE { 0 } else { range.low() };
        let mut entries = vec![0; (points[points.len() - 1].0 - first + 1) as usize];
        points.iter_mut().for_each(|point| point.1 = (point.1 - base) / step);
        points.iter().for_each(|&(at, value)| entries[(at - first) as usize] = value as i32);
        let is_same = |fact: &&Fact| match &fact.relation {
            Relation::Table { first, entries } if fact.input.as_symbol() == Some(root) => {
                points.iter().all(|&(at, value)| entries.at(at - first) == Some(value))
            }
            _ => false,
        };
        let result = match self.facts.iter().find(is_same) {
            Some(fact) => fact.result.clone(),
            None => {
                let result = self.fresh(Range::of_members(points.iter().map(|point| point.1))?);
                let relation = Relation::Table { first, entries: Entries(entries.into()) };
                self.remember(Fact::new(relation, result.clone(), root.into()));
                result
            }
        };
        Some(result.times(step)? + base)
    }

    pub(crate) fn propagate_facts(&mut self, changed: Symbol, agenda: &mut Agenda) -> Result<(), Empty> {
        for at in 0..self.facts.len() {
            if std::mem::take(&mut self.facts[at].is_due) || self.facts[at].mentions(changed) {
                self.apply(&self.facts[at].clone(), agenda)?;
            }
        }
        Ok(())
    }

    pub(crate) fn apply(&mut self, fact: &Fact, agenda: &mut Agenda) -> Result<(), Empty> {
        let [result, input, other] = fact.forms().map(|form| self.resolve(form));
        self.charge(10);
        match fact.relation {
            Relation::Congruent { bits } => self.apply_congruence(&result, &input, bits, agenda),
            Relation::Quotient { divisor } => {
                let Interval { low, high } = self.rough_bounds(&input).map(|end| end.div_euclid(divisor));
                self.add_range(&result, &Range::between(low, high), agenda)
            }
            Relation::Product => {
                let exact = [(&input, &other), (&other, &input)]
                    .into_iter()
                    .find_map(|(a, b)| b.times(a.as_constant()?));
                exact.map_or(Ok(()), |exact| self.add_equation(&(&result - &exact), agenda))
            }
            Relation::Table { first, ref entries } => {
                let allowed = self.rough_range(&result);
                let inputs = self
                    .rough_range(&input)
                    .within(first, first + entries.0.len() as i128 - 1)
                    .ok_or(Empty)?;
                let mut points: Vec<_> =
                    inputs.members().filter_map(|at| Some((at, entries.at(at - first)?))).collect();
                self.charge(points.len());
                points.retain(|point| allowed.contains(point.1));
                self.add_range(
                    &input,
                    &Range::of_members(points.iter().map(|point| point.0)).ok_or(Empty)?,
                    agenda,
                )?;
                match slope_of(&points).and_then(|slope| (input - points[0].0).times(slope)) {
                    Some(line) => self.add_equation(&(&result - &line - points[0].1), agenda),
                    None => self.add_range(
                        &result,
                        &Range::of_members(points.iter().map(|point| point.1)).ok_or(Empty)?,
                        agenda,
                    ),
                }
            }
            Relation::Nonzero => self.add_disequation(&input, agenda).map(drop),
            Relation::Terminated { is_first } => match self.rough_range(&result) {
                byte if !byte.contains(0) => self.add_disequation(&input, agenda).map(drop),
                byte if byte.as_single().is_some() && is_first => self.add_inequality(&-&input, agenda),
                _ if input.as_constant() == Some(0) => self.add_equation(&result, agenda),
                _ if is_first && self.entails(&(&input - 1)) => {
                    self.add_disequation(&result, agenda).map(drop)
                }
                _ => Ok(()),
            },
        }
    }

    fn apply_congruence(
        &mut self,
        result: &Affine,
        input: &Affine,
        bits: u32,
        agenda: &mut Agenda,
    ) -> Result<(), Empty> {
        let distance = result - input;
        let multiples = |bounds: Interval| (-(-bounds.low >> bits), bounds.high >> bits);
        let (mut first, mut last) = multiples(self.rough_bounds(&distance));
        if first < last
            && last - first < 1 << 20
            && distance.symbols().any(|symbol| self.is_constrained(symbol))
        {
            (first, last) = multiples(self.bounds(&distance));
        }
        if first >= last {
            return if first == last {
                self.add_equation(&(distance - (first << bits)), agenda)
            } else {
                Err(Empty)
            };
        }
        for (from, to) in
            [(result, input), (input, result)].into_iter().filter(|pair| pair.1.terms().len() == 1)
        {
            let Interval { low, high } = self.rough_bounds(to);
            self.add_range(to, &self.rough_range(from).congruent(bits, low, high).ok_or(Empty)?, agenda)?;
        }
        Ok(())
    }
}
