//! Shares the time among the jobs, and runs each.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::{Duration, Instant};

use cinch_clients::Goal;
use cinch_engines::Engines;
use cinch_ir::{Kind, Module};
use cinch_report::Report;
use cinch_verdict::{StopReason, Violation};
use itertools::Itertools;

use super::{Board, Clients, State};
use crate::allocator::locked;
use crate::error::Error;
use crate::library::alarms::{Mark, called_function};
use crate::library::jobs::Job;
use crate::library::view::check_own_calls;
use crate::load::Program;
use crate::rounds::{Budget, Outcome};
use crate::search::{self, Manner, Run};

/// The first round takes so much of the time at most, so that the hard jobs get what the easy ones leave.
const FIRST_ROUND_SHARE: f64 = 0.25;
/// For each unit of weight. The proofs wait for this search, so a long limit must not prolong it.
const FIRST_SEQUENCES: Budget = Budget { time: Duration::from_millis(150), work: 15_000_000 };
/// What each search is charged at least, so that a limit on work ends the run.
const LEAST_WORK: u64 = 100_000;

impl Board<'_> {
    pub(super) fn run_jobs(&self, mut jobs: Vec<Job>) -> Result<(), Error> {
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
        !(locked(&state.proved).contains(&function) || is_unsafe || state.rules.retired.contains(name))
    }

    pub(super) fn open_functions(&self, state: &State, job: &Job) -> Vec<usize> {
        job.functions.iter().copied().filter(|&own| self.is_open(state, job, own)).collect()
    }

    fn weight_of(&self, state: &State, job: &Job) -> f64 {
        job.weight(self.open_functions(state, job).len())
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
            let is_first = job.round == 0 && !state.queue.is_empty();
            let mut budget = left.share(if is_first { share * FIRST_ROUND_SHARE } else { share });
            if is_first && matches!(job.goal, Goal::Sequences(_)) {
                let most = FIRST_SEQUENCES.share(weight);
                match self.most_work {
                    u64::MAX => budget.time = budget.time.min(most.time),
                    _ => budget.work = budget.work.min(most.work),
                }
            }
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
        let (open, proved) = (self.open_functions(&state, job), state.proved.clone());
        Manner {
            is_moot: Arc::new(move || open.iter().all(|own| locked(&proved).contains(own))),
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
            let Outcome { mut findings, task } =
                search::alone(&run, left.share(job.share_of_prover()), &mut job.corpus)?.0;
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
                None if job.take_next_prover(is_cut_off) => {}
                _ if locked(&self.state).groups[job.group]
                    .clients
                    .as_ref()
                    .is_none_or(|own| !Arc::ptr_eq(own, &clients)) => {}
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
        } else if job.is_general {
            group.failed.push(job);
        }
        Ok(())
    }
}
