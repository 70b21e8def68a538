//! Terms under a guard that stands for many paths: the domain of model checking.
//!
//! No solver is asked at a branch. Whatever bounds do not decide forks, so a guard may be impossible.

use cinch_smt::{
    Answer, BinaryOp, CompareOp, Effort, Guard, Guards, Incremental, Junction, Sides, TermId, Terms,
};
use cinch_verdict::StopReason;

use crate::halt::{Ending, Halt, Step};
use crate::terms::{Notes, OverTerms, Word};

/// A word with no more values than this gets a fork for each, without asking which are possible.
const MOST_LISTED_VALUES: usize = 64;

pub struct Merged {
    pub terms: Terms,
    pub guards: Guards,
    pub solver: Incremental,
    pub notes: Notes,
    pub guard: Guard,
    /// The executions that an assumption drops must come to an end like any others, since they may have lost a block.
    pub forks_at_assumptions: bool,
    /// Present while two states are made one, when nothing can be decided.
    pub junction: Option<Junction>,
    /// While a state is only looked at, bounds alone decide.
    pub must_not_fork: bool,
    /// After a fork, the side on which the condition holds.
    pub other_side: Option<Guard>,
}

impl Merged {
    pub fn new(solver: Incremental) -> Self {
        let mut terms = Terms::new();
        let (guards, guard) = (Guards::new(&mut terms), Guard::default());
        Self {
            terms,
            guards,
            solver,
            notes: Notes::default(),
            guard,
            forks_at_assumptions: false,
            junction: None,
            must_not_fork: false,
            other_side: None,
        }
    }

    /// The guard as a term.
    pub fn condition(&mut self) -> TermId {
        self.guards.condition(&mut self.terms, &mut self.guard)
    }

    /// See [`Guards::spend`].
    pub fn spend(&mut self) {
        self.guards.spend(&self.guard);
    }

    /// The word that is `first` on the junction's first side, and `second` on the other.
    pub fn join(&mut self, width: u32, first: Word, second: Word) -> Word {
        if first == second {
            return first;
        }
        let (first, second) = (self.term(width, first), self.term(width, second));
        let junction = self.junction.as_mut().expect("words are joined at a junction");
        let joined = self.guards.choose(&mut self.terms, junction, first, second);
        self.word(joined)
    }

    fn has_value(&mut self, term: TermId, value: u128) -> TermId {
        let value = self.terms.constant(self.terms.width(term), value);
        self.terms.compare(CompareOp::Eq, term, value)
    }

    fn may_hold(&mut self, condition: TermId) -> bool {
        self.guards.glance(&self.terms, &mut self.guard, condition) != Some(false)
    }
}

impl OverTerms for Merged {
    const JOINS_PATHS: bool = true;

    fn notes(&mut self) -> Option<&mut Notes> {
        Some(&mut self.notes)
    }

    fn terms(&self) -> &Terms {
        &self.terms
    }

    fn terms_mut(&mut self) -> &mut Terms {
        &mut self.terms
    }

    #[inline(never)]
    fn split(&mut self, condition: TermId, _is_suspect: bool) -> Step<bool> {
        if self.junction.is_some() {
            return Err(Halt::Blocked);
        }
        if self.must_not_fork {
            return self.guards.glance(&self.terms, &mut self.guard, condition).ok_or(Halt::Blocked);
        }
        match self.guards.divide(&mut self.terms, &mut self.guard, condition) {
            Sides::Always(holds) => Ok(holds),
            Sides::Both([if_false, if_true]) => {
                (self.guard, self.other_side) = (if_false, Some(if_true));
                Err(Halt::Fork)
            }
        }
    }

    fn restrict(&mut self, condition: TermId) -> Step<()> {
        let holds = if self.forks_at_assumptions || self.must_not_fork || self.junction.is_some() {
            self.split(condition, false)?
        } else {
            self.guards.narrow(&mut self.terms, &mut self.guard, condition)
        };
        if holds { Ok(()) } else { Err(Halt::End(Ending::Excluded)) }
    }

    /// Only the description of a fault rests on it, and the replay makes that anew.
    fn example_of(&mut self, term: TermId) -> u128 {
        self.range_of(term).0
    }

    fn witness_of(&mut self, term: TermId) -> Step<u128> {
        if let Some(values) = self.guards.few_values(&self.terms, &self.guard, term, MOST_LISTED_VALUES) {
            let possible = values.into_iter().find(|&value| {
                let has_it = self.has_value(term, value);
                self.may_hold(has_it)
            });
            return possible.ok_or(Halt::End(Ending::Excluded));
        }
        // The guard's term also covers spent executions, whose values its bounds may rule out.
        let mut goal = self.condition();
        for _ in 0..MOST_LISTED_VALUES {
            match self.solver.check(&self.terms, goal, Effort(2).work()) {
                Answer::Possible(_) => {}
                Answer::Impossible => return Err(Halt::End(Ending::Excluded)),
                Answer::GaveUp => break,
            }
            let value = self.solver.value(&self.terms, term);
            let has_it = self.has_value(term, value);
            if self.may_hold(has_it) {
                return Ok(value);
            }
            let has_another = self.terms.not(has_it);
            goal = self.terms.binary(BinaryOp::And, goal, has_another);
        }
        Err(StopReason::SolverGaveUp.into())
    }

    fn guard_for_quantifiers(&mut self) -> Option<TermId> {
        Some(self.condition())
    }

    fn has_few_values(&mut self, term: TermId) -> bool {
        self.guards.few_values(&self.terms, &self.guard, term, MOST_LISTED_VALUES).is_some()
    }

    fn range_of(&mut self, term: TermId) -> (u128, u128) {
        self.guards.range(&self.terms, &self.guard, term)
    }

    fn deciding_work(&self) -> u64 {
        self.guards.work() + self.solver.statistics().work
    }

    fn condition_count(&self) -> usize {
        self.guard.decisions()
    }
}
