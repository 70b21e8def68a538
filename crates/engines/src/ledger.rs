//! Accounts for the end of every path. It is the only source of a proof.

use cinch_ir::Kind;
use cinch_machine::{Ending, Machine, Observations, Schedule, Symbolic, has_assertions};
use cinch_verdict::{Fault, Location, Statistics, Stop, StopReason, Warning};
use rustc_hash::FxHashSet;

use crate::replay::Unconfirmed;
use crate::subject::Subject;

/// Evidence that every path was followed to an end with no fault.
pub struct Proof {
    vacuity: Option<Warning>,
}

impl Proof {
    /// Why the proof may say less than its reader thinks.
    pub fn vacuity(&self) -> Option<Warning> {
        self.vacuity.clone()
    }
}

/// A slice has a fault that the program does not.
pub struct SliceRefuted;

pub struct Ledger<'a> {
    subject: Subject<'a>,
    exited: u64,
    aborted: u64,
    excluded: u64,
    /// Paths that came to a state that another has covered.
    merged: u64,
    /// Whether one of those may go round for ever, which is as good an end as any.
    has_cycle: bool,
    /// Paths that were dropped or had a fault.
    spoilt: u64,
    /// The faults that are confirmed, so that another path to one needs no replay.
    replayed: FxHashSet<(Kind, Location)>,
}

impl<'a> Ledger<'a> {
    pub fn new(subject: Subject<'a>) -> Self {
        let (exited, aborted, excluded, merged, has_cycle, spoilt, replayed) = Default::default();
        Self { subject, exited, aborted, excluded, merged, has_cycle, spoilt, replayed }
    }

    pub fn end(&mut self, ending: Ending, machine: &Machine<Symbolic>) {
        match ending {
            Ending::Exited | Ending::Idle => self.exited += 1,
            Ending::Aborted => self.aborted += 1,
            Ending::Excluded => self.excluded += 1,
            Ending::Undefined(kind) => {
                self.subject.board.note_undefined(kind, machine.state.location());
                self.excluded += 1;
            }
        }
    }

    pub fn merge(&mut self, may_be_cycle: bool) {
        self.merged += 1;
        self.has_cycle |= may_be_cycle;
    }

    pub fn stop(&mut self, reason: StopReason, location: Location) {
        self.spoilt += 1;
        self.subject.board.stop(Stop { reason, location });
    }

    /// Replays the machine's path, which has a fault where it stands.
    pub fn fault(&mut self, fault: &Fault, machine: &Machine<Symbolic>) -> Result<(), SliceRefuted> {
        let location = fault.place_or(machine.state.location());
        self.confirm(fault.kind(), location, machine, machine.state.schedule())
    }

    /// Replays the machine's path, on which no thread can go on.
    pub fn deadlock(&mut self, machine: &Machine<Symbolic>) {
        // Programs with threads are not sliced.
        let _ = self.confirm(
            Kind::Deadlock,
            machine.state.location(),
            machine,
            machine.state.schedule_to_deadlock(),
        );
    }

    fn confirm(
        &mut self,
        kind: Kind,
        location: Location,
        machine: &Machine<Symbolic>,
        schedule: Schedule,
    ) -> Result<(), SliceRefuted> {
        self.spoilt += 1;
        if self.replayed.contains(&(kind, location)) {
            return Ok(());
        }
        match self.subject.confirm(machine.domain.path.model().clone(), schedule, machine.state.steps()) {
            Ok(confirmed) => {
                self.publish(machine, |_| {});
                self.subject.board.report(confirmed, self.subject.task);
                self.replayed.insert((kind, location));
            }
            Err(Unconfirmed::Refuted) if self.subject.slice.is_some() => return Err(SliceRefuted),
            Err(Unconfirmed::Refuted) => self.stop(StopReason::ReplayFailed(kind), location),
            Err(Unconfirmed::Inexact(what)) => self.stop(StopReason::InexactModel(what), location),
            Err(Unconfirmed::Cancelled) => {}
        }
        Ok(())
    }

    pub fn publish(&self, machine: &Machine<Symbolic>, update: impl FnOnce(&mut Statistics)) {
        let solver = machine.domain.solver.statistics();
        self.subject.board.publish(&machine.observations, |statistics| {
            statistics.paths_finished =
                self.exited + self.aborted + self.excluded + self.merged + self.spoilt;
            statistics.ir_instructions = machine.observations.ir_instructions;
            statistics.solver_queries = solver.queries;
            (statistics.sat_calls, statistics.sat_time) = (solver.sat_calls, solver.sat_time);
            update(statistics);
        });
    }

    /// `waiting` is how many paths the search has yet to follow.
    pub fn proof(&self, waiting: usize, observations: &Observations) -> Option<Proof> {
        if self.spoilt > 0 || waiting > 0 {
            return None;
        }
        let task = self.subject.task;
        let checks_only_assertions = task.semantics.checked.iter().eq([Kind::Assertion]);
        let expects_assertions = || checks_only_assertions || has_assertions(&task.module, &task.semantics);
        let vacuity = match (self.exited > 0 || self.has_cycle, self.aborted) {
            (false, 0) => Some(Warning::EveryPathExcluded),
            (false, _) => Some(Warning::EveryPathAborts),
            (true, _) => (!observations.reached_assertion && expects_assertions())
                .then_some(Warning::NoAssertionReached),
        };
        Some(Proof { vacuity })
    }
}
