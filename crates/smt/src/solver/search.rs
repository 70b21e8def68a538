//! Finds a model of a path with some constraints added, trying the cheapest means first.

use std::time::Instant;

use super::{Solver, repair::repair};
use crate::budget::Budget;
use crate::model::Input;
use crate::path::Constraint;
use crate::prover::LEMMA_SHARE;
use crate::query::{Origins, Outcome, Query, Values};
use crate::{Effort, Model, Path, Prover, SolverOptions, Terms, blast, products};

const RECENT_MODELS: usize = 4;
/// Slicing, copying and hashing a query, in evaluations of it.
const EVALUATIONS_TO_SLICE: u64 = 10;

impl Solver {
    pub(super) fn search(
        &mut self,
        terms: &Terms,
        path: &Path,
        goal: &[Constraint],
        effort: Effort,
    ) -> Outcome<Model> {
        if goal.iter().all(|constraint| path.is_free_input(terms, constraint.subject)) {
            let outcome = assign_free_inputs(terms, path, goal);
            self.statistics.model_reuses += 1;
            return outcome;
        }
        let related = path.related(terms, goal, &mut self.seen);
        let (query, origins) = Query::slice(terms, path, goal, &related, &mut self.copies);
        self.statistics.work += query.work_to_evaluate() * EVALUATIONS_TO_SLICE;
        let model_of = |values: &[u128]| {
            let mut model = path.model().clone();
            query.store(values, &mut model, terms, &origins);
            model
        };
        if let Some(outcome) = self.cache.get(&query, effort) {
            self.statistics.cache_hits += 1;
            return outcome.map(|values| model_of(values));
        }

        let options = self.options.clone();
        let mut budget = Budget::new(effort.work(), &options);
        let start = query.values_in(path.model(), terms, &origins);
        let guess =
            repair(&query, &start, &mut budget).or_else(|| self.reuse(terms, &query, &origins, &mut budget));
        if let Some(values) = guess {
            self.statistics.model_reuses += 1;
            self.statistics.work += budget.spent;
            return Outcome::Satisfied(model_of(&values));
        }

        let mut outcome = self.call_sat(&query, start, &mut budget);
        if matches!(outcome, Outcome::GaveUp)
            && !budget.is_interrupted()
            && self.refutes_products(&query, effort)
        {
            outcome = Outcome::Unsatisfiable;
        }
        self.statistics.work += budget.spent;
        let result = outcome.map(|values| model_of(values));
        if let Outcome::Satisfied(model) = &result {
            self.recent_models.truncate(RECENT_MODELS - 1);
            self.recent_models.push_front(model.clone());
        }
        // An interrupted search says nothing of what the effort can do.
        if !budget.is_interrupted() {
            self.cache.insert(query, outcome, effort);
        }
        result
    }

    /// Circuits are poor at comparing products, so a query that does gets the lemmas of proofs.
    fn refutes_products(&mut self, query: &Query, effort: Effort) -> bool {
        let terms = &mut Terms::new();
        let mut conditions = query.conditions_in(terms);
        if products::orders(terms, &conditions).is_empty() {
            return false;
        }
        let mut prover = Prover::new(SolverOptions { pace: None, ..self.options.clone() });
        let core = prover.refute_by_lemmas(terms, &mut conditions, effort.work() / LEMMA_SHARE);
        self.statistics.work += prover.statistics().work;
        core.is_some()
    }

    fn reuse(&self, terms: &Terms, query: &Query, origins: &Origins, budget: &mut Budget) -> Option<Values> {
        self.recent_models.iter().find_map(|model| {
            budget.spend(2 * query.work_to_evaluate());
            Some(query.values_in(model, terms, origins)).filter(|values| query.is_satisfied_by(values))
        })
    }

    fn call_sat(&mut self, query: &Query, start: Values, budget: &mut Budget) -> Outcome<Values> {
        if budget.is_exhausted() {
            return Outcome::GaveUp;
        }
        self.statistics.sat_calls += 1;
        if let Some(folder) = &self.options.dump_to {
            self.statistics.failed_dumps += u64::from(query.dump(folder).is_err());
        }
        let began = Instant::now();
        let outcome = blast::solve(query, start, budget);
        self.statistics.sat_time += began.elapsed().saturating_sub(budget.paused);
        outcome
    }
}

fn assign_free_inputs(terms: &Terms, path: &Path, goal: &[Constraint]) -> Outcome<Model> {
    let mut model = path.model().clone();
    for &Constraint { subject, ref allowed } in goal {
        let possible =
            path.allowed(subject).map_or_else(|| allowed.clone(), |learnt| learnt.intersection(allowed));
        let Some(value) = possible.simplest() else { return Outcome::Unsatisfiable };
        let index = |index| terms.as_constant(index).expect("a free byte has a constant index");
        let input = Input::read_by(&terms.nodes()[subject.index()], index).expect("a free input is an input");
        model.set(input, value);
    }
    Outcome::Satisfied(model)
}
