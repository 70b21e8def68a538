//! Accounts for the end of every path. It is the only source of a proof.

use cinch_ir::Kind;
use cinch_machine::{Ending, Observations, has_assertions};
use cinch_verdict::{Stop, Warning};

use super::frontier::Frontier;
use crate::{Board, Task};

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

pub struct Ledger<'a> {
    board: &'a Board,
    exited: u64,
    aborted: u64,
    excluded: u64,
    /// Paths that were dropped or had a fault.
    spoilt: u64,
}

impl<'a> Ledger<'a> {
    pub fn new(board: &'a Board) -> Self {
        Self { board, exited: 0, aborted: 0, excluded: 0, spoilt: 0 }
    }

    pub fn end(&mut self, ending: Ending) {
        match ending {
            Ending::Exited | Ending::Idle => self.exited += 1,
            Ending::Aborted => self.aborted += 1,
            Ending::Excluded | Ending::Undefined(_) => self.excluded += 1,
        }
    }

    pub fn fault(&mut self) {
        self.spoilt += 1;
    }

    pub fn stop(&mut self, stop: Stop) {
        self.spoilt += 1;
        self.board.stop(stop);
    }

    pub fn paths_finished(&self) -> u64 {
        self.exited + self.aborted + self.excluded + self.spoilt
    }

    pub fn proof(&self, frontier: &Frontier, task: &Task, observations: &Observations) -> Option<Proof> {
        if self.spoilt > 0 || frontier.len() > 0 {
            return None;
        }
        let checks_only_assertions = task.semantics.checked.iter().eq([Kind::Assertion]);
        let expects_assertions = || checks_only_assertions || has_assertions(&task.module, &task.semantics);
        let vacuity = if self.exited + self.aborted == 0 {
            Some(Warning::EveryPathExcluded)
        } else if self.exited == 0 {
            Some(Warning::EveryPathAborts)
        } else {
            (!observations.reached_assertion && expects_assertions()).then_some(Warning::NoAssertionReached)
        };
        Some(Proof { vacuity })
    }
}
