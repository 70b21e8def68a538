//! Guesses the invariants and rankings that make a [`cinch_proof::HornSystem`] safe.
//!
//! Nothing here is trusted: the result is a certificate, which counts once the checker has confirmed it.

mod atoms;
mod bounds;
mod candidate_pool;
mod equations;
mod heap_abstraction;
mod instances;
mod layout;
mod literals;
mod long_runs;
mod quantified;
mod ranking;
mod sampling;
mod search;

use cinch_proof::{Certificate, Event, Goal, HornSystem};
use cinch_smt::{Prover, TermId, Terms};

pub use heap_abstraction::{HeapAbstraction, Precision};
pub use long_runs::long_runs;

use search::{OutOfWork, Search};

/// What a relation is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Loop,
    /// The calls of a recursive function. Its body runs where the bit is set.
    Call {
        detour: TermId,
    },
    /// Their outcomes. The relation before it is that of the calls.
    Return,
}

/// What could not be shown.
#[derive(Clone, Debug, Default)]
pub struct Unproved {
    /// Events. A check that is in neither list was not tried to the end.
    pub failed: Vec<usize>,
    pub passed: Vec<usize>,
    /// Of the checks that have passed, if the search was thorough.
    pub certificate: Box<Certificate>,
    /// The relation of the cycle that the first failure lies in or after, or that has no ranking.
    pub relation: Option<usize>,
    /// More work may help.
    pub ran_out: bool,
}

/// How invariants are found.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tactic {
    /// Candidates are dropped until the rest are inductive.
    Houdini,
    /// Property-directed reachability.
    Pdr,
}

pub struct Options<'a> {
    pub most_work: u64,
    /// Goes on after a check has resisted, to count those that do not.
    pub is_thorough: bool,
    pub seed: u64,
    /// Conditions that the program says are invariants.
    pub hints: &'a [TermId],
    /// A ranking must not rest on a signed number's wrapping around.
    pub shuns_wrapping: bool,
    pub tactic: Tactic,
    /// Is told the work so far, and says whether to go on.
    pub goes_on: &'a mut dyn FnMut(u64) -> bool,
}

/// Also yields the work that it took.
pub fn certify(
    system: &HornSystem,
    roles: &[Role],
    (terms, prover): (&mut Terms, &mut Prover),
    options: Options,
) -> (Result<Certificate, Unproved>, u64) {
    let is_thorough = options.is_thorough;
    let (mut search, mut unproved) =
        (Search::new(system, roles, terms, prover, options), Unproved::default());
    let outcome = pass_checks(&mut search, &mut unproved, is_thorough).and_then(|()| {
        let cycles = (0..roles.len()).filter(|_| system.must_end && unproved.failed.is_empty());
        for relation in cycles.collect::<Vec<_>>() {
            unproved.relation = Some(relation);
            if !search.in_some_vocabulary(|search| search.rank(relation))? {
                return Ok(false);
            }
        }
        Ok(unproved.failed.is_empty())
    });
    unproved.ran_out = outcome.is_err();
    if is_thorough && outcome != Ok(true) {
        *unproved.certificate = search.certificate();
    }
    (if outcome == Ok(true) { Ok(search.certificate()) } else { Err(unproved) }, search.work())
}

/// Checks with no premise between them are tried together.
fn pass_checks(search: &mut Search, unproved: &mut Unproved, is_thorough: bool) -> Result<(), OutOfWork> {
    let events = &search.system.events;
    let numbers: Vec<usize> = (0..events.len())
        .filter(|&event| !matches!(events[event], Event::Arrival(_) | Event::Iteration(_)))
        .collect();
    let is_check = |event: &usize| matches!(events[*event], Event::Check(_));
    for group in numbers.chunk_by(|a, b| is_check(a) && is_check(b)).filter(|group| is_check(&group[0])) {
        let mut open = group.to_vec();
        while !open.is_empty() {
            if unproved.failed.is_empty() {
                unproved.relation = search.layout.relation_before(open[0]);
            }
            let goal = Goal::Passes(open.clone());
            if search.in_some_vocabulary(|search| search.establish(&goal))? {
                unproved.passed.append(&mut open);
                break;
            }
            let first = open.iter().position(|&event| search.fails_in_model(event)).unwrap_or(0);
            unproved.failed.push(open.remove(first));
            if !is_thorough {
                return Ok(());
            }
        }
    }
    Ok(())
}
