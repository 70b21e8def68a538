//! Symbolic execution: follows each path of the program, forking where the input decides.

mod frontier;
mod matching;

use cinch_machine::{Domain, Fork, Halt, Machine, OtherSide, Script, State, Symbolic};
use cinch_smt::{Effort, Extension, Model, Path, Solver, SolverOptions, TermId};
use cinch_verdict::{Location, SliceRefusal, StopReason};

use crate::ledger::Ledger;
use crate::subject::Subject;
use frontier::{Frontier, Order};
use matching::Matching;

/// The work, about a millisecond's worth, after which a path that does not fork gives way.
const QUANTUM: u64 = 100_000;
/// Making seeds for the fuzzer gets one part of the work for so many of the search's.
const SEARCHING_PER_SEEDING: u64 = 20;

/// A path that waits for its turn.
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
}

pub fn solver_for(subject: Subject) -> Solver {
    Solver::new(SolverOptions {
        interrupt: subject.board.interrupt(),
        dump_to: subject.task.dump_queries.clone(),
    })
}

pub struct Search<'a> {
    subject: Subject<'a>,
    machine: Machine<'a, Symbolic>,
    frontier: Frontier,
    ledger: Ledger<'a>,
    matching: Matching,
    /// Set once the slice turns out not to stand for the program.
    distrust: Option<SliceRefusal>,
    /// That of the running path.
    compared_at: u64,
    has_forked: bool,
    /// Inputs that take a branch for the first time, each with its step, and the work of handing such on.
    seeds: Vec<(Model, u64)>,
    seeding_work: u64,
    /// The work up to which turns have been granted.
    allowance: u64,
}

impl<'a> Search<'a> {
    pub fn new(subject: Subject<'a>) -> Self {
        let machine = subject.machine(Symbolic::new(solver_for(subject)));
        let mut search = Self {
            subject,
            matching: Matching::new(subject.task, &machine),
            machine,
            compared_at: 0,
            frontier: Frontier::new(subject.task.seed),
            ledger: Ledger::new(subject),
            distrust: None,
            has_forked: false,
            seeds: Vec::new(),
            seeding_work: 0,
            allowance: 0,
        };
        if let Some(sink) = &subject.task.step_sink {
            search.machine.show_states(sink.clone());
        }
        search.frontier.push(search.suspend(0, Effort(0), false));
        search
    }

    pub fn work(&self) -> u64 {
        self.machine.work()
    }

    pub fn has_forked(&self) -> bool {
        self.has_forked
    }

    /// Does about `work` more. Tells whether there is more to do.
    pub fn advance(&mut self, work: u64) -> bool {
        let board = self.subject.board;
        self.allowance += work;
        while self.work() < self.allowance && !board.is_cancelled() {
            let Some((order, pending)) = self.frontier.pop(board.is_short_of_memory()) else { break };
            let work = self.work();
            self.take_turn(order, pending);
            self.frontier.charge(order, self.work() - work);
            let used_bare_address =
                self.machine.observations.used_bare_address.then_some(SliceRefusal::BareAddress);
            if let Some(refusal) =
                self.distrust.or(used_bare_address).filter(|_| self.subject.slice.is_some())
            {
                board.refuse_slice(refusal);
                *self = Self { allowance: work, ..Self::new(self.subject.whole()) };
            }
        }
        self.publish();
        self.frontier.len() > 0 && !board.is_cancelled()
    }

    /// Gives the board the proof, or what stands in its way.
    pub fn finish(&mut self) {
        self.explain_what_is_left();
        if let Some(proof) = self.ledger.proof(self.frontier.len(), &self.machine.observations) {
            self.subject.board.prove(proof);
        }
    }

    /// Scripts for the fuzzer, the newest first, as many as a small share of the work allows.
    pub fn take_seeds(&mut self) -> Vec<Script> {
        let mut scripts = Vec::new();
        while self.seeding_work * SEARCHING_PER_SEEDING < self.work()
            && let Some((model, step)) = self.seeds.pop()
        {
            let (script, work) = self.subject.script_of(model, step);
            self.seeding_work += work;
            scripts.push(script);
        }
        scripts
    }

    fn publish(&self) {
        self.ledger.publish(&self.machine, |statistics| {
            (statistics.paths_pending, statistics.states) =
                (self.frontier.len() as u64, self.matching.count());
        });
    }

    /// Says where the solver is stuck, and up to which length the inputs were covered.
    fn explain_what_is_left(&mut self) {
        if self.subject.board.is_settled() {
            return;
        }
        for pending in self.frontier.waiting().filter(|pending| pending.effort.0 > 1) {
            self.ledger.stop(StopReason::SolverGaveUp, pending.state.location());
        }
        // The path with the shortest inputs, each at its shortest, bounds what was covered.
        let mut shortest: Option<(u128, &str)> = None;
        for pending in self.frontier.waiting() {
            self.machine.domain.path = pending.path.clone();
            let lengths = pending
                .state
                .input_lengths()
                .map(|(name, length)| (self.machine.domain.range(length).0, name));
            match lengths.max() {
                // `argv` always has one element.
                None | Some((0 | 1, _)) => return,
                Some(longest) => shortest = Some(shortest.map_or(longest, |shortest| shortest.min(longest))),
            }
        }
        if let Some((length, name)) = shortest {
            self.ledger.stop(
                StopReason::CoveredUpTo { input: format!("`{name}`"), length: length as u64 - 1 },
                Location::NOWHERE,
            );
        }
    }

    /// A copy of the machine's path.
    fn suspend(&self, depth: u32, effort: Effort, side: bool) -> Pending {
        let (state, path) = (self.machine.state.clone(), self.machine.domain.path.clone());
        Pending { state, path, condition: None, effort, depth, side, compared_at: self.compared_at }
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
        true
    }

    /// Follows one path until it ends or the order wants to choose again.
    fn take_turn(&mut self, order: Order, pending: Pending) {
        let (mut depth, mut side) = (pending.depth, pending.side);
        let turn_ends = self.machine.work() + self.frontier.turn_length(order) * QUANTUM;
        if !self.resume(pending) {
            return;
        }
        loop {
            let outcome = self.machine.run_for(QUANTUM);
            let effort = std::mem::replace(&mut self.machine.domain.effort, Effort(0));
            depth += 1;
            let mut must_go_on = false;
            match outcome {
                Ok(()) if self.is_covered(None) => return,
                Ok(()) => {}
                Err(Halt::Fork) => {
                    let fork = self.machine.domain.take_fork();
                    if self.is_covered(Some(&fork.before)) {
                        return;
                    }
                    let is_suspect = fork.suspect;
                    side = self.fork(order, fork, depth);
                    must_go_on = is_suspect && side;
                }
                Err(Halt::NeedsEffort) => {
                    return self.frontier.push(self.suspend(depth, Effort(effort.0 + 1), side));
                }
                Err(Halt::Fault(fault)) => {
                    if self.ledger.fault(&fault, &self.machine).is_err() {
                        self.distrust = Some(SliceRefusal::NotConfirmed);
                    }
                    return;
                }
                // The whole program takes over.
                Err(Halt::Stop(_))
                    if self.subject.slice.is_some() && self.machine.observations.used_bare_address =>
                {
                    return;
                }
                Err(Halt::Stop(reason)) => return self.ledger.stop(*reason, self.machine.state.location()),
                Err(Halt::End(ending)) => return self.ledger.end(ending, &self.machine),
                Err(Halt::Yield | Halt::Blocked) => unreachable!("there is no other thread"),
            }
            if !must_go_on && (self.machine.work() >= turn_ends || self.subject.board.is_cancelled()) {
                return self.frontier.push(self.suspend(depth, Effort(0), side));
            }
        }
    }

    /// Whether another path has been where this one stands. `before` is the condition without a fork just made.
    fn is_covered(&mut self, before: Option<&Path>) -> bool {
        let step = self.machine.state.steps();
        if std::mem::replace(&mut self.compared_at, step) == step || self.subject.board.is_short_of_memory() {
            return false;
        }
        let own = before.map(|before| std::mem::replace(&mut self.machine.domain.path, before.clone()));
        let is_covered = self.matching.is_covered(&mut self.machine, &mut self.ledger);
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
        self.frontier.push(other);
        side
    }
}
