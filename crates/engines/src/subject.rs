//! The module that an engine runs, and the way from a fault in it to a violation of the whole program.

use cinch_ir::Module;
use cinch_machine::{Concrete, Domain, Halt, Machine, Script, Source};
use cinch_smt::Model;

use crate::replay::{self, Candidate, Confirmed, Unconfirmed};
use crate::{Board, Task};

/// The work between two looks at the board.
const STRIDE: u64 = 1 << 16;
/// What the whole program may take to get where its slice got: half a second, and so much for each step.
const CONFIRMATION_WORK: u64 = 50_000_000;
const CONFIRMATION_WORK_PER_STEP: u64 = 100;

#[derive(Clone, Copy)]
pub struct Subject<'a> {
    pub task: &'a Task,
    pub board: &'a Board,
    /// Absent for the whole program.
    pub slice: Option<&'a Module>,
}

/// A concrete run, as far as it was made.
pub struct Run<'a> {
    pub machine: Machine<'a, Concrete>,
    pub halt: Option<Halt>,
}

impl<'a> Subject<'a> {
    #[must_use]
    pub fn whole(self) -> Self {
        Self { slice: None, ..self }
    }

    pub fn machine<D: Domain>(self, domain: D) -> Machine<'a, D> {
        Machine::new(self.slice.unwrap_or(&self.task.module), self.task.start, &self.task.semantics, domain)
    }

    fn run(self, source: Source, goes_on: impl Fn(&Machine<Concrete>) -> bool) -> Run<'a> {
        let mut machine = self.machine(Concrete::new(source));
        let mut halt = None;
        while halt.is_none() && goes_on(&machine) && !self.board.is_cancelled() {
            halt = machine.run_for(STRIDE.min(machine.work() + 64)).err();
        }
        Run { machine, halt }
    }

    /// What a model's run reads in at least its first `steps`, and the work of finding out.
    pub fn script_of(self, model: Model, steps: u64) -> (Script, u64) {
        let Run { machine, .. } =
            self.run(Source::model_to_script(model), |machine| machine.state.steps() <= steps);
        let work = machine.work();
        (machine.domain.source.script, work)
    }

    /// Runs a script for about `work`, and leaves what it read in the source's model.
    pub fn transcribe(self, script: Script, work: u64) -> Run<'a> {
        self.run(Source::script_to_model(script), |machine| machine.work() < work)
    }

    pub fn confirm(self, candidate: Candidate) -> Result<Confirmed, Unconfirmed> {
        match self.slice {
            None => replay::replay(self.task, self.board, &candidate),
            Some(_) => {
                self.confirm_script(self.script_of(candidate.choices, candidate.step).0, candidate.step)
            }
        }
    }

    /// For a script whose run of this subject has a fault after `steps`.
    pub fn confirm_script(self, script: Script, steps: u64) -> Result<Confirmed, Unconfirmed> {
        let work = CONFIRMATION_WORK + CONFIRMATION_WORK_PER_STEP * steps;
        let Run { machine, halt } = self.whole().transcribe(script, work);
        match halt {
            Some(Halt::Fault(_)) => {
                let candidate =
                    Candidate { step: machine.state.steps(), choices: machine.domain.source.model };
                replay::replay(self.task, self.board, &candidate)
            }
            _ if self.board.is_cancelled() => Err(Unconfirmed::Cancelled),
            _ => Err(Unconfirmed::Refuted),
        }
    }
}
