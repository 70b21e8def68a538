//! The lemmas of arithmetic refute only what a circuit refutes too, and much of that.

use fastrand::Rng;

use super::Dice;
use crate::*;

struct Sums {
    terms: Terms,
    random: Rng,
    /// Products of two variables are allowed.
    multiplies: bool,
}

impl Sums {
    fn word(&mut self, width: u32, depth: u32) -> TermId {
        let Some(below) = depth.checked_sub(1) else {
            if self.random.one_in(4) {
                return self.terms.constant(width, super::generator::number(&mut self.random, width));
            }
            let (symbol, own_width) = self.random.pick(&[(0, 8), (1, 8), (2, 10)]);
            let variable = self.terms.variable(Symbol(symbol), own_width);
            return self.terms.resize(variable, width, self.random.one_in(2));
        };
        let depths = [0; 2].map(|_| self.random.u32(..depth));
        let [a, b] = depths.map(|depth| self.word(width, depth));
        let small = u128::from(1 + self.random.u32(..5));
        match self.random.u32(..11) {
            0 | 1 => self.terms.binary(BinaryOp::Add, a, b),
            2 | 3 => self.terms.binary(BinaryOp::Sub, a, b),
            4 => self.terms.with_constant(BinaryOp::Mul, a, small),
            5 => self.terms.with_constant(
                self.random.pick(&[BinaryOp::UDiv, BinaryOp::URem, BinaryOp::SRem, BinaryOp::LShr]),
                a,
                small,
            ),
            6 => self.terms.not(a),
            7 => {
                let condition = self.comparison(below);
                self.terms.ite(condition, a, b)
            }
            9 if width == 8 && !self.multiplies => self.terms.select(Symbol(3), a),
            8 => {
                let other = self.word(18 - width, below);
                self.terms.resize(other, width, self.random.one_in(2))
            }
            _ if self.multiplies => self.terms.binary(BinaryOp::Mul, a, b),
            _ => a,
        }
    }

    fn comparison(&mut self, depth: u32) -> TermId {
        let width = self.random.pick(&[8, 8, 10]);
        let [a, b] = [0; 2].map(|_| self.word(width, depth));
        let comparison = match self.random.u32(..8) {
            0 => self.terms.overflows(self.random.pick(&OverflowOp::ALL), a, b),
            1 | 2 if self.multiplies => self.terms.compare(CompareOp::Eq, a, b),
            _ => self.terms.compare(self.random.pick(&CompareOp::ALL), a, b),
        };
        if self.random.one_in(3) { self.terms.not(comparison) } else { comparison }
    }
}

#[test]
fn what_lemmas_refute_is_impossible() {
    let (mut refuted, mut impossible) = (0, 0);
    for seed in super::seeds(1200) {
        let mut sums = Sums { terms: Terms::new(), random: Rng::with_seed(seed), multiplies: seed % 4 == 0 };
        let conditions: Vec<TermId> = (0..6).map(|position| sums.comparison(position % 3)).collect();
        let mut with_lemmas = conditions.clone();
        let core = Prover::new(SolverOptions::default()).refute_by_lemmas(
            &mut sums.terms,
            &mut with_lemmas,
            u64::MAX,
        );
        for &lemma in &with_lemmas[conditions.len()..] {
            let is_broken = sums.terms.not(lemma);
            assert!(!is_possible(&sums.terms, is_broken), "seed {seed}: a lemma can be false");
        }
        let all = sums.terms.all(conditions.iter().copied());
        impossible += usize::from(!is_possible(&sums.terms, all));
        if let Some(core) = core {
            let used = sums.terms.all(core.into_iter().map(|at| conditions[at]));
            assert!(!is_possible(&sums.terms, used), "seed {seed}");
            refuted += 1;
        }
    }
    assert!(refuted > 100 && 4 * refuted > 3 * impossible, "{refuted} of {impossible}");
}

fn is_possible(terms: &Terms, goal: TermId) -> bool {
    !matches!(Incremental::new(SolverOptions::default()).check(terms, goal, u64::MAX), Answer::Impossible)
}

#[test]
fn lifting_keeps_the_meaning_of_a_condition() {
    let mut changed = 0;
    for seed in super::seeds(400) {
        let mut sums = Sums { terms: Terms::new(), random: Rng::with_seed(seed), multiplies: false };
        let condition = sums.comparison(5);
        let lifted = crate::lifting::Lifting::default().apply(&mut sums.terms, condition);
        let differ = sums.terms.binary(BinaryOp::Xor, condition, lifted);
        assert!(!is_possible(&sums.terms, differ), "seed {seed}");
        changed += usize::from(lifted != condition);
    }
    assert!(changed > 40, "{changed}");
}

#[test]
fn a_relaxation_refutes_only_what_is_impossible() {
    let mut refuted = 0;
    for seed in super::seeds(60) {
        let mut sums = Sums { terms: Terms::new(), random: Rng::with_seed(seed), multiplies: false };
        let (mut relaxation, mut words) = (Relaxation::new(SolverOptions::default()), Vec::new());
        for position in 0..3 {
            let (narrow, base) = (sums.word(8, 3), sums.terms.variable(Symbol(10 + position % 2), 24));
            let wide = sums.terms.resize(narrow, 24, position == 0);
            words.extend([base, sums.terms.binary(BinaryOp::Add, base, wide)]);
        }
        for _ in 0..4 {
            let Sums { terms, random, .. } = &mut sums;
            let parts = [0; 4].map(|_| {
                terms.compare(random.pick(&CompareOp::ALL), random.pick(&words), random.pick(&words))
            });
            let goal = terms.all(parts);
            let (is_refuted, is_possible) =
                (relaxation.refute(terms, goal, 10_000_000), is_possible(terms, goal));
            assert!(!is_refuted || !is_possible, "seed {seed}");
            refuted += usize::from(is_refuted && terms.as_constant(goal).is_none());
            if !is_possible {
                relaxation.exclude(terms, goal);
            }
        }
    }
    assert!(refuted > 10, "{refuted}");
}

#[test]
fn a_product_distributes_at_any_width() {
    let mut terms = Terms::new();
    let [x, y, z] = [0, 1, 2].map(|symbol| terms.variable(Symbol(symbol), 64));
    let sum = terms.binary(BinaryOp::Add, y, z);
    let [whole, first, second] = [sum, y, z].map(|factor| terms.binary(BinaryOp::Mul, x, factor));
    let parts = terms.binary(BinaryOp::Add, first, second);
    let [differs, is_partial] = [parts, first].map(|other| terms.compare(CompareOp::Ne, whole, other));
    let mut prover = Prover::new(SolverOptions::default());
    assert!(matches!(prover.decide(&mut terms, &[differs], Effort(1).work()), Decision::Impossible(_)));
    assert!(matches!(prover.decide(&mut terms, &[is_partial], Effort(1).work()), Decision::Possible));
}
