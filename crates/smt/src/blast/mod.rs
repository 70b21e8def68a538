//! Bit-blasting: decides a query by turning it into a circuit for a fresh SAT solver.
//!
//! Few of a path's constraints usually matter. So the solver starts with the goal and the constraints on its
//! own subterms, and hears of others when a model breaks them.

pub(crate) mod blaster;
mod cadical;
pub(crate) mod circuit;
mod clauses;
mod float;
mod incremental;
mod outline;
mod terms;
mod words;

use crate::budget::Budget;
use crate::node::TermId;
use crate::path::Constraint;
use crate::query::{Outcome, Query, Values};
use crate::{BinaryOp, CompareOp, Effort, SolverOptions, Terms};

use blaster::Blaster;
use clauses::Clauses;
pub use incremental::{Answer, Incremental};

/// After this many models that break something, the solver gets all the constraints.
const LAZY_ROUNDS: usize = 6;

/// Inputs that the solver never hears of keep their `values`. A model is returned only after evaluation has
/// confirmed it.
pub(crate) fn solve(query: &Query, values: Values, budget: &mut Budget) -> Outcome<Values> {
    refine(query, values, budget).unwrap_or(Outcome::GaveUp)
}

fn refine(query: &Query, mut values: Values, budget: &mut Budget) -> Option<Outcome<Values>> {
    let (mut blaster, mut clauses) = (Blaster::new(query), Clauses::new(budget));
    let mut waiting = vec![true; query.constraints.len()];
    let mut wanted: Vec<usize> = (0..query.goals).collect();
    for round in 0.. {
        for &at in &wanted {
            blaster.blast(query.constraints[at].subject, budget)?;
        }
        for (constraint, waiting) in query.constraints.iter().zip(&mut waiting) {
            if *waiting && blaster.is_within_reach(constraint.subject) {
                blaster.require(constraint, budget)?;
                *waiting = false;
            }
        }
        let assertions = std::mem::take(&mut blaster.assertions);
        clauses.assert(&blaster.circuit, &assertions, budget)?;
        if !clauses.solve(&[], budget)? {
            return Some(Outcome::Unsatisfiable);
        }
        read_inputs(query, &blaster, &clauses, &mut values);
        query.evaluate(&mut values);
        budget.spend(query.work_to_evaluate());
        if query.is_satisfied_by(&values) {
            return Some(Outcome::Satisfied(values));
        }
        wanted = query.violated(&values).filter(|&at| waiting[at]).collect();
        if wanted.is_empty() || round >= LAZY_ROUNDS {
            wanted = (0..waiting.len()).filter(|&at| waiting[at]).collect();
        }
        if wanted.is_empty() {
            break;
        }
    }
    debug_assert!(false, "the circuit disagrees with evaluation on\n{query}");
    None
}

fn read_inputs(query: &Query, blaster: &Blaster, clauses: &Clauses, values: &mut [u128]) {
    for (at, value) in values.iter_mut().enumerate() {
        let word = blaster.word(TermId::new(at));
        if query.nodes[at].kind.is_input() && !word.is_empty() {
            let bits = word.iter().rev().map(|&bit| clauses.value(bit).unwrap_or(false));
            *value = bits.fold(0, |value, bit| value << 1 | u128::from(bit));
        }
    }
}

impl Query {
    /// Decides the query by bit-blasting alone. `None` means that the effort did not suffice.
    pub fn is_satisfiable(&self, effort: Effort) -> Option<bool> {
        let options = SolverOptions::default();
        match solve(self, vec![0; self.nodes.len()], &mut Budget::new(effort.work(), &options)) {
            Outcome::Satisfied(_) => Some(true),
            Outcome::Unsatisfiable => Some(false),
            Outcome::GaveUp => None,
        }
    }

    /// Its constraints, as terms of another pool.
    pub(crate) fn conditions_in(&self, terms: &mut Terms) -> Vec<TermId> {
        let (copies, mut conditions) = (terms.copy_in(&self.nodes), Vec::new());
        for Constraint { subject, allowed } in &self.constraints {
            for (low, high) in allowed.complement().ends() {
                let [low, span] = [low, high - low].map(|value| terms.constant(allowed.width(), value));
                let distance = terms.binary(BinaryOp::Sub, copies[subject.index()], low);
                conditions.push(terms.compare(CompareOp::ULt, span, distance));
            }
        }
        conditions
    }

    /// As [`Self::is_satisfiable`], but as the model checker would: with what is costly left out at first.
    pub fn is_satisfiable_in_outline(&self, effort: Effort) -> Option<bool> {
        let terms = &mut Terms::new();
        let conditions = self.conditions_in(terms);
        let goal = terms.all(conditions);
        match Incremental::new(SolverOptions::default()).check(terms, goal, effort.work()) {
            Answer::Possible(_) => Some(true),
            Answer::Impossible => Some(false),
            Answer::GaveUp => None,
        }
    }
}
