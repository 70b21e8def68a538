//! Lazy SMT solving for a series of goals about wide sums, on which a circuit of adders needs thousands of conflicts.
//!
//! Each wide comparison is a free bit, and all else is exact. [`linear`] refutes each guess at those bits, and what it
//! learns serves the later goals too.

use crate::lifting::Lifting;
use crate::node::{Symbol, TermId};
use crate::{Answer, Incremental, SolverOptions, Substitution, Terms, linear, reads};

/// The free bit of a comparison is named by this and the term's number. No caller uses such a symbol.
const FREE_BITS: u64 = 1 << 63;
/// A circuit does well on narrower ones.
const NARROWEST: u32 = 24;
const WORK_PER_TERM: u64 = 50;

pub struct Relaxation {
    solver: Incremental,
    lifting: Lifting,
    loosening: Substitution,
    own_work: u64,
}

/// The condition with a free bit for each comparison that is at least this wide.
pub(crate) fn loosened(
    terms: &mut Terms,
    loosening: &mut Substitution,
    condition: TermId,
    narrowest: u32,
) -> TermId {
    loosening.apply_with(terms, condition, |terms, term| {
        let is_wide =
            linear::is_comparison(terms, term) && terms.width(terms.kind(term).operands()[0]) >= narrowest;
        is_wide.then(|| terms.variable(Symbol(FREE_BITS | term.index() as u64), 1))
    })
}

impl Relaxation {
    pub fn new(options: SolverOptions) -> Self {
        let solver = Incremental::new(SolverOptions { pace: None, dump_to: None, ..options });
        Self { solver, lifting: Lifting::default(), loosening: Substitution::default(), own_work: 0 }
    }

    pub fn work(&self) -> u64 {
        self.own_work + self.solver.statistics().work
    }

    /// For a goal that is known to be impossible.
    pub fn exclude(&mut self, terms: &mut Terms, goal: TermId) {
        let lifted = self.lifted(terms, goal);
        let fact = terms.not(lifted);
        self.require(terms, fact);
    }

    fn lifted(&mut self, terms: &mut Terms, goal: TermId) -> TermId {
        let before = terms.len();
        let lifted = self.lifting.apply(terms, goal);
        self.own_work += (terms.len() - before) as u64 * WORK_PER_TERM;
        lifted
    }

    fn require(&mut self, terms: &mut Terms, fact: TermId) {
        self.solver.require(loosened(terms, &mut self.loosening, fact, NARROWEST));
    }

    /// Whether it has shown, with about so much work, that the goal is impossible.
    pub fn refute(&mut self, terms: &mut Terms, goal: TermId, work: u64) -> bool {
        let (goal, last_work) = (self.lifted(terms, goal), self.work().saturating_add(work));
        let loose = loosened(terms, &mut self.loosening, goal, NARROWEST);
        let mut has_congruence = false;
        while self.work() < last_work {
            match self.solver.solve(terms, &[loose], last_work - self.work()) {
                Answer::Impossible => return true,
                Answer::GaveUp => return false,
                Answer::Possible(_) => {}
            }
            let Self { solver, loosening, .. } = self;
            let mut holds = |terms: &mut Terms, condition| {
                let loose = loosened(terms, loosening, condition, NARROWEST);
                solver.guessed_value(terms, loose) == 1
            };
            let (lemma, work) = linear::lemma(terms, &[goal], &mut holds);
            self.own_work += work;
            match lemma {
                Some(lemma) => self.require(terms, lemma),
                None if std::mem::replace(&mut has_congruence, true) => return false,
                None => {
                    reads::agreements(terms, &[goal]).into_iter().for_each(|lemma| self.require(terms, lemma))
                }
            }
        }
        false
    }
}
