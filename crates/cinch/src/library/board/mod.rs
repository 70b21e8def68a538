//! Runs the jobs of one view, and gathers what they show of each function.

mod judge;
mod schedule;
mod standings;

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use cinch_clients::{Function, Goal, Rules};
use cinch_ir::{Kind, Module};
use cinch_report::{Report, Standing};
use itertools::Itertools;

use super::alarms::{Alarm, Mark};
use super::jobs::{Job, jobs_of};
use super::reuse::{Kept, memo_of};
use super::view::View;
use crate::allocator::locked;
use crate::error::Error;
use crate::load::Library;
use crate::rounds::Budget;
use crate::search::Shared;

/// For each entry, after the searches.
const TIME_TO_CONCLUDE: Duration = Duration::from_millis(15);

/// The clients of one group, linked with the library.
struct Clients {
    program: cinch_clients::Program,
    linked: Module,
}

#[derive(Default)]
struct GroupState {
    /// Absent once its rules have changed.
    clients: Option<Arc<Clients>>,
    /// The general jobs that have ended with no proof. New rules give them another turn.
    failed: Vec<Job>,
    alarms: Vec<Alarm>,
    seconds: f64,
    work: u64,
    /// A search has ended for a reason that another run may not have.
    is_disturbed: bool,
}

#[derive(Default)]
struct State {
    queue: VecDeque<Job>,
    rules: Rules,
    standings: BTreeMap<String, Standing>,
    /// The functions, by position, for which some general client is proved.
    proved: Arc<Mutex<BTreeSet<usize>>>,
    /// The faults that have been judged, each with the function that the client had called.
    judged: BTreeSet<(String, Mark)>,
    groups: Vec<GroupState>,
    work: u64,
    error: Option<Error>,
}

struct Board<'a> {
    library: &'a Library,
    view: &'a View,
    shared: &'a Shared<'a>,
    /// Each with its group.
    goals: Vec<(usize, Goal)>,
    deadline: Instant,
    most_work: u64,
    state: Mutex<State>,
}

/// Yields the report of each entry, and the work that was done.
pub fn check(
    library: &Library,
    view: &View,
    shared: &Shared,
    budget: Budget,
) -> Result<(Vec<(String, Report)>, u64), Error> {
    let (api, groups, started) = (&view.api, view.api.groups(), Instant::now());
    let is_entry = |own: usize| view.entries.contains(&api.functions[own].name);
    let mut jobs =
        groups.iter().enumerate().flat_map(|group| jobs_of(api, &view.whole, group, is_entry)).collect_vec();
    jobs.iter_mut().enumerate().for_each(|(number, job)| job.number = number);
    let state = State {
        rules: view.rules.clone(),
        standings: view.entries.iter().map(|name| (name.clone(), Standing::default())).collect(),
        groups: groups.iter().map(|_| GroupState::default()).collect(),
        ..State::default()
    };
    let goals = jobs.iter().map(|job| (job.group, job.goal.clone())).collect();
    let mut board = Board {
        library,
        view,
        shared,
        goals,
        deadline: started + budget.time
            - (TIME_TO_CONCLUDE * view.entries.len() as u32).min(budget.time / 20),
        most_work: budget.work,
        state: state.into(),
    };
    let mut fresh = Vec::new();
    for (position, group) in
        groups.iter().enumerate().filter(|group| group.1.functions.iter().any(|&own| is_entry(own)))
    {
        let memo =
            memo_of(library, view, shared, group, &board.goals_of(position).map(|goal| goal.1).collect_vec());
        let mut kept = memo.as_ref().filter(|_| !shared.arguments.no_reuse).and_then(Kept::read);
        match (
            kept.as_mut()
                .map(|kept| board.reuse(&kept.alarms, std::mem::take(&mut kept.standings)))
                .transpose()?,
            kept,
        ) {
            (Some(true), Some(kept)) => {
                // The other groups get what they would have got beside it.
                let taken = Duration::from_secs_f64(kept.seconds / shared.jobs as f64).min(budget.time);
                board.deadline = (board.deadline - taken).max(started + budget.time / groups.len() as u32);
                board.most_work =
                    board.most_work.saturating_sub(kept.work).max(budget.work / groups.len() as u64);
            }
            _ => fresh.push((position, memo)),
        }
    }
    let is_fresh = |group: usize| fresh.iter().any(|own| own.0 == group);
    jobs.retain(|job| is_fresh(job.group));
    board.run_jobs(jobs)?;
    for (position, memo) in &fresh {
        let names = groups[*position]
            .functions
            .iter()
            .filter(|&&own| is_entry(own))
            .map(|&own| &api.functions[own].name);
        let kept = board.conclude(*position, names.unique())?;
        let mut state = locked(&board.state);
        memo.iter()
            .filter(|_| !state.groups[*position].is_disturbed)
            .for_each(|memo| kept.write(memo, library));
        state.standings.extend(kept.standings);
    }
    let mut state = locked(&board.state);
    let mut report_of = |name: &String| {
        let standing = state.standings.remove(name).unwrap_or_default();
        let mut report = standing
            .into_report(library.semantics.checked.iter().map(Kind::name).collect(), board.promises(name));
        report.set_entry(name, library.file_of(name));
        (name.clone(), report)
    };
    let reports = view.entries.iter().map(&mut report_of).collect();
    Ok((reports, state.work))
}

impl Board<'_> {
    fn function(&self, position: usize) -> &Function {
        &self.view.api.functions[position]
    }

    /// A function has several positions if it serves several families.
    fn positions_of(&self, name: &str) -> Vec<usize> {
        self.view.api.functions.iter().positions(|own| own.name == name).collect()
    }

    fn goals_of(&self, group: usize) -> impl Iterator<Item = (usize, &Goal)> {
        self.goals
            .iter()
            .enumerate()
            .filter(move |goal| goal.1.0 == group)
            .map(|(number, goal)| (number, &goal.1))
    }

    /// Tells whether each alarm still stands as it did.
    fn reuse(&self, alarms: &[Alarm], mut standings: Vec<(String, Standing)>) -> Result<bool, Error> {
        for alarm in alarms {
            let mut again = alarm.clone();
            let report = again
                .confirm(self.library, self.view, self.shared)?
                .filter(|_| again.is_suppressed == alarm.is_suppressed);
            let (Some(report), Some(own)) = (report, standings.iter_mut().find(|own| own.0 == alarm.entry))
            else {
                return Ok(false);
            };
            own.1.alarms.push(report);
        }
        standings.iter_mut().for_each(|own| own.1.is_reused = true);
        locked(&self.state).standings.extend(standings);
        Ok(true)
    }

    fn compile<'g>(&self, goals: impl IntoIterator<Item = (usize, &'g Goal)>) -> Result<Arc<Clients>, Error> {
        let program = self.view.api.program(goals, &locked(&self.state).rules.clone());
        let linked = self.view.link(self.library, &program.text).map_err(|error| {
            error.in_client(
                !self.shared.arguments.requires.is_empty() || !self.shared.arguments.parameter.is_empty(),
            )
        })?;
        Ok(Arc::new(Clients { program, linked }))
    }
}
