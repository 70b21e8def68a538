//! The searches that one entry needs, one after the other.
//!
//! The *main* round decides the report. It is made again while it learns something that widens it. If it proves the
//! entry, *side* rounds cover what it took for granted. No legal caller need make their runs, so all that they can do
//! is turn `safe` into `unknown`.

use std::sync::Arc;
use std::time::{Duration, Instant};

use cinch_engines::{Results, Task, Tuning};
use cinch_ir::FunctionId;
use cinch_passes::{Driver, Neighbourhood};
use cinch_semantics::{AddressReuse, Semantics};
use cinch_verdict::{
    Assumption, Circumstance, Findings, Location, Method, Statistics, Stop, StopReason, Verdict, Violation,
};

use crate::load::Program;
use crate::partial;

#[derive(Clone)]
pub struct Round {
    pub semantics: Semantics,
    /// Absent if the entry is called once.
    pub driver: Option<(Arc<Neighbourhood>, Driver)>,
    /// The prover that has decided an earlier round.
    pub favourite: Option<Method>,
    pub tuning: Tuning,
    /// Absent in the main round.
    circumstance: Option<Circumstance>,
    pub max_work: u64,
    /// At this time or after this much work, whichever comes first.
    head_start_ends: (Instant, u64),
}

/// What an entry or a round may take.
#[derive(Clone, Copy)]
pub struct Budget {
    pub time: Duration,
    pub work: u64,
}

impl Budget {
    /// No limit on work stays none.
    pub fn share(self, fraction: f64) -> Self {
        let work = if self.work == u64::MAX || fraction == 1.0 {
            self.work
        } else {
            (self.work as f64 * fraction) as u64
        };
        Self { time: self.time.mul_f64(fraction), work }
    }
}

/// What a round has found, and in which program. That is absent if the round ended before it was ready.
pub struct Outcome {
    pub findings: Findings,
    pub task: Option<Arc<Task>>,
}

pub struct Rounds {
    pub current: Round,
    entry: FunctionId,
    max_work: u64,
    /// Whether the memory model is ours to choose.
    may_reuse: bool,
    /// The main round's, once there is one.
    main: Option<Outcome>,
    /// The last is next.
    sides: Vec<Round>,
    earlier: Statistics,
}

impl Round {
    pub fn is_main(&self) -> bool {
        self.circumstance.is_none()
    }

    /// Makes the round end when there is no point in going on.
    pub fn watch(&self, results: &Results, is_moot: impl Fn() -> bool + Send + Sync + 'static) {
        let (is_main, (last_moment, last_work)) = (self.is_main(), self.head_start_ends);
        results.end_when(move |lessons, is_proof_ruled_out, work| {
            is_moot()
                || !lessons.equalities.is_empty()
                || !is_main && is_proof_ruled_out
                || lessons.has_spared_failure && (work >= last_work || Instant::now() >= last_moment)
        });
    }
}

fn is_limit(stop: &Stop) -> bool {
    stop.reason.is_limit()
}

impl Rounds {
    /// With a head start, a share of the budget goes to the runs in which nothing fails.
    pub fn new(
        program: &Program,
        entry: FunctionId,
        may_reuse: bool,
        budget: Budget,
        has_head_start: bool,
    ) -> Self {
        let semantics = Semantics {
            spares_failures: has_head_start && program.has_head_start(),
            ..program.semantics.clone()
        };
        let tuning =
            if program.suits_model_checking() { Tuning::for_model_checking() } else { Tuning::default() };
        let current = Round {
            semantics,
            driver: None,
            favourite: None,
            tuning,
            circumstance: None,
            max_work: budget.work,
            head_start_ends: (
                Instant::now() + budget.time / tuning.no_failure_share,
                budget.work / u64::from(tuning.no_failure_share),
            ),
        };
        Self {
            current,
            entry,
            max_work: budget.work,
            may_reuse,
            main: None,
            sides: Vec::new(),
            earlier: Statistics::default(),
        }
    }

    /// Takes the outcome of the current round. Yields the entry's, unless there is another round to make.
    pub fn advance(&mut self, program: &Program, mut outcome: Outcome, keep_going: bool) -> Option<Outcome> {
        let own = outcome.findings.statistics.clone();
        if own.decided_by.is_some_and(cinch_engines::is_prover) {
            self.current.favourite = own.decided_by;
        }
        let mut last = if self.current.is_main() {
            self.keep_earlier_violations(&mut outcome.findings);
            self.after_main(program, outcome, keep_going)
        } else {
            self.after_side(outcome.findings)
        };
        self.earlier.add_round(&own);
        if let Some(Outcome { findings, task }) = &mut last {
            if let Some(task) = task {
                partial::settle(findings, task, program.neighbourhood_of(self.entry).is_some());
            }
            let Statistics { slice, decided_by, .. } = findings.statistics;
            findings.statistics = Statistics { slice, decided_by, ..self.earlier.clone() };
        }
        last
    }

    /// With `--keep-going`, those that need no failure come first.
    fn keep_earlier_violations(&mut self, findings: &mut Findings) {
        let Some(Outcome { findings: earlier, task: Some(task) }) = self.main.take() else { return };
        // A stored run holds only among the equalities that it was found with.
        if task.semantics.equalities != self.current.semantics.equalities
            && !findings.stops.iter().any(is_limit)
        {
            return;
        }
        for (all, mut first) in
            [(&mut findings.violations, earlier.violations), (&mut findings.suppressed, earlier.suppressed)]
        {
            let key = Violation::identity;
            all.retain(|own| first.iter().all(|known| key(known) != key(own)));
            first.append(all);
            *all = first;
        }
        if !findings.violations.is_empty() {
            findings.verdict = Verdict::Unsafe;
        }
    }

    /// Tells whether the round must be made again, with what it has taught.
    fn widen(&mut self, findings: &Findings) -> bool {
        let (lessons, semantics) = (&findings.lessons, &mut self.current.semantics);
        if !lessons.equalities.is_empty() {
            semantics.equalities.extend(lessons.equalities.iter().cloned());
        } else if lessons.has_spared_failure {
            semantics.spares_failures = false;
        } else if self.may_reuse
            && findings.verdict == Verdict::Safe
            && findings.assumptions.contains(&Assumption::AddressesNotReused)
        {
            // Few proofs depend on whether an address comes again, and to allow it would slow the others.
            semantics.address_reuse = AddressReuse::Allowed;
        } else {
            return false;
        }
        true
    }

    fn after_main(&mut self, program: &Program, outcome: Outcome, keep_going: bool) -> Option<Outcome> {
        let findings = &outcome.findings;
        let is_decided =
            findings.stops.iter().any(is_limit) || findings.verdict == Verdict::Unsafe && !keep_going;
        if !is_decided && self.widen(findings) {
            self.main = Some(outcome);
            return None;
        }
        if findings.verdict != Verdict::Safe {
            return Some(outcome);
        }
        let side = |circumstance, broken_guess, driver| Round {
            semantics: Semantics { broken_guess, spares_failures: false, ..self.current.semantics.clone() },
            driver,
            circumstance: Some(circumstance),
            ..self.current.clone()
        };
        let mut sides = Vec::new();
        if let Some(around) = program.neighbourhood_of(self.entry).map(Arc::new) {
            if around.drivers.is_empty() {
                let reason = StopReason::Unproved(Circumstance::EarlierCalls, None);
                return Some(unproved(outcome, vec![reason.into()]));
            }
            for &driver in around.drivers.iter().rev() {
                sides.push(side(Circumstance::EarlierCalls, None, Some((around.clone(), driver))));
            }
        }
        for guess in &findings.lessons.guesses {
            sides.push(side(Circumstance::WrongGuess(guess.clone()), Some(guess.clone()), None));
        }
        (self.main, self.sides) = (Some(outcome), sides);
        self.next_side()
    }

    fn next_side(&mut self) -> Option<Outcome> {
        match self.sides.pop() {
            Some(next) => {
                self.current = next;
                None
            }
            None => self.main.take(),
        }
    }

    fn after_side(&mut self, findings: Findings) -> Option<Outcome> {
        let is_cut_off = findings.stops.iter().any(is_limit);
        if !is_cut_off && findings.verdict != Verdict::Unsafe && self.widen(&findings) {
            return None;
        }
        // The drivers come last, and any one of them will do.
        let is_driver = self.current.driver.is_some();
        match findings.verdict {
            Verdict::Safe if is_driver => return self.main.take(),
            Verdict::Safe => return self.next_side(),
            Verdict::Unsafe | Verdict::Unknown if is_driver && !self.sides.is_empty() => {
                return self.next_side();
            }
            Verdict::Unsafe | Verdict::Unknown => {}
        }
        let circumstance = self.current.circumstance.clone().expect("a side round has one");
        let fault = findings.violations.first().or(findings.suppressed.first());
        let reason = StopReason::Unproved(circumstance, fault.map(|violation| violation.fault.kind()));
        let mut stops =
            vec![Stop { reason, location: fault.map_or(Location::NOWHERE, |violation| violation.location) }];
        stops.extend(findings.stops.iter().filter(|_| fault.is_none()).cloned());
        // A driver's program numbers its functions anew.
        stops.iter_mut().filter(|_| is_driver).for_each(|stop| stop.location.function = None);
        self.main.take().map(|main| unproved(main, stops))
    }

    /// Of the rounds that have ended.
    pub fn work(&self) -> u64 {
        self.earlier.work
    }

    /// The current round with its share of the work that the entry has left, and its share of the time.
    pub fn next(&self, time_left: Duration) -> (Round, Duration) {
        let has_fallback = self.current.driver.is_some() && !self.sides.is_empty();
        let (parts, mut round) = (1 + u32::from(has_fallback), self.current.clone());
        round.max_work = self.max_work.saturating_sub(self.work()) / u64::from(parts);
        round.head_start_ends.1 = round.head_start_ends.1.saturating_sub(self.work());
        (round, time_left / parts)
    }
}

fn unproved(mut outcome: Outcome, stops: Vec<Stop>) -> Outcome {
    outcome.findings = Findings { verdict: Verdict::Unknown, stops, cycles: Vec::new(), ..outcome.findings };
    outcome
}
