//! Abstract interpretation as an engine: analyses the whole program at growing precision, until no check is open.

use std::cell::Cell;

use cinch_absint::{Abandoned, Analysis, Findings, Precision};
use cinch_ir::Kind;
use cinch_semantics::Semantics;
use cinch_values::Observations;
use cinch_verdict::{Blocker, Method, Obstacle, Stop, StopReason};

use crate::engine::{Context, Engine, Stage};
use crate::proof::{Lemmas, Proof};
use crate::subject::{Mode, Subject};
use crate::tally::{Assumptions, Reached};

pub struct AbstractInterpretation;

/// What the analysis cannot tell, if it is asked.
fn unanswerable(semantics: &Semantics) -> Option<&'static str> {
    match semantics {
        _ if semantics.checks(Kind::Nontermination) => Some("termination"),
        _ if semantics.checks(Kind::AllocSize) => Some("the sizes of allocations"),
        Semantics { unwind: Some(_), .. } => Some("`--unwind`"),
        Semantics { .. } => None,
    }
}

impl Engine for AbstractInterpretation {
    fn method(&self) -> Method {
        Method::ABSINT
    }

    fn stage(&self) -> Stage {
        Stage::Provers
    }

    fn may_help(&self, subject: Subject) -> bool {
        unanswerable(&subject.task.semantics).is_none()
    }

    fn run(&self, Context { subject, lease, .. }: &Context) {
        let (task, results) = (subject.task, subject.results);
        if let Some(what) = unanswerable(&task.semantics) {
            return results
                .stop(StopReason::Unsupported(format!("{what} in its abstract interpretation")).into());
        }
        let (tuning, level_weight) = (&task.tuning, Cell::new(1));
        let goes_on = |work: u64| {
            let weight = level_weight.get() * (1 + work / tuning.absint_patience);
            lease.set_weight_ratio(weight.min(tuning.absint_boost), tuning.absint_boost);
            lease.reach(work);
            !subject.must_end()
        };
        let mut analysis = Analysis::new(&task.module, task.start, &task.semantics);
        let (mut known, mut blocker) = (None, Blocker::Time);
        for (precision, weight) in Precision::LADDER.into_iter().zip(tuning.absint_weights) {
            if !analysis.suits(precision) {
                continue;
            }
            level_weight.set(weight);
            let findings = match analysis.run(precision, &goes_on) {
                Ok(findings) => findings,
                Err(Abandoned::Lost | Abandoned::Slow) => continue,
                Err(Abandoned::Interrupted) => break,
            };
            if let Some(Stop { reason, location }) = findings.stops.iter().chain(&findings.gaps).next() {
                blocker = Blocker::Stop(reason.clone(), *location);
                continue;
            }
            // Each run covers every execution, so what any has proved stays proved.
            let (checks, observations) = (findings.checks.clone(), observations_of(&findings));
            let lemmas =
                known.get_or_insert_with(|| Lemmas { checks, observations: Observations::default() });
            lemmas.checks.refine(&findings.checks);
            lemmas.observations.include(&observations);
            subject
                .publish(&Observations { lessons: observations.lessons, ..Observations::default() }, |_| {});
            results.note_checks(lemmas.checks.clone());
            results.note_lemmas(lemmas.clone());
            match lemmas.checks.iter().find(|check| !check.2) {
                Some((kind, location, _)) => blocker = Blocker::Check(kind, location),
                None => return prove(subject.whole(), &findings, &lemmas.observations),
            }
        }
        if subject.mode == Mode::Alone {
            results.note_obstacle(Obstacle { blocker, cycle: None, passed_checks: None });
        }
    }
}

fn observations_of(findings: &Findings) -> Observations {
    Observations {
        external_calls: findings.external_calls.clone(),
        assumptions: findings.assumptions.clone(),
        lessons: findings.lessons.clone(),
        allocated: findings.has_certain_allocation,
        ..Observations::default()
    }
}

fn prove(subject: Subject, findings: &Findings, observations: &Observations) {
    subject.publish(observations, |_| {});
    let &Findings { reaches_assertion, reaches_exit, reaches_abort, .. } = findings;
    // A program that neither exits nor aborts may well go round for ever.
    let reached =
        Reached { end: reaches_exit || !reaches_abort, abort: reaches_abort, assertion: reaches_assertion };
    subject.prove(Proof::by_fixpoint(subject.task, Assumptions::of(observations), reached));
}
