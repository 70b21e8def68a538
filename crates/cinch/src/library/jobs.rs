//! The searches that a group of functions needs, and what each can show.

use std::collections::BTreeSet;

use cinch_clients::{Api, Goal, Group};
use cinch_engines::Engines;
use cinch_ir::{GlobalId, Module};
use cinch_values::Script;
use cinch_verdict::Method;
use itertools::Itertools;

/// The weights of jobs, by which they share the time. Most calls with arbitrary handles fail or pass at once.
const CALL_WEIGHT: f64 = 1.5;
const ANY_STATE_WEIGHT: f64 = 0.4;
const INVARIANT_WEIGHT_OF_A_FUNCTION: f64 = 0.4;
const SEQUENCE_WEIGHT_OF_A_FUNCTION: f64 = 0.4;

/// Its functions weigh twice as much.
const CHECKS_OF_A_DEEP_GROUP: f64 = 2000.0;
const MOST_WEIGHED_CHECKS: usize = 3000;

const SHAPES_SHARE: f64 = 0.3;

const MOST_FUNCTIONS_OF_A_SMALL_CALL: usize = 40;
const FEW_CHECKS: usize = 12;
const MANY_CHECKS: usize = 150;
const PROMISING_FACTOR: f64 = 3.0;

/// In a larger group, no other engine finds a sequence that the fuzzer does not.
const MOST_BLOCKS_FOR_ALL_ENGINES: usize = 150;

pub struct Job {
    /// That of its goal among all.
    pub number: usize,
    pub goal: Goal,
    pub group: usize,
    /// The functions whose verdicts it bears on.
    pub functions: Vec<usize>,
    /// These start with any value.
    pub arbitrary_globals: Vec<GlobalId>,
    /// Its runs include those of every legal call.
    pub is_general: bool,
    /// Its runs start from states that calls have made, so that a cautious client may be able to repeat one.
    pub is_concrete: bool,
    pub engines: Engines,
    /// How often it has run out of its share, and the latest such share.
    pub round: usize,
    pub latest_share: f64,
    /// How many its latest search has left open.
    pub open_checks: Option<usize>,
    pub corpus: Vec<Script>,
}

impl Job {
    /// That of a call which is too large for a short first round.
    pub const LAST_STAGE: u8 = 4;

    /// `open` counts its functions that have no verdict yet.
    pub fn weight(&self, open: usize) -> f64 {
        match self.goal {
            _ if open == 0 => 0.0,
            Goal::Call(_) | Goal::LaterCall(_) if self.is_concrete => CALL_WEIGHT * self.promise(),
            Goal::Call(_) | Goal::LaterCall(_) => ANY_STATE_WEIGHT,
            Goal::Invariant(_) => CALL_WEIGHT + INVARIANT_WEIGHT_OF_A_FUNCTION * open as f64,
            Goal::Sequences(_) => {
                let checks = self.open_checks.unwrap_or(0).min(MOST_WEIGHED_CHECKS);
                CALL_WEIGHT
                    + SEQUENCE_WEIGHT_OF_A_FUNCTION
                        * open as f64
                        * (1.0 + checks as f64 / CHECKS_OF_A_DEEP_GROUP)
            }
        }
    }

    /// More time mostly brings a proof where little is left to prove.
    fn promise(&self) -> f64 {
        match self.open_checks {
            Some(..=FEW_CHECKS) => PROMISING_FACTOR,
            Some(MANY_CHECKS..) => 1.0 / (PROMISING_FACTOR * PROMISING_FACTOR),
            _ => 1.0,
        }
    }

    /// An invariant is tried by one prover after the other, since a violation would end a search with all of them.
    /// Tells whether there is another.
    pub fn take_next_prover(&mut self, is_cut_off: bool) -> bool {
        self.engines = match self.engines {
            Engines::Only(Method::SHAPES) => Engines::Only(Method::ABSINT),
            Engines::Only(Method::ABSINT) if !is_cut_off => Engines::All,
            _ => return false,
        };
        true
    }

    /// Shape analysis mostly succeeds at once or not at all.
    pub fn share_of_prover(&self) -> f64 {
        if self.engines == Engines::Only(Method::SHAPES) { SHAPES_SHARE } else { 1.0 }
    }

    /// Small functions come first, in case the time ends. The sequences find the preconditions that an invariant needs.
    pub fn stage(&self, api: &Api) -> u8 {
        match self.goal {
            Goal::Call(own) | Goal::LaterCall(own)
                if api.functions[own].reach.len() > MOST_FUNCTIONS_OF_A_SMALL_CALL =>
            {
                Self::LAST_STAGE
            }
            Goal::Call(_) | Goal::LaterCall(_) => u8::from(self.is_concrete),
            Goal::Sequences(_) => 2,
            Goal::Invariant(_) => 3,
        }
    }
}

/// For those of its functions that are entries. The jobs get their numbers later.
pub fn jobs_of(
    api: &Api,
    module: &Module,
    (position, group): (usize, &Group),
    is_entry: impl Fn(usize) -> bool,
) -> Vec<Job> {
    let job = |goal, functions: Vec<usize>| Job {
        number: 0,
        goal,
        group: position,
        functions,
        arbitrary_globals: Vec::new(),
        is_general: true,
        is_concrete: false,
        engines: Engines::All,
        round: 0,
        latest_share: 0.0,
        open_checks: None,
        corpus: Vec::new(),
    };
    let callable = group
        .functions
        .iter()
        .copied()
        .filter(|&own| is_entry(own) && api.functions[own].obstacle.is_none())
        .collect_vec();
    let mut jobs = Vec::new();
    for &function in callable.iter().filter(|&&own| api.functions[own].takes_any_state()) {
        let (own, globals) = (&api.functions[function], api.changing_globals(function));
        let (is_general, is_concrete) = (own.has_general_callbacks, !own.takes_handles());
        let has_gap = api.gap_in_globals(&[function]).is_some();
        if globals.is_empty() {
            jobs.push(Job { is_general, is_concrete, ..job(Goal::Call(function), vec![function]) });
            continue;
        }
        if is_general && !api.stores_blocks_in_globals(function) {
            jobs.push(Job { arbitrary_globals: globals, ..job(Goal::Call(function), vec![function]) });
        }
        jobs.push(Job {
            is_general: is_general && !has_gap,
            is_concrete,
            ..job(Goal::LaterCall(function), vec![function])
        });
    }
    jobs.retain(|job| job.is_general || job.is_concrete);
    for &family in group.families.iter().filter(|&&family| api.gap_in_family(family).is_none()) {
        let users = callable
            .iter()
            .copied()
            .filter(|&own| api.functions[own].family() == Some(family) && api.functions[own].gap.is_none());
        jobs.push(Job {
            engines: Engines::Only(Method::SHAPES),
            ..job(Goal::Invariant(family), users.collect())
        });
    }
    let reached: BTreeSet<&String> =
        group.functions.iter().flat_map(|&own| &api.functions[own].reach).collect();
    let bodies =
        module.functions.values().filter(|own| reached.contains(&own.name)).flat_map(|own| &own.body);
    let is_large = bodies.map(|body| body.blocks.len()).sum::<usize>() > MOST_BLOCKS_FOR_ALL_ENGINES;
    let engines = if is_large { Engines::Only(Method::FUZZ) } else { Engines::All };
    let users =
        callable.into_iter().filter(|&own| is_large || api.functions[own].takes_handles()).collect_vec();
    jobs.push(Job {
        is_general: false,
        is_concrete: true,
        engines,
        ..job(Goal::Sequences(group.functions.clone()), users)
    });
    jobs.retain(|job| !job.functions.is_empty());
    jobs
}
