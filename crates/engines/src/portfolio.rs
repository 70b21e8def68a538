//! Shares the cores among the engines. On one core they take turns by counted work, so a run repeats exactly.

use std::sync::{Mutex, PoisonError};
use std::thread;

use cinch_ir::Module;
use cinch_machine::Script;
use cinch_verdict::StopReason;

use crate::fuzz::Hunt;
use crate::subject::Subject;
use crate::symex::Search;
use crate::{Board, STACK_BYTES, Task};

/// The work of one turn, about ten milliseconds.
const TURN: u64 = 1_000_000;
/// Symbolic execution answers most programs within this much work, with the simplest inputs.
const HEAD_START: u64 = 5 * TURN;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Engines {
    Symex,
    Fuzz,
    /// Both, on at most this many cores.
    Hybrid {
        jobs: usize,
    },
}

/// Inputs that symbolic execution has solved for, on their way to the fuzzer.
#[derive(Default)]
struct Seeds(Mutex<Vec<Script>>);

impl Seeds {
    fn add(&self, scripts: Vec<Script>) {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).extend(scripts);
    }

    fn take(&self) -> Vec<Script> {
        std::mem::take(&mut self.0.lock().unwrap_or_else(PoisonError::into_inner))
    }
}

/// Searches the slice, or else the whole program, until the verdict is settled, nothing is left to do, or
/// the board says to end. `on_finish` is called before the memory is freed, which can take a while.
pub fn search(
    task: &Task,
    slice: Option<&Module>,
    board: &Board,
    engines: Engines,
    on_finish: impl FnOnce(),
) {
    let subject = Subject { task, board, slice };
    if slice.is_none() && cinch_machine::may_start_threads(&task.module) {
        return crate::schedules::search(subject, engines, on_finish);
    }
    if engines == Engines::Fuzz {
        board.stop(StopReason::OnlyFuzzed.into());
        let mut hunt = Hunt::alone(subject);
        while hunt.advance(TURN, Vec::new()) {}
        return on_finish();
    }
    let (mut search, seeds) = (Search::new(subject), Seeds::default());
    // A program that has not forked has one path so far, which a fuzzer would only follow again.
    let wants_help =
        |search: &Search| engines != Engines::Symex && search.work() >= HEAD_START && search.has_forked();
    let mut goes_on = true;
    while goes_on && !wants_help(&search) {
        goes_on = search.advance(TURN);
    }
    thread::scope(|scope| {
        let hunt_beside = || {
            let mut hunt = Hunt::guided(subject);
            while hunt.advance(TURN, seeds.take()) {}
        };
        let has_own_core = goes_on
            && matches!(engines, Engines::Hybrid { jobs: 2.. })
            && thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, hunt_beside).is_ok();
        // Even a panic must end the other thread.
        let _ending = SettlesOnDrop(board);
        let mut hunt = (goes_on && !has_own_core).then(|| Hunt::guided(subject));
        while goes_on {
            seeds.add(search.take_seeds());
            if let Some(running) = &mut hunt {
                let turn = if running.is_stale() { TURN / 6 } else { TURN };
                if !running.advance(turn, seeds.take()) {
                    hunt = None;
                }
            }
            goes_on = search.advance(TURN);
        }
        search.finish();
        on_finish();
    });
}

struct SettlesOnDrop<'a>(&'a Board);

impl Drop for SettlesOnDrop<'_> {
    fn drop(&mut self) {
        self.0.settle();
    }
}
