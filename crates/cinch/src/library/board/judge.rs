//! What follows from a violation in a client: an alarm, a precondition or a doubt.

use cinch_clients::{Blame, Condition, Scenario};
use cinch_engines::Task;
use cinch_report::{Precondition, Remark, Report};
use cinch_verdict::Violation;

use super::{Board, Clients};
use crate::allocator::locked;
use crate::error::Error;
use crate::library::alarms::{Alarm, Mark, Prober, called_function, fault_of, shows_natively};
use crate::library::jobs::Job;

impl Board<'_> {
    /// Finds whose fault it is, and yields the work that this took.
    pub(super) fn judge(
        &self,
        job: &Job,
        clients: &Clients,
        (task, violation): (&Task, &Violation),
        report: &Report,
    ) -> Result<u64, Error> {
        let (api, module) = (&self.view.api, &task.module);
        let (mark, mut fault) = (Mark::of(module, violation), fault_of(module, violation));
        let stimuli = cinch_engines::stimuli(task, violation).unwrap_or_default();
        let scenario = Scenario::of(api, (&clients.program, &job.goal), &stimuli, |file| {
            module.files[file].path == cinch_front::CLIENT_FILE
        });
        let (last, rules) = (scenario.last().unwrap_or(job.functions[0]), locked(&self.state).rules.clone());
        let (library, view, shared, has_failure) =
            (self.library, self.view, self.shared, std::mem::take(&mut fault.needs_failure));
        let mut prober = Prober {
            library,
            view,
            shared,
            mark: mark.clone(),
            needs_failure: false,
            program: None,
            work: 0,
        };
        let mut blame = cinch_clients::blame(api, &rules, scenario.clone(), &fault, &mut prober);
        // A failure in the run may have nothing to do with the fault.
        if has_failure && matches!(blame, Blame::Unconfirmed) {
            (fault.needs_failure, prober.needs_failure) = (true, true);
            blame = cinch_clients::blame(api, &rules, scenario, &fault, &mut prober);
            // Nor may the fault need one, once the run is cut down.
            if let Blame::Library(short) = &blame {
                (fault.needs_failure, prober.needs_failure) = (false, false);
                match cinch_clients::blame(api, &rules, short.clone(), &fault, &mut prober) {
                    Blame::Unconfirmed => fault.needs_failure = true,
                    other => blame = other,
                }
            }
        }
        // An experiment that the time has cut short shows nothing.
        if shared.time_left().is_zero() {
            return Ok(prober.work);
        }
        let (kind, found) = (fault.kind, &report.violations()[0]);
        let location = found
            .stack
            .iter()
            .find(|_| found.location.file == cinch_front::CLIENT_FILE)
            .unwrap_or(&found.location)
            .clone();
        let (mut alarm, mut is_judged) = (None, true);
        let is_shown = shows_natively(module, violation);
        if let (Blame::Library(scenario), true) = (&blame, is_shown) {
            let entry = self.function(scenario.last().unwrap_or(last)).name.clone();
            let mut own = Alarm {
                entry,
                client: api.client(scenario, &rules),
                mark: mark.clone(),
                needs_failure: fault.needs_failure,
                is_suppressed: false,
            };
            alarm = own.confirm(library, view, shared)?.map(|report| (own, report));
        }
        let mut guard = locked(&self.state);
        let state = &mut *guard;
        match (blame, alarm) {
            (_, Some((alarm, report))) => {
                if let Some(standing) = state
                    .standings
                    .get_mut(&alarm.entry)
                    .filter(|own| !own.is_unsafe() || shared.keeps_going())
                {
                    standing.alarms.push(report);
                    state.groups[job.group].alarms.push(alarm);
                }
            }
            (Blame::Precondition { function, condition }, _) => {
                let name = &self.function(function).name;
                state
                    .rules
                    .conditions
                    .entry(name.clone())
                    .or_default()
                    .push(Condition { text: condition.clone(), is_accepted: false });
                (state.groups[job.group].clients, is_judged) = (None, false);
                let failed =
                    state.groups[job.group].failed.extract_if(.., |own| own.functions.contains(&function));
                failed.for_each(|own| state.queue.push_front(Job { latest_share: 0.0, ..own }));
                if let Some(standing) = state.standings.get_mut(name) {
                    let precondition = Precondition { function: name.clone(), condition };
                    standing.needs.push(precondition.as_reason(kind).at(location));
                    standing.preconditions.push(precondition);
                }
            }
            (Blame::Misuse { function, need, is_constant }, _) => {
                let name = &self.function(function).name;
                if is_constant {
                    state.rules.retired.insert(name.clone());
                    state.groups[job.group].clients = None;
                }
                if let Some(own) = state.standings.get_mut(name) {
                    // The conditions that were found so far are not enough.
                    if is_constant {
                        (own.needs, own.preconditions) = Default::default();
                    }
                    own.needs.push(Remark::unmet_need(name, &need, kind).at(location));
                }
            }
            (Blame::Library(_) | Blame::Unconfirmed, _) => {
                let remark = match fault.text.as_deref().filter(|_| fault.function.is_empty()) {
                    Some(condition) => Remark::broken_precondition(condition),
                    None if !is_shown => Remark::hidden_fault(kind),
                    None => Remark::doubtful_client(kind),
                };
                state
                    .standings
                    .get_mut(&self.function(last).name)
                    .into_iter()
                    .for_each(|own| own.doubts.push(remark.clone().at(location.clone())));
            }
        }
        state.judged.extend(is_judged.then(|| (called_function(module, violation).to_owned(), mark)));
        Ok(prober.work)
    }
}
