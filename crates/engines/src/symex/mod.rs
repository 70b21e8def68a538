//! Symbolic execution: follows each path of the program, forking where the input decides.

mod frontier;
mod ledger;

use std::time::Instant;

use cinch_ir::Kind;
use cinch_machine::{Domain, Ending, Fork, Halt, Machine, OtherSide, State, Symbolic};
use cinch_smt::{Effort, Extension, Path, Solver, SolverOptions, TermId};
use cinch_verdict::{Fault, Location, Statistics, Stop, StopReason};
use rustc_hash::FxHashSet;

use crate::replay::{self, Candidate, Unconfirmed};
use crate::{Board, Task};
use frontier::{Frontier, Order};
use ledger::Ledger;
pub use ledger::Proof;

/// The work, about a millisecond's worth, after which a path that does not fork gives way.
const SLICE: u64 = 100_000;
/// The work between two updates of the board.
const PUBLISHING_INTERVAL: u64 = 2_000_000;

/// A path that waits for its turn.
struct Pending {
    state: State<Symbolic>,
    path: Path,
    /// What the solver has yet to show possible before the path can go on.
    condition: Option<TermId>,
    /// Above zero if the solver has given up on this path's next query.
    effort: Effort,
    /// How many forks and slices lie behind it.
    depth: u32,
    /// Which way the last decision went.
    side: bool,
}

/// Explores the program until every path has ended, a violation settles the verdict, or the board says to
/// end. `on_finish` is called before the search's memory is freed, which can take a while.
pub fn explore(task: &Task, board: &Board, on_finish: impl FnOnce()) {
    let options = SolverOptions {
        interrupt: board.interrupt(),
        dump_to: task.dump_queries.clone(),
        ..Default::default()
    };
    let machine =
        Machine::new(&task.module, task.start, &task.semantics, Symbolic::new(Solver::new(options)));
    let mut search = Search {
        task,
        board,
        frontier: Frontier::new(task.seed),
        ledger: Ledger::new(board),
        replayed: FxHashSet::default(),
        is_settled: false,
        started: Instant::now(),
        machine,
    };
    search.run();
    search.publish();
    search.explain_what_is_left();
    if let Some(proof) = search.ledger.into_proof(&search.frontier, task, &search.machine.observations) {
        board.prove(proof);
    }
    on_finish();
}

struct Search<'a> {
    task: &'a Task,
    board: &'a Board,
    machine: Machine<'a, Symbolic>,
    frontier: Frontier,
    ledger: Ledger<'a>,
    /// The faults that are confirmed, so that another path to one needs no replay.
    replayed: FxHashSet<(Kind, Location)>,
    is_settled: bool,
    started: Instant,
}

impl Search<'_> {
    fn run(&mut self) {
        let first = self.suspend(0, Effort(0), false);
        self.frontier.push(first);
        let mut next_publication = 0;
        while !self.is_settled && !self.board.is_cancelled() {
            let Some((order, pending)) = self.frontier.pop(self.board.is_short_of_memory()) else { break };
            let work = self.machine.work();
            self.take_turn(order, pending);
            self.frontier.charge(order, self.machine.work() - work);
            if work >= next_publication {
                self.publish();
                next_publication = work + PUBLISHING_INTERVAL;
            }
        }
    }

    fn publish(&self) {
        let solver = self.machine.domain.solver.statistics();
        let statistics = Statistics {
            paths_finished: self.ledger.paths_finished(),
            paths_pending: self.frontier.len() as u64,
            ir_instructions: self.machine.observations.ir_instructions,
            solver_queries: solver.queries,
            sat_calls: solver.sat_calls,
            sat_time: solver.sat_time,
            search_time: self.started.elapsed(),
            ..Statistics::default()
        };
        self.board.publish(&self.machine.observations, statistics);
    }

    /// Says where the solver is stuck, and up to which length the inputs were covered.
    fn explain_what_is_left(&mut self) {
        for pending in self.frontier.waiting().filter(|pending| pending.effort.0 > 1) {
            self.ledger.stop(Stop { reason: StopReason::SolverGaveUp, location: pending.state.location() });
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
                None | Some((0, _)) => return,
                Some(longest) => shortest = Some(shortest.map_or(longest, |shortest| shortest.min(longest))),
            }
        }
        if let Some((length, name)) = shortest.filter(|_| !self.is_settled) {
            self.ledger.stop(
                StopReason::CoveredUpTo { input: format!("`{name}`"), length: length as u64 - 1 }.into(),
            );
        }
    }

    /// A copy of the machine's path.
    fn suspend(&self, depth: u32, effort: Effort, side: bool) -> Pending {
        let (state, path) = (self.machine.state.clone(), self.machine.domain.path.clone());
        Pending { state, path, condition: None, effort, depth, side }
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
        self.machine.state = pending.state;
        true
    }

    /// Follows one path until it ends or the order wants to choose again.
    fn take_turn(&mut self, order: Order, pending: Pending) {
        let (mut depth, mut side) = (pending.depth, pending.side);
        let turn_ends = self.machine.work() + self.frontier.turn_length(order) * SLICE;
        if !self.resume(pending) {
            return;
        }
        loop {
            let outcome = self.machine.run_for(SLICE);
            let effort = std::mem::replace(&mut self.machine.domain.effort, Effort(0));
            depth += 1;
            let mut must_go_on = false;
            match outcome {
                Ok(()) => {}
                Err(Halt::Fork) => {
                    let fork = self.machine.domain.take_fork();
                    let is_suspect = fork.suspect;
                    side = self.fork(order, fork, depth);
                    must_go_on = is_suspect && side;
                }
                Err(Halt::NeedsEffort) => {
                    return self.frontier.push(self.suspend(depth, Effort(effort.0 + 1), side));
                }
                Err(Halt::Fault(fault)) => return self.confirm(&fault),
                Err(Halt::Stop(reason)) => {
                    return self
                        .ledger
                        .stop(Stop { reason: *reason, location: self.machine.state.location() });
                }
                Err(Halt::End(ending)) => {
                    if let Ending::Undefined(kind) = ending {
                        self.board.note_undefined(kind, self.machine.state.location());
                    }
                    return self.ledger.end(ending);
                }
            }
            if !must_go_on && (self.machine.work() >= turn_ends || self.board.is_cancelled()) {
                return self.frontier.push(self.suspend(depth, Effort(0), side));
            }
        }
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
        self.frontier.note_taken(self.machine.state.point(), side);
        self.frontier.push(other);
        side
    }

    fn confirm(&mut self, fault: &Fault) {
        self.ledger.fault();
        let location = match fault {
            Fault::Lost { block, .. } | Fault::Unfreed { block, .. } => block.created,
            _ => self.machine.state.location(),
        };
        if self.replayed.contains(&(fault.kind(), location)) {
            return;
        }
        let candidate =
            Candidate { choices: self.machine.domain.path.model().clone(), step: self.machine.state.steps() };
        match replay::replay(self.task, self.board, &candidate) {
            Ok(confirmed) => {
                self.board.report(confirmed);
                self.replayed.insert((fault.kind(), location));
                self.is_settled = !self.task.keep_going;
            }
            Err(Unconfirmed::Refuted) => {
                self.ledger.stop(Stop { reason: StopReason::ReplayFailed(fault.kind()), location });
            }
            Err(Unconfirmed::Cancelled) => {}
        }
    }
}
