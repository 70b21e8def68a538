//! One SAT solver for many questions about a growing pool of terms.
//!
//! It hears only of the gates that some goal depends on, and keeps what it has learnt. A model counts once
//! evaluation has confirmed it; otherwise the parts of the [`Outline`] that are to blame are filled in.

use std::time::Instant;

use rustc_hash::{FxHashMap, FxHashSet};

use super::circuit::Bit;
use super::clauses::Clauses;
use super::outline::{Detail, Outline};
use crate::budget::Budget;
use crate::model::Input;
use crate::node::{Kind, TermId};
use crate::query::Query;
use crate::walk::Scratch;
use crate::{Model, SolverOptions, Statistics, Terms};

const WORK_PER_VISIT: u64 = 4;
/// After so many wrong models, a term is filled in with all that is beneath it.
const PATIENT_ROUNDS: u32 = 2;

pub enum Answer {
    Possible(Model),
    Impossible,
    GaveUp,
}

pub struct Incremental {
    options: SolverOptions,
    statistics: Statistics,
    outline: Outline,
    /// Absent before the first search.
    clauses: Option<Clauses>,
    latest: Model,
    /// Values of terms under `latest`.
    values: Scratch<u128>,
    core: Vec<usize>,
    /// What always holds, and the circuit has yet to hear of.
    facts: Vec<TermId>,
}

impl Incremental {
    pub fn new(options: SolverOptions) -> Self {
        let (statistics, latest, values, core, facts) = Default::default();
        Self { options, statistics, outline: Outline::new(), clauses: None, latest, values, core, facts }
    }

    /// Drops the circuit and what was learnt.
    pub(crate) fn forget(&mut self) {
        (self.outline, self.clauses) = (Outline::new(), None);
    }

    /// The positions of goals that are enough for the latest answer to be [`Answer::Impossible`].
    pub(crate) fn core(&self) -> &[usize] {
        &self.core
    }

    pub fn statistics(&self) -> Statistics {
        self.statistics
    }

    /// How many variables the SAT solver has.
    pub fn size(&self) -> u64 {
        self.clauses.as_ref().map_or(0, Clauses::variable_count)
    }

    /// The term's value in the latest model that was found or tried.
    pub fn value(&mut self, terms: &Terms, term: TermId) -> u128 {
        let known = self.values.len();
        let value = self.values.evaluate(terms, term, |_, input| self.latest.get(input));
        self.statistics.work += (self.values.len() - known) as u64 * WORK_PER_VISIT;
        value
    }

    /// The same for a condition, but as the SAT solver has it, if that has heard of it.
    pub(crate) fn guessed_value(&mut self, terms: &Terms, term: TermId) -> u128 {
        match Self::assigned(&self.outline, &self.clauses, term) {
            (1, value) => value,
            _ => self.value(terms, term),
        }
    }

    /// For a condition that always holds.
    pub fn require(&mut self, fact: TermId) {
        self.facts.push(fact);
    }

    /// Makes it the latest model.
    pub fn adopt(&mut self, model: Model) {
        self.latest = model;
        self.values.clear();
    }

    /// Whether a condition can hold. The search gets about `work`, besides what building the circuit takes.
    pub fn check(&mut self, terms: &Terms, goal: TermId, work: u64) -> Answer {
        self.check_all(terms, &[goal], work)
    }

    pub(crate) fn check_all(&mut self, terms: &Terms, goals: &[TermId], work: u64) -> Answer {
        self.statistics.queries += 1;
        if let Some(position) = goals.iter().position(|&goal| terms.as_constant(goal) == Some(0)) {
            self.core = vec![position];
            return Answer::Impossible;
        }
        if goals.iter().all(|&goal| self.value(terms, goal) == 1) {
            self.statistics.model_reuses += 1;
            return Answer::Possible(self.latest.clone());
        }
        self.solve(terms, goals, work)
    }

    /// Asks the SAT solver, even if the latest model would do.
    pub(crate) fn solve(&mut self, terms: &Terms, goals: &[TermId], work: u64) -> Answer {
        if let (Some(folder), &[goal]) = (&self.options.dump_to, goals) {
            self.statistics.failed_dumps += u64::from(Query::of_condition(terms, goal).dump(folder).is_err());
        }
        let (options, began) = (self.options.clone(), Instant::now());
        let mut budget = Budget::new(u64::MAX, &options);
        let answer = self.search(terms, goals, work, &mut budget).unwrap_or(Answer::GaveUp);
        self.statistics.work += budget.spent;
        self.statistics.sat_time += began.elapsed().saturating_sub(budget.paused);
        answer
    }

    fn search(
        &mut self,
        terms: &Terms,
        goals: &[TermId],
        mut work: u64,
        budget: &mut Budget,
    ) -> Option<Answer> {
        goals.iter().try_for_each(|&goal| self.outline.blast(terms, goal, Detail::Outline, budget))?;
        for fact in std::mem::take(&mut self.facts) {
            self.outline.blast(terms, fact, Detail::Outline, budget)?;
            self.outline.lemmas.push(self.outline.word(fact)[0]);
        }
        let wanted: Vec<Bit> = goals.iter().map(|&goal| self.outline.word(goal)[0]).collect();
        if let Some(position) = wanted.iter().position(|&bit| bit == Bit::FALSE) {
            self.core = vec![position];
            return Some(Answer::Impossible);
        }
        for round in 0.. {
            let clauses = self.clauses.get_or_insert_with(|| Clauses::new(budget));
            let lemmas = std::mem::take(&mut self.outline.lemmas);
            // Only an interrupt ends the budget here, and no search gets past one.
            clauses.load(&self.outline.circuit, &wanted, budget)?;
            clauses.assert(&self.outline.circuit, &lemmas, budget)?;
            self.statistics.sat_calls += 1;
            let before = budget.spent;
            if !budget.limited_to(work, |budget| clauses.solve(&wanted, budget))? {
                self.core = (0..wanted.len())
                    .filter(|&at| wanted.len() == 1 || clauses.is_to_blame(wanted[at]))
                    .collect();
                if let [only] = self.core[..] {
                    clauses.assert(&self.outline.circuit, &[!wanted[only]], budget)?;
                }
                return Some(Answer::Impossible);
            }
            work = work.saturating_sub(budget.spent - before);
            let readers = self.read_model(terms, goals, budget);
            if goals.iter().all(|&goal| *self.values.at(goal) == 1) {
                return Some(Answer::Possible(self.latest.clone()));
            }
            let detail = if round < PATIENT_ROUNDS { Detail::Outline } else { Detail::Full };
            let mut has_news = false;
            for term in self.culprits(terms, goals, &readers) {
                if self.outline.is_left_out(term) {
                    self.outline.fill_in(terms, term, detail, budget)?;
                    self.statistics.refinements += 1;
                    has_news = true;
                } else {
                    has_news |= self.outline.tie(terms, term, budget)?;
                }
            }
            if !has_news {
                break;
            }
        }
        debug_assert!(
            false,
            "the circuit disagrees with evaluation on\n{}",
            goals.iter().map(|&goal| Query::of_condition(terms, goal).to_string()).collect::<String>()
        );
        None
    }

    /// The bits that the SAT solver has heard of, and their values.
    fn assigned(outline: &Outline, clauses: &Option<Clauses>, term: TermId) -> (u128, u128) {
        outline.word(term).iter().rev().fold((0, 0), |(heard, value), &bit| {
            let assigned = clauses.as_ref().and_then(|clauses| clauses.value(bit));
            (heard << 1 | u128::from(assigned.is_some()), value << 1 | u128::from(assigned == Some(true)))
        })
    }

    /// Evaluates the goals on the SAT solver's inputs. Yields the read that gave each byte of an array its value.
    fn read_model(
        &mut self,
        terms: &Terms,
        goals: &[TermId],
        budget: &mut Budget,
    ) -> FxHashMap<Input, TermId> {
        let (mut model, mut readers) = (Model::default(), FxHashMap::default());
        self.values.clear();
        for &goal in goals {
            self.values.evaluate(terms, goal, |term, input| {
                if matches!(input, Input::Variable { .. }) || *readers.entry(input).or_insert(term) == term {
                    model.set(input, Self::assigned(&self.outline, &self.clauses, term).1);
                }
                model.get(input)
            });
        }
        self.latest = model;
        budget.spend(self.values.len() as u64 * 4 * WORK_PER_VISIT);
        readers
    }

    /// The terms that were left out, and the reads, through which a goal came to be wrong in the circuit.
    fn culprits(&self, terms: &Terms, goals: &[TermId], readers: &FxHashMap<Input, TermId>) -> Vec<TermId> {
        let is_wrong = |term| {
            let (heard, value) = Self::assigned(&self.outline, &self.clauses, term);
            (self.values.at(term) ^ value) & heard != 0
        };
        let (mut culprits, mut pending, mut seen) = (Vec::new(), goals.to_vec(), FxHashSet::default());
        while let Some(term) = pending.pop() {
            if !seen.insert(term) || !is_wrong(term) {
                continue;
            }
            match terms.kind(term) {
                _ if self.outline.is_left_out(term) => culprits.push(term),
                Kind::Select(array, index) => {
                    let first = readers[&Input::Byte { array, index: *self.values.at(index) }];
                    culprits.push(term);
                    // A read inside a term that was left out has no bits yet.
                    culprits.extend(self.outline.word(first).is_empty().then_some(first));
                    pending.extend([index, terms.kind(first).operands()[0]]);
                }
                Kind::Ite(condition, yes, no) if !is_wrong(condition) => {
                    pending.push(if *self.values.at(condition) == 1 { yes } else { no });
                }
                // A difference is built from what its negative operand negates.
                kind => pending.extend(kind.operands().iter().flat_map(|&operand| {
                    std::iter::once(operand).chain(crate::node::as_negative(terms.nodes(), operand))
                })),
            }
        }
        culprits
    }
}
