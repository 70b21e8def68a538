//! Sparse convex polyhedra over the integers, kept as constraints only.
//!
//! As in Laviron and Logozzo's SubPolyhedra, equations are exact and inequalities are found from templates. A client keeps
//! an [`Affine`] form for each of its values, so an assignment costs nothing and an equation is two forms that share a
//! symbol. The polyhedron knows a [`Range`] for each symbol, some inequalities, and a few non-linear facts.

mod affine;
mod assume;
mod basis;
mod cover;
mod facts;
mod join;
mod range;
mod simplex;
mod templates;

use std::cell::{Cell, RefCell};
use std::fmt;
use std::rc::Rc;

pub use affine::{Affine, Symbol};
pub use basis::Pair;
pub use cover::Substitution;
use facts::Fact;
pub use join::{Joined, Widening};
pub use range::Range;
use simplex::Simplex;

use cinch_domains::Interval;

/// No symbol lies further from zero.
pub const LARGEST: i128 = 1 << 71;

/// How many fractional symbols a query splits on.
const BRANCHING_DEPTH: u32 = 4;

/// There is no solution.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Empty;

/// What the polyhedra of one analysis have in common.
#[derive(Default)]
pub struct Shared {
    /// In units of about 20 ns.
    pub work: Cell<u64>,
    /// A join also tries the lines between its sides. They are seldom needed, and make all that follows slower.
    pub finds_slopes: Cell<bool>,
    /// A join keeps no inequality, which spares most of the simplex.
    pub keeps_only_equations: Cell<bool>,
}

#[derive(Clone, Default)]
enum Tableau {
    #[default]
    Missing,
    /// Copies of a polyhedron share it until one changes.
    Built(Rc<RefCell<Simplex>>),
    /// Its numbers grew too large.
    Failed,
}

#[derive(Clone)]
pub struct Polyhedron {
    /// Ascending. A symbol with a definition keeps a range that is true but may be loose.
    ranges: Vec<(Symbol, Range)>,
    /// The symbols that equations have eliminated, in terms of the others. Ascending.
    definitions: Vec<(Symbol, Affine)>,
    /// None of these is negative. Each has at least two terms.
    constraints: Vec<Affine>,
    facts: Vec<Fact>,
    next_symbol: u32,
    tableau: RefCell<Tableau>,
    shared: Rc<Shared>,
}

impl Polyhedron {
    pub fn new(shared: Rc<Shared>) -> Self {
        let (ranges, definitions, constraints, facts) = Default::default();
        Self { ranges, definitions, constraints, facts, next_symbol: 0, tableau: RefCell::default(), shared }
    }

    #[inline]
    pub fn charge(&self, work: usize) {
        self.shared.work.set(self.shared.work.get() + work as u64);
    }

    /// How many symbols and constraints it holds, whether or not the client still uses them.
    pub fn size(&self) -> usize {
        self.ranges.len() + 4 * self.constraints.len()
    }

    /// Any member of the range.
    pub fn fresh(&mut self, range: Range) -> Affine {
        range.as_single().map_or_else(|| self.new_symbol(range).into(), Affine::from)
    }

    fn new_symbol(&mut self, range: Range) -> Symbol {
        assert!(-LARGEST <= range.low() && range.high() <= LARGEST, "no value is so wide");
        let symbol = Symbol(self.next_symbol);
        self.next_symbol += 1;
        self.ranges.push((symbol, range));
        symbol
    }

    /// Any value of so many bits.
    pub fn any(&mut self, bits: u32) -> Affine {
        self.fresh(usual_window(bits))
    }

    /// One with no symbols, for the same analysis.
    #[must_use]
    pub fn emptied(&self) -> Self {
        Self::new(self.shared.clone())
    }

    pub fn has(&self, symbol: Symbol) -> bool {
        self.position_of(symbol).is_some()
    }

    #[inline]
    fn position_of(&self, symbol: Symbol) -> Option<usize> {
        self.ranges.binary_search_by_key(&symbol, |known| known.0).ok()
    }

    #[inline]
    fn range_of(&self, symbol: Symbol) -> &Range {
        &self.ranges[self.position_of(symbol).expect("a form has only its polyhedron's symbols")].1
    }

    #[inline]
    fn definition_of(&self, symbol: Symbol) -> Option<&Affine> {
        self.definitions.binary_search_by_key(&symbol, |known| known.0).ok().map(|at| &self.definitions[at].1)
    }

    pub fn has_definitions(&self) -> bool {
        !self.definitions.is_empty()
    }

    #[inline]
    pub fn is_resolved(&self, form: &Affine) -> bool {
        self.definitions.is_empty() || form.symbols().all(|symbol| self.definition_of(symbol).is_none())
    }

    /// An equal form, without the symbols that equations have eliminated unless it would then be too large.
    #[inline]
    pub fn resolve(&self, form: &Affine) -> Affine {
        let resolved =
            if self.is_resolved(form) { None } else { form.substituted(|symbol| self.definition_of(symbol)) };
        resolved.unwrap_or_else(|| form.clone())
    }

    /// By the ranges alone.
    #[inline]
    pub fn rough_bounds(&self, form: &Affine) -> Interval {
        form.terms().iter().fold(Interval::single(form.constant), |sum, &(symbol, factor)| {
            let (range, factor) = (self.range_of(symbol), i128::from(factor));
            let (least, most) =
                if factor > 0 { (range.low(), range.high()) } else { (range.high(), range.low()) };
            Interval { low: sum.low + least * factor, high: sum.high + most * factor }
        })
    }

    /// Runs a query on the tableau, if there is a feasible one. Tells instead if it is infeasible.
    fn with_tableau<T>(&self, query: impl FnOnce(&mut Simplex) -> Option<T>) -> Result<Option<T>, Empty> {
        let tableau = &mut *self.tableau.borrow_mut();
        if matches!(tableau, Tableau::Missing) {
            let mut simplex = Simplex::default();
            for symbol in self.constraints.iter().flat_map(Affine::symbols) {
                simplex.add_symbol(symbol, self.range_of(symbol).interval());
            }
            *tableau = match self.constraints.iter().try_for_each(|form| simplex.add_constraint(form)) {
                Some(()) => Tableau::Built(Rc::new(simplex.into())),
                None => Tableau::Failed,
            };
        }
        let Tableau::Built(built) = tableau else { return Ok(None) };
        let mut simplex = built.borrow_mut();
        let answer = match simplex.is_feasible() {
            Some(false) => return Err(Empty),
            Some(true) => query(&mut simplex),
            None => None,
        };
        self.charge(std::mem::take(&mut simplex.work) as usize);
        if answer.is_none() {
            // Those who share it go on with a tableau of no constraints, which claims nothing.
            *simplex = Simplex::default();
            drop(simplex);
            *tableau = Tableau::Failed;
        }
        Ok(answer)
    }

    fn change_tableau(&mut self, change: impl FnOnce(&mut Simplex) -> Option<()>) {
        let tableau = self.tableau.get_mut();
        if let Tableau::Built(shared) = tableau
            && change(Rc::make_mut(shared).get_mut()).is_none()
        {
            *tableau = Tableau::Failed;
        }
    }

    /// None of them is negative.
    pub fn constraints(&self) -> &[Affine] {
        &self.constraints
    }

    pub fn is_constrained(&self, symbol: Symbol) -> bool {
        self.constraints.iter().any(|form| form.factor_of(symbol) != 0)
    }

    /// A lower bound of a resolved form. It is the best that is known, unless that is at most `floor`.
    fn lower_bound(&self, form: &Affine, floor: i128) -> i128 {
        self.lower_bound_by(form, floor, Simplex::minimum)
    }

    fn lower_bound_by(
        &self,
        form: &Affine,
        floor: i128,
        minimum: impl FnOnce(&mut Simplex, &Affine, i128) -> Option<i128>,
    ) -> i128 {
        let rough = self.rough_bounds(form).low;
        self.charge(2);
        if self.constraints.is_empty() || form.terms().is_empty() {
            return rough;
        }
        let (stride, mut rest) = (form.stride(), 0);
        let direction = if stride == 1 { form.direction() } else { form.direction().floored(stride) };
        let floor =
            if stride == 1 { floor - form.constant } else { (floor - form.constant).div_euclid(stride) };
        let least = self.with_tableau(|simplex| {
            let free = direction.part(|symbol, _| !simplex.has(symbol));
            rest = self.rough_bounds(&free).low;
            if free.terms().len() == direction.terms().len() {
                Some(0)
            } else {
                minimum(simplex, &direction, floor - rest)
            }
        });
        match least {
            Ok(Some(least)) if least + rest > floor => rough.max((least + rest) * stride + form.constant),
            _ => rough,
        }
    }

    pub fn least(&self, form: &Affine) -> i128 {
        let form = self.resolve(form);
        self.lower_bound(&form, self.rough_bounds(&form).low)
    }

    pub fn bounds(&self, form: &Affine) -> Interval {
        if let Some(constant) = form.as_constant() {
            return Interval::single(constant);
        }
        let (low, high) = (self.least(form), -self.least(&-form));
        // They cross only if there is no solution, and then any answer is right.
        Interval { low, high: high.max(low) }
    }

    /// Whether the form is certainly not negative.
    pub fn entails(&self, form: &Affine) -> bool {
        let form = self.resolve(form);
        let rough = self.rough_bounds(&form);
        rough.low >= 0
            || rough.high >= 0
                && self.lower_bound_by(&form, -1, |simplex, form, floor| {
                    simplex.integer_minimum(form, floor, BRANCHING_DEPTH)
                }) >= 0
    }

    /// Whether a resolved form of several terms is not negative at any rational solution.
    fn implies(&self, form: &Affine) -> bool {
        let is_above = |simplex: &mut Simplex| {
            let rest = self.rough_bounds(&form.part(|symbol, _| !simplex.has(symbol))).low;
            simplex.is_above(form, -form.constant - rest)
        };
        self.rough_bounds(form).low >= 0
            || !self.constraints.is_empty() && self.with_tableau(is_above) == Ok(Some(true))
    }

    /// Drops the constraints that the others imply, the longest first.
    fn drop_redundant(&mut self) {
        self.constraints.sort_by_key(|form| {
            (form.terms().len(), form.terms().iter().map(|term| term.1.unsigned_abs()).sum::<u64>())
        });
        *self.tableau.get_mut() = Tableau::Missing;
        let positions = (0..self.constraints.len()).rev();
        if let Ok(Some(mut redundant)) = self.with_tableau(|simplex| {
            positions.map(|position| simplex.drop_if_redundant(position)).collect::<Option<Vec<bool>>>()
        }) && redundant.contains(&true)
        {
            self.constraints.retain(|_| redundant.pop() == Some(false));
            *self.tableau.get_mut() = Tableau::Missing;
        }
    }

    pub fn is_at_most(&self, left: &Affine, right: &Affine) -> bool {
        self.entails(&(right - left))
    }

    pub fn is_within(&self, form: &Affine, low: i128, high: i128) -> bool {
        self.entails(&(form - low)) && self.entails(&(-form + high))
    }

    pub fn are_equal(&self, left: &Affine, right: &Affine) -> bool {
        left == right || self.is_within(&(left - right), 0, 0)
    }

    pub fn is_nonzero(&self, form: &Affine) -> bool {
        let form = self.resolve(form);
        !self.rough_range(&form).contains(0)
            || form.stride() > 1 && form.constant % form.stride() != 0
            || self.entails(&(&form - 1))
            || self.entails(&(-&form - 1))
            || self.facts.iter().any(|fact| fact.says_nonzero(&form))
    }

    /// For a resolved form, by the ranges alone.
    pub fn rough_range(&self, form: &Affine) -> Range {
        match *form.terms() {
            [] => Range::single(form.constant),
            [(symbol, factor)] => self.range_of(symbol).image(factor.into(), form.constant),
            _ => {
                let Interval { low, high } = self.rough_bounds(form);
                let zeros_of = |&(symbol, factor): &(Symbol, i64)| {
                    factor.trailing_zeros() + self.range_of(symbol).known_low_bits()
                };
                let zeros = form.terms().iter().map(zeros_of).min().unwrap_or(0);
                Range::single(low).congruent(zeros, low, high).expect("the low end is a member")
            }
        }
    }

    pub fn range(&self, form: &Affine) -> Range {
        let form = self.resolve(form);
        let (rough, Interval { low, high }) = (self.rough_range(&form), self.bounds(&form));
        rough.within(low, high).unwrap_or(rough)
    }
}

/// The values of an integer of so many bits, as it is most often read.
pub fn usual_window(bits: u32) -> Range {
    match bits {
        Pair::EXACT => Range::between(-LARGEST, LARGEST),
        _ => Range::window(if bits == 32 { -1 << 31 } else { 0 }, bits),
    }
}

impl fmt::Debug for Polyhedron {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (symbol, range) in &self.ranges {
            match self.definition_of(*symbol) {
                Some(form) => write!(out, "s{}={form:?} ", symbol.0)?,
                None => write!(out, "s{}{range:?} ", symbol.0)?,
            }
        }
        write!(out, "{:?} {:?}", self.constraints, self.facts)
    }
}
