//! Abstract interpretation as an engine: analyses the whole program at growing precision, until no check is open.

use cinch_absint::{Abandoned, Analysis, Findings, Precision};
use cinch_ir::Kind;
use cinch_semantics::Semantics;
use cinch_values::Observations;
use cinch_verdict::{Blocker, Checks, Method, Obstacle, Stop, StopReason};

use crate::engine::{Context, Engine, Stage};
use crate::proof::Proof;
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
        let goes_on = |work| {
            lease.reach(work);
            !subject.must_end()
        };
        let (mut analysis, mut known) =
            (Analysis::new(&task.module, task.start, &task.semantics), None::<Checks>);
        let mut obstacle = None;
        for (level, precision) in Precision::LADDER.into_iter().enumerate() {
            let outcome = analysis.run(precision, &goes_on);
            let findings = match outcome {
                Ok(findings) => findings,
                Err(Abandoned::Lost) => continue,
                Err(Abandoned::Interrupted) => return,
            };
            obstacle = findings.stops.iter().chain(&findings.gaps).next().cloned();
            if findings.stops.is_empty() {
                let checks = known.get_or_insert_with(|| findings.checks.clone());
                checks.refine(&findings.checks);
                if findings.gaps.is_empty() {
                    results.note_checks(checks.clone());
                }
                if findings.gaps.is_empty() && checks.iter().all(|check| check.2) {
                    return prove(subject.whole(), findings);
                }
            }
            lease.set_weight(task.tuning.absint_weights[level]);
        }
        let open = known
            .iter()
            .flat_map(Checks::iter)
            .find(|check| !check.2)
            .map(|(kind, location, _)| Blocker::Check(kind, location));
        let blocker = obstacle.map(|Stop { reason, location }| Blocker::Stop(reason, location)).or(open);
        if subject.mode == Mode::Alone {
            results.note_obstacle(Obstacle {
                blocker: blocker.unwrap_or(Blocker::Time),
                cycle: None,
                proved_checks: 0,
                checks: 0,
            });
        }
    }
}

fn prove(subject: Subject, findings: Findings) {
    let Findings {
        external_calls,
        assumptions,
        lessons,
        has_certain_allocation,
        reaches_assertion,
        reaches_exit,
        reaches_abort,
        checks: _,
        gaps: _,
        stops: _,
    } = findings;
    let observations = Observations {
        external_calls,
        assumptions,
        lessons,
        allocated: has_certain_allocation,
        ..Observations::default()
    };
    subject.publish(&observations, |_| {});
    // A program that neither exits nor aborts may well go round for ever.
    let reached =
        Reached { end: reaches_exit || !reaches_abort, abort: reaches_abort, assertion: reaches_assertion };
    subject.prove(Proof::by_fixpoint(subject.task, Assumptions::of(&observations), reached));
}
