//! Linear programming in exact arithmetic: the simplex method with bounded variables, as in Dutertre and de Moura, "A
//! Fast Linear-Arithmetic Solver for DPLL(T)", with a primal phase for objectives.
//!
//! The tableau stays at a feasible vertex between queries, so most take a pivot or two. Whatever would overflow or take
//! too long gives `None`, after which the tableau must be dropped.

use smallvec::SmallVec;

use crate::affine::{Affine, Symbol};
use cinch_domains::Interval;
use num_integer::Integer;

const UNBOUNDED: i128 = i128::MAX;
const MOST_PIVOTS: usize = 200;

#[derive(Clone, Copy)]
enum Place {
    Column(usize),
    Row(usize),
}

#[derive(Clone, Copy)]
struct Variable {
    bounds: Interval,
    place: Place,
}

/// `denominator * variable` is the sum of the columns times the factors, and `value` is what that is now.
#[derive(Clone, Default)]
struct Row {
    variable: usize,
    denominator: i64,
    factors: Vec<i64>,
    value: i128,
}

#[derive(Clone, Default)]
pub(crate) struct Simplex {
    variables: Vec<Variable>,
    /// Ascending, each with its variable.
    symbols: Vec<(Symbol, usize)>,
    /// Each column's variable, and its value, which is within its bounds.
    columns: Vec<(usize, i128)>,
    rows: Vec<Row>,
    /// The variable of each constraint.
    slacks: Vec<usize>,
    is_at_feasible_vertex: bool,
    objective: Row,
    /// The columns in which the row that is being added to others has a factor.
    support: Vec<usize>,
    /// Some vertices that were optimal, by the values of the symbols. They show at once that many guesses are wrong.
    samples: Vec<Vec<f64>>,
    pub work: u64,
}

#[inline]
fn times(value: i128, factor: i64) -> Option<i128> {
    match factor {
        1 => Some(value),
        _ if value as i64 as i128 == value => Some(value * i128::from(factor)),
        _ => value.checked_mul(factor.into()),
    }
}

impl Row {
    /// Adds `factor` times another row's variable, in place of `lost` of the value.
    fn include(&mut self, factor: i64, other: &Self, support: &[usize], lost: i128) -> Option<()> {
        let scale = other.denominator;
        self.value = times(self.value.checked_sub(lost)?, scale)?.checked_add(times(other.value, factor)?)?;
        if scale != 1 {
            self.denominator = self.denominator.checked_mul(scale)?;
            self.factors.iter_mut().try_for_each(|own| own.checked_mul(scale).map(|scaled| *own = scaled))?;
        }
        for &column in support {
            self.factors[column] =
                self.factors[column].checked_add(other.factors[column].checked_mul(factor)?)?;
        }
        if self.denominator != 1 {
            let mut common = self.denominator as u64;
            for &own in self.factors.iter().filter(|&&own| own != 0) {
                common = common.gcd(&own.unsigned_abs());
                if common == 1 {
                    return Some(());
                }
            }
            self.factors.iter_mut().filter(|own| **own != 0).for_each(|own| *own /= common as i64);
            (self.denominator, self.value) = (self.denominator / common as i64, self.value / common as i128);
        }
        Some(())
    }

    fn list_support(&self, support: &mut Vec<usize>) {
        support.clear();
        support.extend((0..self.factors.len()).filter(|&column| self.factors[column] != 0));
    }

    fn substitute(&mut self, column: usize, old_value: i128, by: &Self, support: &[usize]) -> Option<()> {
        match std::mem::take(&mut self.factors[column]) {
            0 => Some(()),
            factor => self.include(factor, by, support, times(old_value, factor)?),
        }
    }
}

impl Simplex {
    fn variable_of(&self, symbol: Symbol) -> Option<usize> {
        self.symbols.binary_search_by_key(&symbol, |known| known.0).ok().map(|at| self.symbols[at].1)
    }

    pub fn has(&self, symbol: Symbol) -> bool {
        self.variable_of(symbol).is_some()
    }

    pub fn add_symbol(&mut self, symbol: Symbol, bounds: Interval) {
        if let Err(at) = self.symbols.binary_search_by_key(&symbol, |known| known.0) {
            self.samples.clear();
            self.symbols.insert(at, (symbol, self.variables.len()));
            self.columns.push((self.variables.len(), bounds.low));
            self.variables.push(Variable { bounds, place: Place::Column(self.columns.len() - 1) });
            self.rows.iter_mut().for_each(|row| row.factors.push(0));
        }
    }

    /// The terms of the form whose symbols the tableau has.
    fn express(&mut self, form: &Affine, row: &mut Row) -> Option<()> {
        (row.denominator, row.value) = (1, 0);
        row.factors.clear();
        row.factors.resize(self.columns.len(), 0);
        for &(symbol, factor) in form.terms() {
            let Some(variable) = self.variable_of(symbol) else { continue };
            let factor = factor.checked_mul(row.denominator)?;
            match self.variables[variable].place {
                Place::Column(column) => {
                    row.factors[column] = row.factors[column].checked_add(factor)?;
                    row.value = row.value.checked_add(times(self.columns[column].1, factor)?)?;
                }
                Place::Row(other) => {
                    self.rows[other].list_support(&mut self.support);
                    row.include(factor, &self.rows[other], &self.support, 0)?;
                }
            }
        }
        Some(())
    }

    /// That the form is not negative. Its symbols must have been added.
    pub fn add_constraint(&mut self, form: &Affine) -> Option<()> {
        let mut row = Row { variable: self.variables.len(), ..Row::default() };
        self.express(form, &mut row)?;
        let bounds = Interval { low: -form.constant, high: UNBOUNDED };
        self.slacks.push(self.variables.len());
        self.variables.push(Variable { bounds, place: Place::Row(self.rows.len()) });
        self.rows.push(row);
        self.is_at_feasible_vertex = false;
        self.samples.clear();
        self.work += 12;
        Some(())
    }

    pub fn set_bounds(&mut self, symbol: Symbol, bounds: Interval) -> Option<()> {
        let Some(variable) = self.variable_of(symbol) else { return Some(()) };
        self.bound(variable, bounds)
    }

    fn bound(&mut self, variable: usize, bounds: Interval) -> Option<()> {
        self.variables[variable].bounds = bounds;
        self.is_at_feasible_vertex = false;
        self.samples.clear();
        match self.variables[variable].place {
            Place::Column(column) => {
                self.move_column(column, self.columns[column].1.clamp(bounds.low, bounds.high))
            }
            Place::Row(_) => Some(()),
        }
    }

    fn move_column(&mut self, column: usize, to: i128) -> Option<()> {
        let distance = to - std::mem::replace(&mut self.columns[column].1, to);
        for row in self.rows.iter_mut().filter(|row| row.factors[column] != 0) {
            row.value = row.value.checked_add(times(distance, row.factors[column])?)?;
        }
        Some(())
    }

    /// The row's variable takes the column, with this value.
    fn pivot(&mut self, at: usize, column: usize, value: i128) -> Option<()> {
        let mut row = std::mem::take(&mut self.rows[at]);
        let (entering, old_value) = std::mem::replace(&mut self.columns[column], (row.variable, value));
        let factor = row.factors[column];
        let others = row.value.checked_sub(times(old_value, factor)?)?;
        row.value = times(times(value, row.denominator)?.checked_sub(others)?, factor.signum())?;
        row.factors[column] = -row.denominator;
        if factor > 0 {
            row.factors.iter_mut().try_for_each(|own| own.checked_neg().map(|negated| *own = negated))?;
        }
        self.variables[row.variable].place = Place::Column(column);
        self.variables[entering].place = Place::Row(at);
        (row.variable, row.denominator) = (entering, factor.checked_abs()?);
        row.list_support(&mut self.support);
        for (_, other) in
            self.rows.iter_mut().enumerate().filter(|other| other.0 != at && other.1.factors[column] != 0)
        {
            self.work += 3
                + self.support.len() as u64 / 4
                + if (other.denominator, row.denominator) == (1, 1) {
                    0
                } else {
                    4 + other.factors.len() as u64 / 4
                };
            other.substitute(column, old_value, &row, &self.support)?;
        }
        self.rows[at] = row;
        Some(())
    }

    /// By Bland's rule, a column that can move the row's value up, or else down. Also tells whether the column goes up.
    fn column_that_moves(&self, row: &Row, up: bool) -> Option<(usize, bool)> {
        let movable =
            row.factors.iter().enumerate().filter(|entry| *entry.1 != 0).filter_map(|(column, &factor)| {
                let ((variable, value), rises) = (self.columns[column], (factor > 0) == up);
                let bounds = self.variables[variable].bounds;
                (if rises { value < bounds.high } else { value > bounds.low })
                    .then_some((variable, column, rises))
            });
        movable.min().map(|(_, column, rises)| (column, rises))
    }

    pub fn is_feasible(&mut self) -> Option<bool> {
        for _ in 0..MOST_PIVOTS {
            if self.is_at_feasible_vertex {
                return Some(true);
            }
            self.work += 2 + self.rows.len() as u64 / 3;
            let mut violated: Option<(usize, usize, i128, bool)> = None;
            for (at, row) in self.rows.iter().enumerate() {
                let Interval { low, high } = self.variables[row.variable].bounds;
                let is_low = row.value < times(low, row.denominator)?;
                if (is_low || high != UNBOUNDED && row.value > times(high, row.denominator)?)
                    && violated.is_none_or(|known| row.variable < known.0)
                {
                    violated = Some((row.variable, at, if is_low { low } else { high }, is_low));
                }
            }
            match violated {
                None => self.is_at_feasible_vertex = true,
                Some((_, at, bound, is_low)) => match self.column_that_moves(&self.rows[at], is_low) {
                    Some((column, _)) => self.pivot(at, column, bound)?,
                    None => return Some(false),
                },
            }
        }
        None
    }

    fn value_of(&self, variable: usize) -> (i128, i64) {
        match self.variables[variable].place {
            Place::Column(column) => (self.columns[column].1, 1),
            Place::Row(row) => (self.rows[row].value, self.rows[row].denominator),
        }
    }

    /// A symbol whose value is no integer, and that value rounded down. A narrow one has the fewest cases.
    fn fractional_symbol(&self) -> Option<(usize, i128)> {
        let values = self.symbols.iter().map(|&(_, variable)| (variable, self.value_of(variable)));
        let fractional = values
            .filter(|&(_, (value, denominator))| denominator != 1 && value % i128::from(denominator) != 0);
        let width =
            |variable: usize| self.variables[variable].bounds.high - self.variables[variable].bounds.low;
        fractional
            .min_by_key(|found| width(found.0))
            .map(|(variable, (value, denominator))| (variable, value.div_euclid(denominator.into())))
    }

    /// As [`Self::minimum`], by branch and bound to this depth.
    pub fn integer_minimum(&mut self, form: &Affine, floor: i128, depth: u32) -> Option<i128> {
        let relaxed = self.minimum(form, floor)?;
        let Some((variable, below)) = self.fractional_symbol().filter(|_| depth > 0 && relaxed <= floor)
        else {
            return Some(relaxed);
        };
        let (Interval { low, high }, mut least) = (self.variables[variable].bounds, UNBOUNDED / 4);
        for bounds in [Interval { low, high: below }, Interval { low: below + 1, high }] {
            let mut case =
                Self { work: 20 + self.rows.len() as u64 * 4, samples: Vec::new(), ..self.clone() };
            let own =
                case.bound(variable, bounds).and_then(|()| case.is_feasible()).and_then(|is_feasible| {
                    if is_feasible { case.integer_minimum(form, floor, depth - 1) } else { Some(least) }
                });
            self.work += case.work;
            least = least.min(own.unwrap_or(floor));
            if least <= floor {
                break;
            }
        }
        Some(least.min(floor + 1))
    }

    /// Whether the terms are evidently at most `floor` somewhere. It only spares work, so it need not be exact.
    pub fn has_sample_below(&mut self, form: &Affine, floor: i128) -> bool {
        let position = |term: &(Symbol, i64)| {
            Some((self.symbols.binary_search_by_key(&term.0, |known| known.0).ok()?, term.1 as f64))
        };
        let terms: SmallVec<[_; 6]> = form.terms().iter().filter_map(position).collect();
        self.work += 3 + self.samples.len() as u64 / 3;
        self.samples.iter().any(|sample| {
            let (sum, size) = terms.iter().fold((0., 0.), |(sum, size), &(at, factor)| {
                (sum + sample[at] * factor, size + f64::abs(sample[at] * factor))
            });
            sum + size * 1e-14 <= floor as f64
        })
    }

    pub fn take_sample(&mut self) {
        const MOST_SAMPLES: usize = 24;
        if self.samples.len() < MOST_SAMPLES {
            self.work += 6 + self.symbols.len() as u64;
            let approximate = |&(_, variable): &(Symbol, usize)| {
                self.value_of(variable).0 as f64 / self.value_of(variable).1 as f64
            };
            self.samples.push(self.symbols.iter().map(approximate).collect());
        }
    }

    /// Whether the other constraints imply the one that was added at this place, which then no longer counts.
    pub fn drop_if_redundant(&mut self, position: usize) -> Option<bool> {
        let variable = self.slacks[position];
        let low = self.variables[variable].bounds.low;
        self.variables[variable].bounds.low = low - 1;
        let mut objective = Row { denominator: 1, factors: vec![0; self.columns.len()], ..Row::default() };
        match self.variables[variable].place {
            Place::Column(column) => {
                (objective.factors[column], objective.value) = (1, self.columns[column].1)
            }
            Place::Row(row) => objective.clone_from(&self.rows[row]),
        }
        self.descend(objective, low - 1)?;
        let is_redundant = self.objective.value >= times(low, self.objective.denominator)?;
        if !is_redundant {
            self.bound(variable, Interval { low, high: UNBOUNDED })?;
            self.is_feasible()?.then_some(())?;
        }
        Some(is_redundant)
    }

    /// Whether the terms are at least this over the rationals too, so that to say so would cut nothing off.
    pub fn is_above(&mut self, form: &Affine, bound: i128) -> Option<bool> {
        self.minimum(form, bound - 1)?;
        Some(self.objective.value >= times(bound, self.objective.denominator)?)
    }

    /// The least value of the terms whose symbols the tableau has, rounded up. Once it has seen a value of at most
    /// `floor`, it gives that. The tableau must be feasible.
    pub fn minimum(&mut self, form: &Affine, floor: i128) -> Option<i128> {
        let mut objective = std::mem::take(&mut self.objective);
        self.express(form, &mut objective)?;
        self.descend(objective, floor)
    }

    fn descend(&mut self, mut objective: Row, floor: i128) -> Option<i128> {
        for _ in 0..MOST_PIVOTS {
            self.work += 10 + (self.rows.len() + self.columns.len()) as u64 / 3;
            let value = match objective.denominator {
                1 => objective.value,
                denominator => -(-objective.value).div_euclid(denominator.into()),
            };
            let Some((column, rises)) = self.column_that_moves(&objective, false).filter(|_| value > floor)
            else {
                self.objective = objective;
                return Some(value);
            };
            let old_value = self.columns[column].1;
            match self.first_obstacle(column, rises)? {
                (Some(at), bound) => {
                    self.pivot(at, column, bound)?;
                    objective.substitute(column, old_value, &self.rows[at], &self.support)?;
                }
                (None, bound) => {
                    self.move_column(column, bound)?;
                    let change = times(bound - old_value, objective.factors[column])?;
                    objective.value = objective.value.checked_add(change)?;
                }
            }
        }
        None
    }

    /// The bound that is met first when the column moves: that of a row, or else its own.
    fn first_obstacle(&self, column: usize, rises: bool) -> Option<(Option<usize>, i128)> {
        let (variable, value) = self.columns[column];
        let own = self.variables[variable].bounds;
        let bound = if rises { own.high } else { own.low };
        // The distance is a fraction.
        let mut nearest = (bound != UNBOUNDED).then(|| ((bound - value).abs(), 1, variable, None, bound));
        for (at, row) in self.rows.iter().enumerate().filter(|entry| entry.1.factors[column] != 0) {
            let (factor, bounds) = (row.factors[column], self.variables[row.variable].bounds);
            let bound = if (factor > 0) == rises { bounds.high } else { bounds.low };
            if bound == UNBOUNDED {
                continue;
            }
            let (room, rate) =
                (times(bound, row.denominator)?.checked_sub(row.value)?.abs(), factor.checked_abs()?);
            let is_nearer = match nearest {
                Some((known, known_rate, known_variable, ..)) => {
                    (times(room, known_rate)?, row.variable) < (times(known, rate)?, known_variable)
                }
                None => true,
            };
            if is_nearer {
                nearest = Some((room, rate, row.variable, Some(at), bound));
            }
        }
        nearest.map(|(.., at, bound)| (at, bound))
    }
}
