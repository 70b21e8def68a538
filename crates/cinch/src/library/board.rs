//! Runs the jobs of one view, and gathers what they show of each function.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use cinch_clients::{Blame, Condition, Function, Goal, Rules, Scenario};
use cinch_engines::{Engines, Task};
use cinch_ir::{Kind, Module};
use cinch_report::{Location, Precondition, Remark, Report, Standing};
use cinch_verdict::{Findings, Method, StopReason, Verdict, Violation};
use itertools::Itertools;

use super::alarms::{Alarm, Mark, Prober, called_function, fault_of, shows_natively};
use super::jobs::{Job, jobs_of};
use super::reuse::{Kept, memo_of};
use super::view::{View, check_own_calls};
use crate::allocator::locked;
use crate::error::Error;
use crate::load::{Library, Program};
use crate::rounds::{Budget, Outcome};
use crate::search::{self, Manner, Run, Shared};

/// The first round takes so much of the time at most, so that the hard jobs get what the easy ones leave.
const FIRST_ROUND_SHARE: f64 = 0.25;
/// For each entry, after the searches.
const TIME_TO_CONCLUDE: Duration = Duration::from_millis(15);
/// What each search is charged at least, so that a limit on work ends the run.
const LEAST_WORK: u64 = 100_000;

/// The clients of one group, linked with the library.
struct Clients {
    program: cinch_clients::Program,
    linked: Module,
}

#[derive(Default)]
struct GroupState {
    /// Absent once its rules have changed.
    clients: Option<Arc<Clients>>,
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
    proved: BTreeSet<usize>,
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

    fn run_jobs(&self, mut jobs: Vec<Job>) -> Result<(), Error> {
        if jobs.is_empty() {
            return Ok(());
        }
        let clients = self.compile(jobs.iter().map(|job| (job.number, &job.goal)))?;
        jobs.sort_by_key(|job| job.stage(&self.view.api));
        jobs.iter_mut()
            .filter(|job| job.stage(&self.view.api) == Job::LAST_STAGE)
            .for_each(|job| job.round = 1);
        let mut state = locked(&self.state);
        state.groups.iter_mut().for_each(|group| group.clients = Some(clients.clone()));
        state.queue = jobs.into();
        drop(state);
        crate::threads::on_threads(self.shared.jobs, || {
            while let Some((job, budget)) = self.next_job() {
                if let Err(error) = self.run_job(job, budget) {
                    locked(&self.state).error.get_or_insert(error);
                }
            }
        });
        locked(&self.state).error.take().map_or(Ok(()), Err)
    }

    fn is_open(&self, state: &State, job: &Job, function: usize) -> bool {
        let name = &self.function(function).name;
        let is_unsafe = state.standings[name].is_unsafe() && !(job.is_concrete && self.shared.keeps_going());
        !(state.proved.contains(&function) || is_unsafe || state.rules.retired.contains(name))
    }

    fn weight_of(&self, state: &State, job: &Job) -> f64 {
        job.weight(job.functions.iter().filter(|&&own| self.is_open(state, job, own)).count())
    }

    /// The jobs of one round share what is left by their weights.
    fn next_job(&self) -> Option<(Job, Budget)> {
        let mut state = locked(&self.state);
        loop {
            let time = self.deadline.saturating_duration_since(Instant::now());
            let left = Budget { time, work: self.most_work.saturating_sub(state.work) };
            if left.time.is_zero()
                || left.work == 0
                || state.error.is_some()
                || crate::supervisor::is_signalled()
            {
                return None;
            }
            let mut job = state.queue.pop_front()?;
            let weight = self.weight_of(&state, &job);
            let others: f64 = state
                .queue
                .iter()
                .filter(|own| own.round <= job.round)
                .map(|own| self.weight_of(&state, own))
                .sum();
            let share = (weight * self.shared.jobs as f64 / (weight + others)).min(1.0);
            let budget = left.share(if job.round == 0 && !state.queue.is_empty() {
                share * FIRST_ROUND_SHARE
            } else {
                share
            });
            let size =
                if self.most_work == u64::MAX { budget.time.as_secs_f64() } else { budget.work as f64 };
            // A prover starts anew, and so needs more than it had.
            if weight > 0.0
                && (matches!(job.goal, Goal::Sequences(_))
                    || job.is_concrete && state.queue.len() < self.shared.jobs
                    || size > 1.5 * job.latest_share)
            {
                job.latest_share = size;
                return Some((job, budget));
            }
        }
    }

    fn program_for(&self, job: &Job) -> Result<(Arc<Clients>, Program), Error> {
        let known = locked(&self.state).groups[job.group].clients.clone();
        let clients = known.map_or_else(|| self.compile(self.goals_of(job.group)), Ok)?;
        locked(&self.state).groups[job.group].clients.get_or_insert(clients.clone());
        let (mut linked, entry) = (clients.linked.clone(), cinch_clients::Program::entry_name(job.number));
        if job.is_general {
            check_own_calls(&mut linked);
        }
        // Both modules start with the library's globals.
        let start =
            cinch_ir::uses::function_named(&linked, &entry).filter(|_| !job.arbitrary_globals.is_empty());
        let globals = job.arbitrary_globals.iter().flat_map(|&id| {
            let theirs = &self.view.whole.globals[id];
            linked.globals.iter().filter(move |own| {
                (&own.1.name, own.1.size_bytes) == (&theirs.name, theirs.size_bytes) && !own.1.read_only
            })
        });
        let globals = globals.map(|global| global.0).collect_vec();
        start.into_iter().for_each(|start| cinch_passes::havoc_before(&mut linked, start, &globals));
        let mut program = self.view.program_at(self.library, linked, &entry)?;
        if let Goal::Invariant(_) = job.goal {
            // The client's own recursion has no bound.
            program.semantics.checked = program.semantics.checked.without(Kind::StackOverflow);
        }
        Ok((clients, program))
    }

    fn manner_of(&self, job: &Job) -> Manner {
        let (state, usual) = (locked(&self.state), Manner::of(self.shared));
        let is_settled = |name: &&String| {
            state.standings.get(*name).is_none_or(|own| own.is_unsafe() && !usual.keeps_going)
        };
        let all = self.view.api.functions.iter().map(|own| &own.name);
        let (judged, settled): (_, BTreeSet<String>) =
            (state.judged.clone(), all.filter(is_settled).filter(|name| !name.is_empty()).cloned().collect());
        let is_passed_over = move |module: &Module, violation: &Violation| {
            let called = called_function(module, violation);
            settled.contains(called) || judged.contains(&(called.to_owned(), Mark::of(module, violation)))
        };
        let is_sequence = matches!(job.goal, Goal::Sequences(_));
        Manner {
            engines: if usual.engines == Engines::All { job.engines } else { usual.engines },
            slices: usual.slices && !is_sequence,
            keeps_going: false,
            has_head_start: false,
            is_passed_over: job.is_concrete.then(|| Arc::new(is_passed_over) as _),
        }
    }

    /// Searches until the share is spent, and again after each fault that it has judged.
    fn run_job(&self, mut job: Job, budget: Budget) -> Result<(), Error> {
        let (started, mut work) = (Instant::now(), 0);
        let goes_on = loop {
            let (round_started, (clients, program)) = (Instant::now(), self.program_for(&job)?);
            let run = Run {
                shared: self.shared,
                program: Arc::new(program),
                manner: self.manner_of(&job),
                jobs: 1,
            };
            let left = Budget {
                time: budget.time.saturating_sub(round_started - started),
                work: budget.work.saturating_sub(work),
            };
            let Outcome { mut findings, task } = search::alone(&run, left, &mut job.corpus)?.0;
            findings.stops.retain(|stop| stop.reason != StopReason::OnlyFuzzed);
            work += findings.statistics.work.max(LEAST_WORK);
            let Some(task) = task else { break true };
            let report = Report::new(
                &findings,
                Some((&task.module, "`--requires`")),
                self.shared.limits,
                Duration::ZERO,
            );
            self.note(&job, (&findings, &report), round_started.elapsed());
            job.open_checks = report.open_checks().map(Iterator::count);
            let is_cut_off = findings.stops.iter().any(|stop| stop.reason.is_limit());
            match findings.violations.first() {
                Some(violation) if job.is_concrete => {
                    work += self.judge(&job, &clients, (&task, violation), &report)?
                }
                // The other provers take over from abstract interpretation.
                None if !is_cut_off && job.engines == Engines::Only(Method::ABSINT) => {
                    job.engines = Engines::All
                }
                _ => break is_cut_off && findings.violations.is_empty(),
            }
            if started.elapsed() >= budget.time
                || work >= budget.work
                || self.weight_of(&locked(&self.state), &job) == 0.0
            {
                break true;
            }
        };
        let mut state = locked(&self.state);
        state.work += work;
        let group = &mut state.groups[job.group];
        (group.seconds, group.work) = (group.seconds + started.elapsed().as_secs_f64(), group.work + work);
        if goes_on {
            state.queue.push_back(Job { round: job.round + 1, ..job });
        }
        Ok(())
    }

    /// Whether the place lies in what the function can run.
    fn lies_in<'s>(&'s self, function: usize) -> impl Fn(&Location) -> bool + 's {
        move |location| self.function(function).reach.contains(&location.function)
    }

    fn note(&self, job: &Job, (findings, report): (&Findings, &Report), time: Duration) {
        let mut state = locked(&self.state);
        let is_disturbed =
            |reason: &StopReason| matches!(reason, StopReason::Interrupted | StopReason::MemoryLimit);
        state.groups[job.group].is_disturbed |= findings.stops.iter().any(|stop| is_disturbed(&stop.reason));
        let open = job.functions.iter().copied().filter(|&own| self.is_open(&state, job, own)).collect_vec();
        let is_leak = |kind: &str| kind == Kind::MemoryLeak.name();
        let in_library = |location: &Location| location.line > 0 && location.file != cinch_front::CLIENT_FILE;
        // A client that may fail by itself does not come to every state.
        let is_sound = report
            .open_checks()
            .is_some_and(|mut checks| checks.all(|check| is_leak(check.0) || in_library(check.1)));
        for (index, &function) in open.iter().enumerate() {
            let (own, is_own) = (self.function(function), self.lies_in(function));
            let matters = |(kind, location): (&str, &Location)| {
                if is_leak(kind) { own.can_leak } else { is_own(location) }
            };
            let has_table =
                job.is_general && (is_sound || matches!(job.goal, Goal::Call(_))) && own.gap.is_none();
            let is_closed = has_table && report.open_checks().is_some_and(|mut checks| !checks.any(matters));
            let is_shared = matches!(job.goal, Goal::Invariant(_));
            let is_proved = job.is_general && findings.verdict == Verdict::Safe || is_shared && is_closed;
            let is_proved = is_proved && !(is_shared && self.may_overflow_stack(function));
            let is_only_copy = self.positions_of(&own.name).len() == 1 || !is_shared;
            state.proved.extend(
                self.positions_of(&own.name)
                    .into_iter()
                    .filter(|&copy| is_proved && (copy == function || !is_shared)),
            );
            let standing = state.standings.get_mut(&own.name).expect("a job is for entries");
            standing.charge((index == 0).then_some(report), time / open.len() as u32);
            if has_table && is_only_copy && (standing.has_table() || !is_shared) {
                standing.note_checks(report, &is_own);
            }
            if is_proved || job.is_concrete && findings.violations.is_empty() {
                standing.note_search(report, &is_own);
            }
            standing.note_lines(report);
        }
    }

    /// The proof of an invariant leaves that kind out.
    fn may_overflow_stack(&self, function: usize) -> bool {
        let checked = self.library.semantics.checks(Kind::StackOverflow);
        checked
            && self.static_table(function).is_none_or(|table| {
                table
                    .open_checks()
                    .is_none_or(|mut checks| checks.any(|check| check.0 == Kind::StackOverflow.name()))
            })
    }

    /// The checks that the function can reach, with none proved.
    fn static_table(&self, function: usize) -> Option<Report> {
        let program =
            self.library.program(self.view.whole.clone(), &self.function(function).name, None).ok()?;
        let (module, start) = program.starting_at(program.entries[0]);
        let mut findings = cinch_engines::Results::default().findings(program.semantics.checked, None);
        findings.checks = Some(cinch_slice::open_checks(&module, start, &program.semantics));
        Some(Report::new(&findings, Some((&module, "")), self.shared.limits, Duration::ZERO))
    }

    /// Finds whose fault it is, and yields the work that this took.
    fn judge(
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
                state.standings.get_mut(name).into_iter().for_each(|own| {
                    own.needs.push(Remark::unmet_need(name, &need, kind).at(location.clone()))
                });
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

    /// Completes the standings of a group that this run has searched, and takes them out.
    fn conclude<'n>(&self, group: usize, names: impl Iterator<Item = &'n String>) -> Result<Kept, Error> {
        let (api, mut standings) = (&self.view.api, Vec::new());
        for name in names {
            let positions = self.positions_of(name);
            let (own, mut standing) =
                (self.function(positions[0]), locked(&self.state).standings.remove(name).unwrap_or_default());
            standing.is_proved = positions.iter().all(|own| locked(&self.state).proved.contains(own));
            if !standing.has_table() {
                self.static_table(positions[0])
                    .iter()
                    .for_each(|table| standing.note_checks(table, self.lies_in(positions[0])));
            }
            let family_gap =
                positions.iter().find_map(|&own| api.gap_in_family(self.function(own).family()?));
            let doubt = match (
                &own.obstacle,
                own.gap.as_ref(),
                family_gap.or_else(|| api.gap_in_globals(&positions)),
            ) {
                (Some(obstacle), ..) => Some(Remark::no_client(name, obstacle)),
                (_, Some(gap), _) => Some(Remark::partial_clients(name, gap)),
                (.., gap) if own.takes_handles() || gap.is_some() => {
                    Some(Remark::no_invariant(gap.as_deref()))
                }
                _ => None,
            };
            standing.doubts.splice(..0, doubt);
            standing.finish(self.last_reason(), lines_of(&self.view.whole, &own.reach));
            standings.push((name.clone(), standing));
        }
        let mut state = locked(&self.state);
        let own = &mut state.groups[group];
        own.is_disturbed |= crate::supervisor::is_signalled();
        Ok(Kept { standings, alarms: std::mem::take(&mut own.alarms), seconds: own.seconds, work: own.work })
    }

    /// For a function of which no search has said why it is open.
    fn last_reason(&self) -> Remark {
        let reason = match () {
            _ if crate::supervisor::is_signalled() => StopReason::Interrupted,
            _ if Instant::now() >= self.deadline => StopReason::Timeout,
            _ if locked(&self.state).work >= self.most_work => StopReason::WorkLimit,
            _ => return Remark::no_invariant(None),
        };
        Remark::of_limit(reason, self.shared.limits)
    }

    fn promises(&self, name: &str) -> Vec<String> {
        let (api, positions) = (&self.view.api, self.positions_of(name));
        let first = api
            .initializers(&positions)
            .into_iter()
            .map(|own| format!("`{}` has been called, once", self.function(own).name));
        let accepted = self.view.rules.conditions_of(name).iter().map(|own| format!("`{}` holds", own.text));
        self.function(positions[0]).promises().into_iter().chain(first).chain(accepted).collect()
    }
}

/// The files and lines that have code of these functions.
fn lines_of<'m>(module: &'m Module, names: &'m BTreeSet<String>) -> impl Iterator<Item = (&'m str, u32)> {
    let bodies = module.functions.values().filter(|own| names.contains(&own.name)).flat_map(|own| &own.body);
    let instructions = bodies.flat_map(|body| body.blocks.values()).flat_map(|block| &block.instructions);
    instructions
        .filter_map(|own| own.place)
        .dedup_by(|a, b| a.line == b.line)
        .map(|place| (module.files[place.file].path.as_str(), place.line))
}
