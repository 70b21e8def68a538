//! The search of a program with threads. `docs/threads.md` explains the method.
//!
//! Random schedules find bugs, and teach the machine what the threads share. The exhaustive search relies on
//! that, and starts again whenever there turns out to be more.

mod dives;
mod exhaustive;
mod persistent;
mod stuck;
mod turns;

use cinch_machine::{Machine, Reduction, Symbolic};
use cinch_verdict::StopReason;

use crate::ledger::Ledger;
use crate::portfolio::Engines;
use crate::subject::Subject;
use crate::symex::solver_for;
use dives::Dives;
use exhaustive::Exhaustive;
use turns::Path;

/// The work of one method before the other has its turn, about a millisecond.
const SHARE: u64 = 100_000;
/// Random schedules get half of the work for so long, and for as long again after they last found something
/// new. Otherwise the search gets so many times as much, unless it has given up: then they do.
const PATIENCE: u64 = 100_000_000;
const UNEVEN_SHARES: u64 = 3;

/// What both methods work with.
struct Workbench<'a> {
    subject: Subject<'a>,
    machine: Machine<'a, Symbolic>,
    ledger: Ledger<'a>,
}

/// Runs until the verdict is settled or the board says to end. `on_finish` is called before the memory is freed.
pub fn search(subject: Subject, engines: Engines, on_finish: impl FnOnce()) {
    let Subject { task, board, .. } = subject;
    let mut machine = subject.machine(Symbolic::new(solver_for(subject)));
    machine.search_schedules(if task.reduces { Reduction::On } else { Reduction::Off });
    if let Some(sink) = &task.step_sink {
        machine.show_states(sink.clone());
    }
    let mut bench = Workbench { subject, machine, ledger: Ledger::new(subject) };
    if engines == Engines::Fuzz {
        bench.ledger.stop(StopReason::OnlyFuzzed, cinch_verdict::Location::NOWHERE);
    }
    let root = Path::of(&bench.machine);
    let mut exhaustive = Exhaustive::new(&bench, root.clone());
    let mut dives = (engines != Engines::Symex).then(|| Dives::new(task.seed, root));
    let (mut diving, mut searching, mut can_search) = (0, 0, engines != Engines::Fuzz);
    while !board.is_cancelled() {
        let started = bench.machine.work();
        match &mut dives {
            Some(dives) if !can_search || diving < searching => {
                dives.advance(&mut bench, SHARE);
                let is_stale =
                    !exhaustive.has_given_up() && started > PATIENCE.max(2 * dives.last_discovery());
                diving += (bench.machine.work() - started) * if is_stale { UNEVEN_SHARES } else { 1 };
            }
            _ if !can_search => break,
            _ => {
                can_search = exhaustive.advance(&mut bench, SHARE);
                if !can_search && !exhaustive.has_given_up() {
                    break;
                }
                let weight = if exhaustive.has_given_up() { UNEVEN_SHARES } else { 1 };
                searching += (bench.machine.work() - started) * weight;
            }
        }
        publish(&bench, &exhaustive, dives.as_ref());
    }
    if bench.machine.observations.may_have_missed_reuse {
        let what = "comparing addresses under `--memory-model reuse` once threads have started";
        bench.ledger.stop(StopReason::Unsupported(what.into()), cinch_verdict::Location::NOWHERE);
    }
    publish(&bench, &exhaustive, dives.as_ref());
    if let Some(proof) = bench.ledger.proof(exhaustive.waiting(&bench), &bench.machine.observations) {
        board.prove(proof);
    }
    on_finish();
}

fn publish(bench: &Workbench, exhaustive: &Exhaustive, dives: Option<&Dives>) {
    bench.ledger.publish(&bench.machine, |statistics| {
        statistics.has_threads = true;
        statistics.paths_pending = exhaustive.waiting(bench) as u64;
        (statistics.states, statistics.schedules) = (exhaustive.states(), dives.map_or(0, Dives::count));
    });
}
