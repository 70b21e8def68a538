//! What the portfolio asks of an engine, and what it gives one.

use std::rc::Rc;
use std::sync::Mutex;

use cinch_values::Script;
use cinch_verdict::Method;

use crate::cores::CpuLease;
use crate::subject::Subject;

/// A way to search. To add one, implement this in a module of its own, and list it in `registry`.
///
/// Each search makes its engines anew, so one can hold what its workers share.
pub trait Engine: Sync {
    fn method(&self) -> Method;

    /// When it starts, if the user has not named it.
    fn stage(&self) -> Stage;

    /// Whether it is for the programs that may start a thread, or else for the others.
    fn is_for_threads(&self) -> bool {
        false
    }

    /// Whether it can make use of a quantifier that is assumed, or at least reports nothing for lack of it.
    fn takes_quantifiers(&self) -> bool {
        false
    }

    /// Whether it is worth running beside other engines.
    fn may_help(&self, _subject: Subject) -> bool {
        true
    }

    /// Runs one worker, until it has nothing left to do or the run is cancelled. It must tell the lease of its work as it
    /// goes, since that is how the others get a core and how `--max-work` holds, and stop when `subject.must_end()`.
    fn run(&self, context: &Context);

    /// Is called if a worker has panicked.
    fn abandon(&self) {}
}

/// The first engine says when each later stage begins. A stage begins no later than those after it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Stage {
    /// Alone, at once. Each kind of program has one such engine.
    First,
    /// The engines that prove without a bound. They can cut even a single long path short.
    Provers,
    /// The engines that would only follow that path again, so that they wait until the program has forked.
    AfterFork,
}

/// Which engines the user has asked for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Engines {
    All,
    /// If it is not for this kind of program, the first engine of that kind runs in its place.
    Only(Method),
}

/// What a worker can ask of the portfolio.
pub trait Launcher {
    /// Starts the engines up to this stage that have not started.
    fn begin(&self, stage: Stage);

    /// Starts one engine before its stage.
    fn begin_early(&self, method: Method);

    /// Starts a worker of this engine for each further core, and tells how many.
    fn start_helpers(&self) -> usize;

    /// Ends the run, with or without an answer. Memory can take a while to free, so call this first.
    fn end_run(&self);

    /// The same, but only once this engine has had its turn.
    fn end_run_after(&self, method: Method);

    /// For a worker that is done. It ends the run only if that is settled, or has had no other worker.
    fn leave(&self);
}

/// What one worker of an engine is given.
pub struct Context<'a> {
    pub subject: Subject<'a>,
    pub lease: &'a Rc<CpuLease>,
    pub engines: Engines,
    /// It is not the first worker of its engine.
    pub is_helper: bool,
    /// Inputs that have been solved for, on their way to the fuzzer.
    pub seeds: &'a Mutex<Vec<Script>>,
    pub portfolio: &'a dyn Launcher,
}
