//! Each operation against the solutions that enumeration finds.

use std::rc::Rc;

use cinch_domains::{Lattice, check_laws};
use cinch_polyhedra::{Affine, Pair, Polyhedron, Range, Shared, Widening};
use fastrand::Rng;
use rustc_hash::FxHashSet;

const ROUNDS: u64 = 400;

/// A polyhedron with some forms, and all the values that those can have together.
#[derive(Clone)]
struct Sample {
    polyhedron: Polyhedron,
    forms: Vec<Affine>,
    points: Vec<Vec<i128>>,
}

impl Sample {
    fn new(random: &mut Rng) -> Self {
        let shared = Rc::new(Shared { finds_slopes: random.bool().into(), ..Shared::default() });
        let mut sample =
            Self { polyhedron: Polyhedron::new(shared), forms: Vec::new(), points: vec![Vec::new()] };
        for _ in 0..3 {
            let low = [0, 0, -3, 124, 250][random.usize(..5)];
            sample.forms.push(sample.polyhedron.fresh(Range::between(low, low + 7)));
            let longer = |point: &Vec<i128>| {
                Vec::from_iter((low..=low + 7).map(|last| [&point[..], &[last]].concat()))
            };
            sample.points = sample.points.iter().flat_map(longer).collect();
        }
        sample
    }

    /// A combination of the forms that is near zero at some point, with its value at each point.
    fn combination(&self, random: &mut Rng) -> (Affine, Vec<i128>) {
        let factors = Vec::from_iter(self.forms.iter().map(|_| [0, 0, 0, 1, -1, 2, -3][random.usize(..7)]));
        let add = |sum: Affine, (form, &factor): (&Affine, &i128)| sum.combined(1, factor, form).unwrap();
        let at = |point: &Vec<i128>| {
            point.iter().zip(&factors).map(|(value, factor)| value * factor).sum::<i128>()
        };
        let constant = random.i128(-1..3) - at(&self.points[random.usize(..self.points.len())]);
        let form = self.forms.iter().zip(&factors).fold(constant.into(), add);
        (form, self.points.iter().map(|point| at(point) + constant).collect())
    }

    /// Assumes a condition, unless no point meets it, or puts a function of the forms in place of one.
    fn change(&mut self, random: &mut Rng) {
        let (form, values) = self.combination(random);
        let (divisor, place) = (random.i128(2..6), random.usize(..self.forms.len()));
        let mut polyhedron = self.polyhedron.clone();
        let mut assign = |result: Option<Affine>, function: &dyn Fn(i128, i128) -> i128| {
            let Some(result) = result else { return };
            self.forms[place] = result;
            self.points
                .iter_mut()
                .zip(&values)
                .for_each(|(point, &value)| point[place] = function(value, point[place]));
        };
        match random.u32(..10) {
            0 => assign(Some(form), &|value, _| value),
            1 => {
                assign(Some(polyhedron.quotient(&form, divisor, true)), &|value, _| value.div_euclid(divisor))
            }
            2 => assign(Some(polyhedron.wrapped(&form, 8, 0)), &|value, _| value & 255),
            3 => assign(polyhedron.tabulate(&form, |value| Some(value * value % 7)), &|value, _| {
                value * value % 7
            }),
            choice => {
                let (outcome, holds): (_, fn(i128) -> bool) = match choice {
                    4 => (polyhedron.assume_zero(&form), |value| value == 0),
                    5 => (polyhedron.assume_nonzero(&form), |value| value != 0),
                    _ => (polyhedron.assume(&form), |value| value >= 0),
                };
                if !values.iter().copied().any(holds) {
                    return;
                }
                assert_eq!(outcome, Ok(()), "{form:?} has a solution in {:?}", self.polyhedron);
                let mut values = values.into_iter();
                self.points.retain(|_| holds(values.next().unwrap()));
            }
        }
        self.forms = self.forms.iter().map(|form| polyhedron.resolve(form)).collect();
        self.polyhedron = polyhedron;
    }

    fn changed(&self, random: &mut Rng) -> Self {
        let mut sample = self.clone();
        (0..random.u32(1..4)).for_each(|_| sample.change(random));
        sample
    }

    /// Tells how many of the bounds were attained.
    fn check(&self, random: &mut Rng) -> usize {
        let is_exact = |_: &u32| {
            let (form, values) = self.combination(random);
            let (range, least) = (self.polyhedron.range(&form), *values.iter().min().unwrap());
            let is_sound = values.iter().all(|&value| range.contains(value))
                && !self.polyhedron.entails(&(&form - least - 1))
                && !self.polyhedron.is_nonzero(&(&form - values[0]));
            assert!(is_sound, "{form:?} has {values:?}, not {range:?}, in {:?}", self.polyhedron);
            range.low() == least
        };
        (0..8).filter(is_exact).count()
    }

    fn pairs_with(&self, other: &Self) -> Vec<Pair> {
        let pair = |(own, theirs): (&Affine, &Affine)| Pair {
            sides: [own.clone(), theirs.clone()],
            bits: Pair::EXACT,
        };
        self.forms.iter().zip(&other.forms).map(pair).collect()
    }

    fn join(&self, other: &Self, widening: Widening) -> Self {
        let joined = self.polyhedron.join(
            &other.polyhedron,
            FxHashSet::default(),
            &[],
            &self.pairs_with(other),
            widening,
        );
        Self {
            polyhedron: joined.polyhedron,
            forms: joined.forms,
            points: [&self.points[..], &other.points].concat(),
        }
    }
}

#[test]
fn ranges_keep_the_laws() {
    let random = &mut Rng::with_seed(1);
    let mut number = || [0, 0, 250, -260, 1 << 32][random.usize(..5)] + random.i128(-6..7);
    let samples =
        Vec::from_iter((0..60).filter_map(|count| Range::of_members((0..count % 5).map(|_| number()))));
    check_laws(&samples, &Vec::from_iter((0..60).map(|_| number())), |range, &point| range.contains(point));
    for (range, point) in samples.iter().flat_map(|range| [range.low(), range.high()].map(|end| (range, end)))
    {
        let (factor, constant) = (number() | 1 << (point & 3), number());
        let image = range.image(factor, constant);
        assert!(image.contains(factor * point + constant));
        assert!(range.leq(&range.preimage(factor, constant, &image).unwrap()));
        assert!(range.without(point + 256).unwrap().contains(point));
    }
}

#[test]
fn conditions_functions_and_projections_lose_no_solution() {
    let mut exact = 0;
    for seed in 0..ROUNDS {
        let random = &mut Rng::with_seed(seed);
        let mut sample = Sample::new(random).changed(random).changed(random);
        exact += sample.check(random);
        sample.polyhedron.project(sample.forms.iter().flat_map(Affine::symbols).collect(), random.bool());
        sample.changed(random).check(random);
    }
    assert!(exact as u64 > ROUNDS * 6, "only {exact} bounds are attained");
}

#[test]
fn joins_and_widenings_have_both_sides() {
    for seed in 0..ROUNDS {
        let random = &mut Rng::with_seed(seed);
        let start = Sample::new(random).changed(random);
        let (left, right) = (start.changed(random), start.changed(random));
        for widening in
            [Widening::None, Widening::ToThresholds(&[9, 130]), Widening::ToLimits, Widening::ToRanges]
        {
            left.join(&right, widening).check(random);
        }
        left.join(&right, Widening::None).changed(random).check(random);
    }
}

#[test]
fn a_cover_has_the_solutions_of_what_it_covers() {
    let mut covers = [0; 2];
    for seed in 0..ROUNDS {
        let random = &mut Rng::with_seed(seed);
        let start = Sample::new(random).changed(random);
        let (left, mut right) = (start.changed(random), start.changed(random));
        let wide = left.join(&start, Widening::None);
        let pairs = wide.pairs_with(&right);
        let is_covered =
            wide.polyhedron.cover(&mut right.polyhedron, &FxHashSet::default(), &pairs).is_some();
        covers[usize::from(is_covered)] += 1;
        if is_covered {
            Sample { points: right.points, ..wide }.check(random);
        }
    }
    assert!(covers.iter().all(|&count| count > ROUNDS / 10), "{covers:?}");
}
