//! Forking symbolic execution: follows each path of the program, and forks where the input decides.
//!
//! Reference: KLEE (`klee/klee`, `lib/Core/Searcher.h`), which interleaves its search orders round-robin. Here the orders
//! get equal work, a query that the solver gives up on waits to be tried with more effort, and a path that comes to a
//! visited state is dropped.

mod frontier;
mod lengths;
mod state_matching;
mod workers;

use std::rc::Rc;

use cinch_explain::show_states;
use cinch_machine::Machine;
use cinch_smt::{Effort, Extension, Model, Path, PortablePath, TermId};
use cinch_state::State;
use cinch_values::{Domain, Ending, Fork, Halt, OtherSide, Script, Symbolic};
use cinch_verdict::{Method, SliceRefusal, StopReason};
use frontier::{Frontier, Order};
use lengths::Lengths;
use state_matching::StateMatching;
use workers::{Handover, Totals};

use crate::accounting::PathAccounting;
use crate::cores::CpuLease;
use crate::engine::{Context, Engine, Stage};
use crate::lock;
use crate::proof::Proof;
use crate::subject::{Mode, Subject};

pub use workers::Workers;

/// Most of it goes to getting the memory.
const WORK_TO_COPY_A_VALUE: u64 = 2;
const SHORT_LENGTHS: [u64; 3] = [16, 1 << 8, 1 << 16];

pub struct SymbolicExecution {
    workers: Workers,
}

impl SymbolicExecution {
    pub fn new() -> Self {
        Self { workers: Workers::new() }
    }

    /// Runs the first worker alone for as long as others would be of no use, and then starts them.
    fn lead<'a>(&'a self, &Context { subject, lease, portfolio, .. }: &Context<'a>) -> Search<'a> {
        let (mut search, tuning) = (Search::leading(subject, lease, &self.workers), &subject.task.tuning);
        let head_start =
            if subject.task.takes_file { tuning.head_start_beside_fuzzer } else { tuning.head_start };
        while search.work() < head_start || !search.has_forked {
            if !search.advance(tuning.time_slice) {
                return search;
            }
            if subject.task.takes_file && search.has_forked {
                portfolio.begin_early(Method::FUZZ);
            }
            if search.work() >= tuning.long_path {
                portfolio.begin(Stage::Provers);
            }
        }
        portfolio.begin(Stage::AfterFork);
        portfolio.start_helpers();
        search
    }
}

impl Engine for SymbolicExecution {
    fn method(&self) -> Method {
        Method::SYMEX
    }

    fn stage(&self) -> Stage {
        Stage::First
    }

    fn run(&self, context: &Context) {
        let &Context { subject, lease, is_helper, seeds, portfolio, .. } = context;
        let search =
            if is_helper { Search::helping(subject, lease, &self.workers) } else { Some(self.lead(context)) };
        let (Some(mut search), tuning) = (search, &subject.task.tuning) else { return };
        while search.advance(tuning.time_slice) || search.wait_for_more() {
            if subject.mode == Mode::Portfolio {
                let scripts = search.take_seeds(false);
                lock(seeds).extend(scripts);
                lease.set_weight((1 + search.frontier.crowding()).pow(2).min(tuning.symex_most_weight));
            }
        }
        // Where accesses are promised to be valid, abstract interpretation goes on past those that end a path here.
        let has_heir =
            subject.mode == Mode::Portfolio && subject.task.semantics.excludes(cinch_ir::Kind::InvalidDeref);
        match search.finish() {
            true if has_heir && !subject.results.control().is_settled() => {
                portfolio.end_run_after(Method::ABSINT)
            }
            true => portfolio.end_run(),
            false => portfolio.leave(),
        }
    }

    fn abandon(&self) {
        self.workers.abandon();
    }
}

/// A path that waits for its time slice.
struct Pending {
    state: State<Symbolic>,
    path: Path,
    /// What the solver has yet to show possible before the path can go on.
    condition: Option<TermId>,
    /// Above zero if the solver has given up on this path's next query.
    effort: Effort,
    /// How many forks and quanta lie behind it.
    depth: u32,
    /// Which way the last decision went.
    side: bool,
    /// The step of its latest fork or pause, at which it must not be compared with itself.
    compared_at: u64,
    /// See [`lengths`].
    least_length: u64,
}

/// What has become of a path in its time slice.
enum Course {
    Waits,
    /// An assumption rules it out.
    Excluded,
    Finished,
    /// It has a fault or a stop, or another path covers it.
    Dropped,
}

pub struct Search<'a> {
    subject: Subject<'a>,
    lease: Rc<CpuLease>,
    workers: &'a Workers,
    start: State<Symbolic>,
    machine: Machine<'a, Symbolic>,
    frontier: Frontier,
    accounting: PathAccounting<'a>,
    matching: StateMatching,
    /// Set once the slice turns out not to stand for the program.
    slice_refusal: Option<SliceRefusal>,
    /// These two are the running path's.
    compared_at: u64,
    least_length: u64,
    /// Of the paths that no longer wait.
    lengths: Lengths,
    has_forked: bool,
    /// Inputs that take a branch for the first time, each with its step, and the work of handing such on.
    seeds: Vec<(Model, u64)>,
    seeding_work: u64,
    /// The work up to which time slices have been granted.
    allowance: u64,
}

impl<'a> Search<'a> {
    fn without_paths(subject: Subject<'a>, lease: &Rc<CpuLease>, workers: &'a Workers) -> Self {
        lease.restart_count();
        let mut machine = subject.machine(Symbolic::new(subject.solver(lease)));
        if let Some(sink) = &subject.task.step_sink {
            show_states(&mut machine, sink.clone());
        }
        Self {
            subject,
            lease: lease.clone(),
            workers,
            start: machine.state.clone(),
            matching: StateMatching::new(subject.task, &machine),
            machine,
            compared_at: 0,
            least_length: 0,
            lengths: Lengths::default(),
            frontier: Frontier::new(subject.seed()),
            accounting: PathAccounting::new(subject),
            slice_refusal: None,
            has_forked: false,
            seeds: Vec::new(),
            seeding_work: 0,
            allowance: 0,
        }
    }

    /// The worker that has the first path.
    pub fn leading(subject: Subject<'a>, lease: &Rc<CpuLease>, workers: &'a Workers) -> Self {
        let mut search = Self::without_paths(subject, lease, workers);
        search.give_way(0, Effort(0), false);
        search
    }

    /// Absent if the search is over.
    fn helping(subject: Subject<'a>, lease: &Rc<CpuLease>, workers: &'a Workers) -> Option<Self> {
        workers.join().then(|| Self::without_paths(subject, lease, workers))
    }

    fn work(&self) -> u64 {
        self.machine.work()
    }

    pub fn has_dropped_no_path(&self) -> bool {
        self.accounting.tally(&self.machine.observations).exhausted(0).is_some()
    }

    /// Does about `work` more. Tells whether there is more to do.
    pub fn advance(&mut self, work: u64) -> bool {
        let results = self.subject.results;
        self.allowance += work;
        while self.work() < self.allowance && !results.is_cancelled() {
            let Some((order, pending)) = self.frontier.pop(results.is_short_of_memory()) else { break };
            let work = self.work();
            self.take_time_slice(order, pending);
            self.frontier.charge(order, self.work() - work);
            self.lease.reach(self.work());
            let used_bare_address =
                self.machine.observations.used_bare_address.then_some(SliceRefusal::BareAddress);
            if let Some(refusal) = self.slice_refusal.or(used_bare_address).filter(|_| self.is_of_slice()) {
                results.refuse_slice(refusal);
                let restart = if self.workers.drop_slice() { Self::leading } else { Self::without_paths };
                *self = Self { allowance: work, ..restart(self.subject.whole(), &self.lease, self.workers) };
            }
        }
        self.follow_workers(self.workers.has_dropped_slice());
        self.workers.offer(self.is_of_slice(), || {
            let pending = self.frontier.take_spare()?;
            let path = PortablePath::of(&self.machine.domain.terms, &pending.path);
            Some(Handover {
                path,
                step: pending.state.steps().max(pending.state.first_own_step()),
                depth: pending.depth,
                least_length: pending.least_length,
            })
        });
        self.publish();
        self.frontier.len() > 0 && !results.is_cancelled()
    }

    fn is_of_slice(&self) -> bool {
        self.subject.slice.is_some()
    }

    fn follow_workers(&mut self, has_dropped_slice: bool) {
        if has_dropped_slice && self.is_of_slice() {
            *self = Self::without_paths(self.subject.whole(), &self.lease, self.workers);
        }
    }

    /// For a worker that has nothing more to do. Tells whether another has given it a path.
    fn wait_for_more(&mut self) -> bool {
        let Some((handover, has_dropped_slice)) = self.lease.away(|| self.workers.wait(self.subject.results))
        else {
            return false;
        };
        self.follow_workers(has_dropped_slice);
        let (mut state, path) = (self.start.clone(), handover.path.unpack(&mut self.machine.domain.terms));
        state.retrace_to(handover.step);
        let (effort, depth) = (Effort(0), handover.depth);
        self.frontier.push(Pending {
            state,
            path,
            condition: None,
            effort,
            depth,
            side: false,
            compared_at: 0,
            least_length: handover.least_length,
        });
        self.allowance = self.work();
        true
    }

    /// Tells whether this worker was the last. That one reports the proof, or what stands in its way.
    fn finish(&mut self) -> bool {
        let Subject { results, task, .. } = self.subject;
        results
            .note_coverage(|| cinch_explain::coverage(&self.machine, |edge| self.machine.domain.edges[edge]));
        if !results.control().is_settled() {
            for pending in self.frontier.waiting().filter(|pending| pending.effort.0 > 1) {
                self.accounting.stop(StopReason::SolverGaveUp, pending.state.location());
            }
        }
        self.frontier.waiting().for_each(|pending| self.lengths.note_unfinished(pending.least_length));
        let own = Totals {
            tally: self.accounting.tally(&self.machine.observations),
            waiting: self.frontier.len(),
            lengths: self.lengths,
        };
        let Some(Totals { tally, waiting, lengths }) = self.workers.leave(self.is_of_slice(), own) else {
            return false;
        };
        if let Some(length) = lengths.covered() {
            results.note_covered(length);
        }
        if let Some(paths) = tally.exhausted(waiting) {
            self.subject.prove(Proof::exhaustive(task, paths));
        }
        true
    }

    /// Scripts for the fuzzer, the newest first, as many as a small share of the work allows, or `all`.
    pub fn take_seeds(&mut self, all: bool) -> Vec<Script> {
        let mut scripts = Vec::new();
        while (all || self.seeding_work * self.subject.task.tuning.symex_work_per_seeding < self.work())
            && let Some((model, step)) = self.seeds.pop()
        {
            let (script, work) = self.subject.script_of(model, step);
            self.seeding_work += work;
            scripts.push(script);
        }
        scripts
    }

    fn publish(&self) {
        self.accounting.publish(&self.machine, |statistics| {
            (statistics.paths_pending, statistics.states) =
                (self.frontier.len() as u64, self.matching.count());
        });
    }

    /// That of the machine's path, which must be the running one or a part of it.
    fn least_length(&mut self) -> u64 {
        self.least_length.max(lengths::least_length(&mut self.machine))
    }

    /// A copy of the machine's path.
    fn suspend(&mut self, depth: u32, effort: Effort, side: bool) -> Pending {
        self.machine.charge(self.machine.state.frame_size() as u64 * WORK_TO_COPY_A_VALUE);
        let (state, path) = (self.machine.state.clone(), self.machine.domain.path.clone());
        let (compared_at, least_length) = (self.compared_at, self.least_length);
        Pending { state, path, condition: None, effort, depth, side, compared_at, least_length }
    }

    fn give_way(&mut self, depth: u32, effort: Effort, side: bool) {
        self.least_length = self.least_length();
        let pending = self.suspend(depth, effort, side);
        self.frontier.push(pending);
    }

    /// Puts a path into the machine, if it turns out to be possible.
    fn resume(&mut self, pending: Pending) -> bool {
        let domain = &mut self.machine.domain;
        domain.effort = pending.effort;
        domain.path = match pending.condition {
            None => pending.path,
            Some(condition) => {
                match domain.solver.extend(&mut domain.terms, &pending.path, condition, pending.effort) {
                    Extension::Feasible(path) => path,
                    Extension::Infeasible => return false,
                    Extension::GaveUp => {
                        self.frontier.push(Pending { effort: Effort(pending.effort.0 + 1), ..pending });
                        return false;
                    }
                }
            }
        };
        (self.machine.state, self.compared_at) = (pending.state, pending.compared_at);
        self.least_length = pending.least_length;
        true
    }

    /// Follows one path until it ends or the order wants to choose again.
    fn take_time_slice(&mut self, order: Order, pending: Pending) {
        let (depth, side) = (pending.depth, pending.side);
        let quantum = self.subject.task.tuning.symex_quantum;
        let time_slice_ends = self.machine.work() + self.frontier.time_slice_length(order) * quantum;
        if !self.resume(pending) {
            return;
        }
        if order == Order::Shortest && lengths::needs_more_than(&mut self.machine, self.least_length) {
            self.least_length += 1;
            return self.give_way(depth, Effort(0), side);
        }
        match self.follow(order, (depth, side), time_slice_ends) {
            Course::Waits | Course::Excluded => {}
            Course::Finished if self.least_length >= self.lengths.finished => {}
            Course::Finished => {
                let least = self.least_length();
                self.lengths.note_finished(least);
            }
            Course::Dropped => self.lengths.note_unfinished(self.least_length),
        }
    }

    fn follow(&mut self, order: Order, (mut depth, mut side): (u32, bool), time_slice_ends: u64) -> Course {
        let quantum = self.subject.task.tuning.symex_quantum;
        loop {
            let outcome = self.machine.run_for(quantum);
            let effort = std::mem::replace(&mut self.machine.domain.effort, Effort(0));
            depth += 1;
            let mut must_go_on = false;
            match outcome {
                Ok(()) if self.is_covered(None) => return Course::Dropped,
                Ok(()) => {}
                Err(Halt::Fork) => {
                    let fork = self.machine.domain.take_fork();
                    if self.is_covered(Some(&fork.before)) {
                        return Course::Dropped;
                    }
                    let is_suspect = fork.suspect;
                    side = self.fork(order, fork, depth);
                    self.least_length = self.least_length();
                    must_go_on = is_suspect && side;
                }
                Err(Halt::NeedsEffort) => {
                    self.give_way(depth, Effort(effort.0 + 1), side);
                    return Course::Waits;
                }
                Err(Halt::Fault(fault)) => {
                    self.prefer_short_inputs();
                    if self.accounting.fault(&fault, &self.machine).is_err() {
                        self.slice_refusal = Some(SliceRefusal::NotConfirmed);
                    }
                    return Course::Dropped;
                }
                // The whole program takes over.
                Err(Halt::Stop(_))
                    if self.subject.slice.is_some() && self.machine.observations.used_bare_address =>
                {
                    return Course::Dropped;
                }
                Err(Halt::Stop(reason)) => {
                    self.accounting.stop(*reason, self.machine.state.location());
                    return Course::Dropped;
                }
                Err(Halt::End(ending)) => {
                    self.accounting.end(ending, self.machine.state.location());
                    return if matches!(ending, Ending::Excluded) {
                        Course::Excluded
                    } else {
                        Course::Finished
                    };
                }
                Err(Halt::Yield | Halt::Blocked | Halt::Folded(_)) => {
                    unreachable!("there is no other thread")
                }
            }
            if self.subject.is_too_bulky(&self.machine) {
                self.accounting.stop(StopReason::HugePath, self.machine.state.location());
                return Course::Dropped;
            }
            if !must_go_on && (self.machine.work() >= time_slice_ends || self.subject.results.is_cancelled())
            {
                self.give_way(depth, Effort(0), side);
                return Course::Waits;
            }
        }
    }

    /// The solver would as soon take a string of 1 GiB, which nobody can read or reproduce.
    fn prefer_short_inputs(&mut self) {
        let (state, domain) = (&self.machine.state, &mut self.machine.domain);
        let width = self.subject.task.module.target.pointer_bits();
        for length in state.input_lengths() {
            SHORT_LENGTHS.into_iter().any(|most| {
                let is_short = domain.at_most(width, length, Symbolic::small(most));
                domain.assume(is_short).is_ok()
            });
        }
    }

    /// Whether another path has been where this one stands. `before` is the condition without a fork just made.
    fn is_covered(&mut self, before: Option<&Path>) -> bool {
        let step = self.machine.state.steps();
        let is_retracing = step < self.machine.state.first_own_step();
        if std::mem::replace(&mut self.compared_at, step) == step
            || is_retracing
            || self.subject.results.is_short_of_memory()
        {
            return false;
        }
        let own = before.map(|before| std::mem::replace(&mut self.machine.domain.path, before.clone()));
        let is_covered = self.matching.is_covered(&mut self.machine, &mut self.accounting);
        if let Some(own) = own {
            self.machine.domain.path = own;
        }
        is_covered
    }

    /// Leaves one side of a fork in the machine and the other in the frontier. Returns the machine's side.
    fn fork(&mut self, order: Order, fork: Fork, depth: u32) -> bool {
        let mut other = self.suspend(depth, Effort(0), !fork.taken);
        match fork.other {
            OtherSide::Undecided { path, condition } => {
                other = Pending { path, condition: Some(condition), effort: Effort(1), ..other };
            }
            OtherSide::Feasible(path) => {
                let preferred =
                    fork.suspect || self.frontier.preferred_side(order, self.machine.state.point());
                if preferred == fork.taken {
                    other.path = path;
                } else {
                    self.machine.domain.path = path;
                    other.side = fork.taken;
                }
            }
        }
        let side = !other.side;
        self.has_forked = true;
        let point = self.machine.state.point();
        for (side, path) in [(side, &self.machine.domain.path), (other.side, &other.path)] {
            if self.frontier.is_new(point, side) {
                self.seeds.push((path.model().clone(), other.state.steps()));
            }
        }
        self.frontier.note_taken(point, side);
        std::mem::swap(&mut self.machine.domain.path, &mut other.path);
        other.least_length = self.least_length();
        std::mem::swap(&mut self.machine.domain.path, &mut other.path);
        self.frontier.push(other);
        side
    }
}
