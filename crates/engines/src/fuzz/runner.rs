//! Runs scripts, each from a snapshot taken just before the program first reads an input.

use cinch_machine::{Concrete, Halt, Machine, Script, Source, State};

use crate::subject::Subject;

/// The most work that is done without a look at the board.
const STRIDE: u64 = 1 << 16;
const WORK_PER_RUN: u64 = 100;
const WORK_PER_EDGE: u64 = 1;

pub enum Outcome {
    /// Still on the way to the snapshot.
    Preparing,
    Running,
    Halted(Halt),
}

pub struct Runner<'a> {
    pub machine: Machine<'a, Concrete>,
    snapshot: State<Concrete>,
    /// How many steps the snapshot is next tried ahead; zero once it is as far as it can be.
    leap_steps: u64,
    lists_comparisons: bool,
    has_run_everything: bool,
    overhead: u64,
}

impl<'a> Runner<'a> {
    pub fn new(subject: Subject<'a>) -> Self {
        let mut machine = subject.machine(Concrete::new(Source::of_script(Script::default())));
        machine.domain.source.set_mark();
        let snapshot = machine.state.clone();
        Self {
            machine,
            snapshot,
            leap_steps: STRIDE,
            lists_comparisons: false,
            has_run_everything: false,
            overhead: 0,
        }
    }

    pub fn work(&self) -> u64 {
        self.machine.work() + self.overhead
    }

    /// The program ended without reading any input.
    pub fn has_run_everything(&self) -> bool {
        self.has_run_everything
    }

    pub fn start(&mut self, script: Script, lists_comparisons: bool) {
        let domain = &mut self.machine.domain;
        self.overhead += WORK_PER_RUN + WORK_PER_EDGE * domain.probe.edges().len() as u64;
        self.lists_comparisons = lists_comparisons;
        domain.source.restart(script);
        domain.probe.restart(lists_comparisons);
        self.machine.state = self.snapshot.clone();
    }

    pub fn run_for(&mut self, work: u64) -> Outcome {
        if self.leap_steps > 0 {
            self.move_snapshot();
            return Outcome::Preparing;
        }
        match self.machine.run_for(work.min(STRIDE)) {
            Ok(()) => Outcome::Running,
            Err(halt) => {
                self.has_run_everything = self.machine.domain.source.readings().len() == 0;
                Outcome::Halted(halt)
            }
        }
    }

    fn move_snapshot(&mut self) {
        let step = self.machine.state.steps() + self.leap_steps;
        // Leaks are looked for here too, or an endless loop with no input would hide them.
        let outcome = self.machine.look_for_loss_if_due().and_then(|()| self.machine.run_to(step));
        if outcome.is_ok() && self.machine.domain.source.readings().len() == 0 {
            self.machine.domain.source.set_mark();
            self.snapshot = self.machine.state.clone();
        } else {
            self.leap_steps /= 4;
            self.start(self.machine.domain.source.script.clone(), self.lists_comparisons);
        }
    }
}
