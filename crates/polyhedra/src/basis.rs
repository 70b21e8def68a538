//! The affine hull of two states, as in Karr's analysis: the fewest symbols in which each pair of forms can be written.
//!
//! Each symbol of the result stands for one form of either side. So whatever is true of those forms on both sides is true
//! of the result, however the symbols were chosen.

use rustc_hash::FxHashSet;

use crate::{Affine, Substitution, Symbol};
use cinch_domains::gcd;

/// A larger common factor of two constants is an accident, and would only burden the tableau.
const LARGEST_STRIDE: i128 = 1 << 16;
const MOST_TERMS: usize = 4;

/// What one place holds on either side.
#[derive(Clone, Debug)]
pub struct Pair {
    pub sides: [Affine; 2],
    /// Only so many low bits matter. Above 64 it is no machine integer, and is exact.
    pub bits: u32,
}

impl Pair {
    /// For sizes, positions and symbols, which all have a signed value of so many bits.
    pub const EXACT: u32 = 73;
}

#[derive(Clone, Copy)]
enum Pivot {
    Term(usize, Symbol),
    /// That of the right side.
    Constant,
}

/// A form of the result, and what it is on either side.
struct Row {
    sides: [Affine; 2],
    form: Affine,
    pivot: Pivot,
}

pub(crate) struct Basis {
    /// These stand for themselves on both sides.
    pub kept: FxHashSet<Symbol>,
    /// Each new symbol, and what it is on either side.
    pub new: Vec<(Symbol, [Affine; 2])>,
    pub images: [Substitution; 2],
    rows: Vec<Row>,
    pub next_symbol: u32,
}

impl Pivot {
    fn of(self, sides: &[Affine; 2]) -> i128 {
        match self {
            Self::Term(side, symbol) => sides[side].factor_of(symbol).into(),
            Self::Constant => sides[1].constant,
        }
    }
}

impl Basis {
    pub fn new(kept: FxHashSet<Symbol>, next_symbol: u32) -> Self {
        Self { kept, new: Vec::new(), images: Default::default(), rows: Vec::new(), next_symbol }
    }

    /// Splits the pair into what the kept symbols and a constant can express, and the rest.
    fn split(&self, sides: &[Affine; 2]) -> (Affine, [Affine; 2]) {
        let common = sides[0].part(|symbol, _| self.kept.contains(&symbol)) + sides[0].constant;
        let rest = [&sides[0] - &common, &sides[1] - &common];
        (common, rest)
    }

    /// The same with the new symbols too.
    fn reduce(&self, sides: &[Affine; 2]) -> Option<(Affine, [Affine; 2])> {
        let (mut form, mut rest) = self.split(sides);
        for row in &self.rows {
            let own = row.pivot.of(&rest);
            if own != 0 && own % row.pivot.of(&row.sides) == 0 {
                let times = own / row.pivot.of(&row.sides);
                form = form.combined(1, times, &row.form)?;
                rest = [
                    rest[0].combined(1, -times, &row.sides[0])?,
                    rest[1].combined(1, -times, &row.sides[1])?,
                ];
            }
        }
        Some((form, rest))
    }

    /// The pair in the symbols that there are.
    pub fn express(&self, sides: &[Affine; 2]) -> Option<Affine> {
        self.reduce(sides)
            .filter(|(_, rest)| *rest == [Affine::default(), Affine::default()])
            .map(|reduced| reduced.0)
    }

    /// A symbol that stands for nothing on either side.
    pub fn unrelated_symbol(&mut self) -> Symbol {
        self.next_symbol += 1;
        Symbol(self.next_symbol - 1)
    }

    /// The pair, with a new symbol if it needs one.
    pub fn include(&mut self, sides: &[Affine; 2]) -> Affine {
        let reduced = self.reduce(sides);
        let is_simple = |form: &Affine| {
            form.terms().len() <= MOST_TERMS
                && form.stride().max(1) <= LARGEST_STRIDE.max(sides[0].stride())
                && form.terms().iter().all(|term| i128::from(term.1.abs()) <= LARGEST_STRIDE * form.stride())
        };
        if let Some((form, rest)) = &reduced
            && *rest == [Affine::default(), Affine::default()]
            && is_simple(form)
        {
            return form.clone();
        }
        // The symbol counts steps, if the two sides differ by a multiple of some step.
        let (common, rest) = self.split(sides);
        let step = [rest[0].stride(), rest[1].stride(), rest[1].constant]
            .iter()
            .fold(0, |all, one| gcd(all, one.unsigned_abs()));
        let step = Some(step as i128).filter(|step| (1..=LARGEST_STRIDE).contains(step)).unwrap_or(1);
        let base = common.part(|_, factor| i128::from(factor) % step != 0) + common.constant.rem_euclid(step);
        let images = [0, 1].map(|side| (&sides[side] - &base).floored(step));
        let symbol = self.unrelated_symbol();
        if let Some((form, rest)) = self.reduce(&images) {
            let term = (0..2).find_map(|side| {
                let smallest = rest[side].terms().iter().min_by_key(|term| term.1.abs())?;
                Some(Pivot::Term(side, smallest.0))
            });
            if let Some(pivot) = term.or((rest[1].constant != 0).then_some(Pivot::Constant)) {
                self.rows.push(Row { sides: rest, form: &Affine::from(symbol) - &form, pivot });
            }
        }
        (0..2).for_each(|side| drop(self.images[side].0.insert(symbol, images[side].clone())));
        self.new.push((symbol, images));
        &base + &Affine::from(symbol).times(step).expect("a step is small")
    }
}
