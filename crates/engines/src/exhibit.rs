//! Takes a closer look at a violation, for the evidence that people and tools get.

use std::ops::ControlFlow;

use cinch_explain::Window;
use cinch_machine::Machine;
use cinch_values::Concrete;
use cinch_verdict::{Exhibit, Method, Stimulus, Violation};

use crate::subject::Subject;
use crate::{POLL_WORK, Repetition, Results, Task, shrink};

const SHOWN_STEPS: usize = 300;
const MOST_STIMULI: usize = 2_000_000;

/// Also yields the violation, with inputs as small as could be found in about a second.
pub fn exhibit(task: &Task, results: &Results, violation: &Violation) -> Option<(Violation, Exhibit)> {
    let subject = Subject::new(task, results, Method::FUZZ);
    let original = Repetition::of(task, results, &violation.execution).ok()?;
    let smaller = shrink::shrunk(subject, original.candidate()).and_then(|(smaller, fill)| {
        let is_same = smaller.identity() == violation.identity() && smaller.location == violation.location;
        Some((Repetition::of(task, results, &smaller.execution).ok().filter(|_| is_same)?, fill))
    });
    let (repetition, fill) = smaller.unwrap_or((original, None));
    let mut steps = Vec::new();
    let _: ControlFlow<()> = repetition.show(Window::Last(SHOWN_STEPS), |step| {
        steps.push(step);
        ControlFlow::Continue(())
    });
    let candidate = repetition.candidate();
    let stimuli = stimuli_of(candidate.machine(task), results, candidate.step + 1, u64::MAX);
    // A repeated run does not know a recurrent set.
    let shown = if candidate.schedule.claim.is_some() { violation.clone() } else { repetition.violation };
    Some((Violation { found_after: violation.found_after, ..shown }, Exhibit { stimuli, fill, steps }))
}

/// What the violation's run takes from outside, as it was found.
pub fn stimuli(task: &Task, violation: &Violation) -> Option<Vec<Stimulus>> {
    let results = Results::default();
    let repetition = Repetition::of(task, &results, &violation.execution).ok()?;
    let candidate = repetition.candidate();
    stimuli_of(candidate.machine(task), &results, candidate.step + 1, u64::MAX)
}

/// Runs a fresh machine up to a step, for about so much work.
pub(crate) fn stimuli_of(
    mut machine: Machine<Concrete>,
    results: &Results,
    last_step: u64,
    work: u64,
) -> Option<Vec<Stimulus>> {
    machine.stimuli = Some(Default::default());
    while machine.state.steps() < last_step
        && machine.work() < work
        && machine.run_scheduled(last_step, POLL_WORK).is_ok()
    {
        if results.is_cancelled() || machine.stimuli.as_ref()?.list.len() > MOST_STIMULI {
            return None;
        }
    }
    machine.stimuli.map(|stimuli| stimuli.list)
}
