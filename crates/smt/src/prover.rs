//! Lazy SMT solving for the conditions of proofs, which are mostly impossible and often about arithmetic.
//!
//! If a circuit does not answer at once, each comparison is taken for a free bit, and bound only by lemmas of
//! [`algebra`] and of [`linear`] arithmetic. Only if those do not refute it does the circuit get all the work.

use rustc_hash::FxHashMap;

use crate::node::{Kind, TermId};
use crate::{
    Answer, CompareOp, Incremental, SolverOptions, Statistics, Substitution, Terms, algebra, linear,
    products, reads, relaxation,
};

/// What the circuit gets at first, besides so much for each of its variables.
const FIRST_WORK: u64 = 1_000_000;
const FIRST_WORK_PER_VARIABLE: u64 = 200;
/// The lemmas get this part of the work.
pub(crate) const LEMMA_SHARE: u64 = 4;
const MOST_EQUATIONS: usize = 48;
const WORK_PER_SUBTERM: u64 = 8;
const WORK_PER_EQUATION: u64 = 500;

pub enum Decision {
    /// [`Prover::value`] tells how.
    Possible,
    /// These positions of the conditions are enough.
    Impossible(Vec<usize>),
    GaveUp,
}

pub struct Prover {
    options: SolverOptions,
    solver: Incremental,
    /// Those of [`algebra`], by the comparison that they are about.
    lemmas: FxHashMap<TermId, Vec<TermId>>,
    own_work: u64,
}

impl Prover {
    pub fn new(options: SolverOptions) -> Self {
        Self { solver: Incremental::new(options.clone()), options, lemmas: FxHashMap::default(), own_work: 0 }
    }

    pub fn statistics(&self) -> Statistics {
        let statistics = self.solver.statistics();
        Statistics { work: statistics.work + self.own_work, ..statistics }
    }

    /// How many variables the SAT solver has.
    pub fn size(&self) -> u64 {
        self.solver.size()
    }

    /// Drops the circuit, each gate of which costs every later model.
    pub fn forget(&mut self) {
        self.solver.forget();
    }

    /// The term's value in the latest model.
    pub fn value(&mut self, terms: &Terms, term: TermId) -> u128 {
        self.solver.value(terms, term)
    }

    /// Whether the conditions can all hold. The search gets about `work`.
    pub fn decide(&mut self, terms: &mut Terms, conditions: &[TermId], work: u64) -> Decision {
        let mut all = [conditions, &terms.instances(conditions)].concat();
        let mut answer =
            self.solver.check_all(terms, &all, work.min(FIRST_WORK + FIRST_WORK_PER_VARIABLE * self.size()));
        let own = |core: &[usize]| {
            Decision::Impossible(core.iter().copied().filter(|&at| at < conditions.len()).collect())
        };
        if matches!(answer, Answer::GaveUp) {
            if let Some(core) = self.refute_by_lemmas(terms, &mut all, work / LEMMA_SHARE) {
                return own(&core);
            }
            answer = self.solver.check_all(terms, &all, work);
        }
        match answer {
            Answer::Possible(_) => Decision::Possible,
            Answer::GaveUp => Decision::GaveUp,
            Answer::Impossible => own(self.solver.core()),
        }
    }

    /// Yields the positions of conditions that are impossible together. Adds the lemmas that a circuit can use.
    pub(crate) fn refute_by_lemmas(
        &mut self,
        terms: &mut Terms,
        conditions: &mut Vec<TermId>,
        work: u64,
    ) -> Option<Vec<usize>> {
        let (given, mut all) = (conditions.len(), conditions.clone());
        all.extend(reads::agreements(terms, conditions));
        all.extend(products::orders(terms, conditions));
        let trichotomies = algebra::trichotomies(terms, conditions);
        [&mut *conditions, &mut all].into_iter().for_each(|list| list.extend(&trichotomies));
        let mut comparisons = terms.subterms(conditions.iter().copied());
        let mut spent = comparisons.len() as u64 * WORK_PER_SUBTERM;
        comparisons.retain(|&term| linear::is_comparison(terms, term));
        let targets: Vec<TermId> =
            comparisons.iter().copied().filter(|&term| algebra::is_algebraic(terms, term)).collect();
        let equations = comparisons
            .iter()
            .copied()
            .filter(|&term| matches!(terms.kind(term), Kind::Compare(CompareOp::Eq, ..)));
        let equations: Vec<TermId> = equations.rev().take(MOST_EQUATIONS).collect();
        let known: Vec<TermId> =
            targets.iter().filter_map(|target| self.lemmas.get(target)).flatten().copied().collect();
        [&mut *conditions, &mut all].into_iter().for_each(|list| list.extend(&known));
        let (mut solver, mut loosening) =
            (Incremental::new(SolverOptions { pace: None, ..self.options.clone() }), Substitution::default());
        let mut loosened =
            |terms: &mut Terms, condition| relaxation::loosened(terms, &mut loosening, condition, 0);
        let mut explained = all.len();
        let core = loop {
            let loose: Vec<TermId> = all.iter().map(|&condition| loosened(terms, condition)).collect();
            match solver.check_all(terms, &loose, work) {
                Answer::Impossible => {
                    break Some(solver.core().iter().copied().filter(|&at| at < given).collect());
                }
                Answer::Possible(_) if spent + solver.statistics().work < work => {}
                Answer::Possible(_) | Answer::GaveUp => break None,
            }
            let mut holds = |terms: &mut Terms, condition| {
                let loose = loosened(terms, condition);
                solver.value(terms, loose) == 1
            };
            let mut found = if targets.is_empty() {
                Vec::new()
            } else {
                algebra::lemmas(terms, &targets, &equations, &mut holds)
            };
            found.retain(|lemma| !all.contains(&lemma.1));
            spent += (targets.len() * (1 + equations.len() / 4)) as u64 * WORK_PER_EQUATION;
            for &(target, lemma) in &found {
                self.lemmas.entry(target).or_default().push(lemma);
                conditions.push(lemma);
                all.insert(explained, lemma);
                explained += 1;
            }
            if found.is_empty() {
                let (lemma, work) = linear::lemma(terms, &all[..explained], &mut holds);
                spent += work;
                match lemma.filter(|lemma| !all.contains(lemma)) {
                    Some(lemma) => all.push(lemma),
                    None => break None,
                }
            }
        };
        self.own_work += spent + solver.statistics().work;
        core
    }
}
