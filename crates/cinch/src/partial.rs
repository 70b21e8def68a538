//! Settles what a report claims short of a proof: which checks are proved, and up to which length the inputs are covered.
//!
//! The engines speak of one round, and the analyses before the search of the runs that cinch models. A claim stays only
//! if it also holds of the runs that those leave out.

use cinch_engines::Task;
use cinch_verdict::{Checks, Findings, SliceRefusal, Stop, StopReason, Verdict};

/// With `may_follow_earlier_calls`, the entry has runs besides those of its main round.
pub fn settle(findings: &mut Findings, task: &Task, may_follow_earlier_calls: bool) {
    let lessons = &findings.lessons;
    let is_last_round =
        !(lessons.has_spared_failure || may_follow_earlier_calls) && lessons.equalities.is_empty();
    findings.covered_bytes = findings.covered_bytes.filter(|_| is_last_round);

    let is_safe = findings.verdict == Verdict::Safe;
    let analyses_hold = is_safe
        || !may_follow_earlier_calls
            && findings.slice_refusal != Some(SliceRefusal::BareAddress)
            && !findings.stops.iter().any(leaves_the_model);
    let engines_hold = is_last_round && lessons.guesses.is_empty();
    let mut checks = (findings.discharged.take().filter(|_| analyses_hold))
        .unwrap_or_else(|| cinch_slice::open_checks(&task.module, task.start, &task.semantics));
    if let Some(proved) = findings.checks.as_ref().filter(|_| engines_hold) {
        checks.refine(proved);
    }
    if is_safe {
        checks.prove_where(|_, _| true);
    }
    reopen_violated(&mut checks, findings);
    findings.checks = Some(checks);
}

fn leaves_the_model(stop: &Stop) -> bool {
    matches!(
        stop.reason,
        StopReason::Unsupported(_)
            | StopReason::LibraryCall(_)
            | StopReason::NoBody(_)
            | StopReason::CoveredUpTo { .. }
    )
}

/// A violation among threads, or of termination, can be reported at nearly any place.
fn reopen_violated(checks: &mut Checks, findings: &Findings) {
    for violation in findings.violations.iter().chain(&findings.suppressed) {
        let (kind, location) = (violation.fault.kind(), violation.location);
        debug_assert!(checks.may_fail(kind, location), "`{kind}` at {location:?} was taken for proved");
        checks.note(kind, location, false);
    }
}
