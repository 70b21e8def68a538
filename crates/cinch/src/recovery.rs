//! Finds the run of a saved violation in the current translation of its program, by ever wider means.

use std::sync::Arc;
use std::time::Duration;

use cinch_engines::{Engines, Repetition, RepetitionError, Results, Sought, Task};
use cinch_explain::{Guide, Likeness};
use cinch_report::stored::{SavedViolation, Unusable};
use cinch_verdict::{Execution, StopReason};

use crate::error::Error;
use crate::supervisor::{Stage, Supervisor};
use crate::{recipe, search};

pub fn sought_of(saved: &SavedViolation) -> Result<Sought, Error> {
    let mut inputs = Guide::default();
    for input in &saved.inputs {
        inputs.add(&input.source(), input.name.as_deref(), &input.value, (input.location.line, input.thread));
    }
    let slices =
        saved.schedule.iter().map(|slice| (slice.thread, slice.until.as_ref().map(|until| until.line)));
    let cinch_report::stored::Execution { steps, choices, switches, .. } = saved.execution.clone();
    Ok(Sought {
        kind: recipe::kind_named(&saved.kind)?,
        file: saved.location.file.clone(),
        line: saved.location.line,
        inputs,
        time_slices: slices.filter(|_| saved.turns_omitted == 0).collect(),
        execution: Execution { steps, choices, switches },
    })
}

/// The stored choices and switches, if they still lead to the violation.
pub fn as_stored<'t>(
    task: &'t Task,
    results: &Results,
    sought: &Sought,
) -> Result<Option<Repetition<'t>>, Error> {
    match Repetition::of(task, results, &sought.execution) {
        Ok(repetition) => Ok(sought.likeness(&task.module, &repetition.violation).map(|_| repetition)),
        Err(RepetitionError::Diverged) => Ok(None),
        Err(RepetitionError::Malformed(what)) => Err(Unusable::Damaged(what).into()),
    }
}

/// For a translation that has changed. `time_left` is for the last means, the engines of `cinch check`.
pub fn recovered<'t>(
    task: &'t Task,
    results: &Results,
    sought: Sought,
    time_left: impl FnOnce() -> Duration,
) -> Result<Option<Repetition<'t>>, Error> {
    let stored = as_stored(task, results, &sought)?;
    if stored.as_ref().and_then(|run| sought.likeness(&task.module, &run.violation)) == Some(Likeness::Same) {
        return Ok(stored);
    }
    match cinch_engines::recover(task, results, &sought).or(stored) {
        None if !results.is_cancelled() => searched(task, results, sought, time_left()),
        found => Ok(found),
    }
}

/// It finds what takes a proof, such as an endless loop, and schedules that are too long for a report to list.
fn searched<'t>(
    task: &'t Task,
    results: &Results,
    sought: Sought,
    timeout: Duration,
) -> Result<Option<Repetition<'t>>, Error> {
    let own = Task {
        is_suppressed: Some(Arc::new(move |module, violation| {
            sought.likeness(module, violation) <= Some(Likeness::Different)
        })),
        ..Task::new(task.module.clone(), task.start, task.semantics.clone())
    };
    let mut supervisor = Supervisor::new(timeout, None);
    supervisor.hide_progress();
    let mut worker = [supervisor.start(timeout, move |results, deliver| {
        search::search(&own, results, (Engines::All, 1), true, deliver)
    })];
    supervisor.wait(&mut worker, Stage::Searching).1.transpose()?;
    let findings = worker[0].results.findings(task.semantics.checked, None);
    if findings.violations.is_empty() && findings.stops.iter().any(|stop| stop.reason == StopReason::Timeout)
    {
        results.cancel(StopReason::Timeout);
    }
    Ok(findings.violations.first().and_then(|found| Repetition::of(task, results, &found.execution).ok()))
}
