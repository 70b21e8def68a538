//! The workers that share one symbolic search. Each has its own terms, so a path changes hands as its condition,
//! under which the receiver runs the program again from the start.

use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use cinch_smt::PortablePath;

use super::lengths::Lengths;
use crate::tally::Tally;
use crate::{Results, lock};

/// How soon a worker with nothing to do notices that the run is cancelled.
const POLL: Duration = Duration::from_millis(5);

pub struct Handover {
    pub path: PortablePath,
    /// How far the giver had followed it.
    pub step: u64,
    pub depth: u32,
    pub least_length: u64,
}

/// What a worker leaves behind.
#[derive(Default)]
pub struct Totals {
    pub tally: Tally,
    pub waiting: usize,
    pub lengths: Lengths,
}

#[derive(Default)]
struct Shared {
    handovers: Vec<Handover>,
    /// The workers that have not left, and those of them that have no path.
    members: usize,
    idle: usize,
    has_ended: bool,
    /// The slice has turned out not to stand for the program, so all that was done on it is void.
    has_dropped_slice: bool,
    totals: Totals,
}

pub struct Workers {
    shared: Mutex<Shared>,
    changed: Condvar,
}

impl Workers {
    /// With its first worker.
    pub fn new() -> Self {
        Self { shared: Mutex::new(Shared { members: 1, ..Shared::default() }), changed: Condvar::new() }
    }

    fn shared(&self) -> MutexGuard<'_, Shared> {
        lock(&self.shared)
    }

    /// Answers no if the search is over.
    pub fn join(&self) -> bool {
        let mut shared = self.shared();
        shared.members += usize::from(!shared.has_ended);
        !shared.has_ended
    }

    pub fn has_dropped_slice(&self) -> bool {
        self.shared().has_dropped_slice
    }

    /// Tells whether the caller is the first, and so has to start the search of the whole program.
    pub fn drop_slice(&self) -> bool {
        let mut shared = self.shared();
        let is_first = !std::mem::replace(&mut shared.has_dropped_slice, true);
        shared.handovers.retain(|_| !is_first);
        is_first
    }

    /// Gives a path to a worker that has none.
    pub fn offer(&self, is_of_slice: bool, pack: impl FnOnce() -> Option<Handover>) {
        let mut shared = self.shared();
        if shared.idle > shared.handovers.len() && !(is_of_slice && shared.has_dropped_slice) {
            shared.handovers.extend(pack());
            self.changed.notify_one();
        }
    }

    /// For a worker with no path. There is no handover once nobody has one, or the run is cancelled. With a handover it
    /// tells whether the slice was dropped before that was made.
    pub fn wait(&self, results: &Results) -> Option<(Handover, bool)> {
        let mut shared = self.shared();
        shared.idle += 1;
        while !shared.has_ended && !results.is_cancelled() {
            if let Some(handover) = shared.handovers.pop() {
                shared.idle -= 1;
                return Some((handover, shared.has_dropped_slice));
            }
            if shared.idle == shared.members {
                break;
            }
            shared = self.changed.wait_timeout(shared, POLL).unwrap_or_else(PoisonError::into_inner).0;
        }
        shared.has_ended = true;
        self.changed.notify_all();
        None
    }

    /// For a worker that has panicked. It never leaves, so nobody gets a sum that lacks its paths.
    pub fn abandon(&self) {
        self.shared().has_ended = true;
        self.changed.notify_all();
    }

    /// The last to leave gets the sum of what all have left.
    pub fn leave(&self, is_of_slice: bool, own: Totals) -> Option<Totals> {
        let mut shared = self.shared();
        (shared.has_ended, shared.members) = (true, shared.members - 1);
        if !(is_of_slice && shared.has_dropped_slice) {
            shared.totals.tally.include(&own.tally);
            shared.totals.waiting += own.waiting;
            shared.totals.lengths.include(own.lengths);
        }
        for handover in std::mem::take(&mut shared.handovers) {
            shared.totals.waiting += 1;
            shared.totals.lengths.note_unfinished(handover.least_length);
        }
        (shared.members == 0).then(|| std::mem::take(&mut shared.totals))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn there_is_no_sum_once_a_worker_is_lost() {
        let workers = Workers::new();
        assert!(workers.join());
        workers.abandon();
        assert!(workers.wait(&Results::default()).is_none());
        assert!(workers.leave(false, Totals::default()).is_none());
    }
}
