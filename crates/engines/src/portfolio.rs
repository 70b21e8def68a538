//! Starts the engines of the registry, each on a thread. The first sound answer ends them all, and a panic ends only its own.

use std::rc::Rc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::thread::{self, Scope};

use cinch_ir::Module;
use cinch_values::Script;
use cinch_verdict::Method;

use crate::cores::{Cores, CpuLease, Reservation};
use crate::engine::{Context, Engine, Engines, Launcher, Stage};
use crate::subject::{Mode, Subject};
use crate::{Results, Task, contain, deep_thread, lock, registry};

struct Portfolio<'a> {
    subject: Subject<'a>,
    engines: Engines,
    /// The engines beside the first, in the order in which they start, and whether each has.
    others: Vec<(&'a dyn Engine, AtomicBool)>,
    /// Those that have ended or were not worth running, and the one whose end ends the run.
    ended: Mutex<(Vec<Method>, Option<Method>)>,
    jobs: usize,
    cores: Arc<Cores>,
    seeds: Mutex<Vec<Script>>,
    on_finish: &'a (dyn Fn() + Sync),
}

/// One thread of the portfolio.
struct Worker<'s, 'e> {
    portfolio: &'s Portfolio<'s>,
    scope: &'s Scope<'s, 'e>,
    engine: &'s dyn Engine,
    lease: Rc<CpuLease>,
}

/// Searches the slice, or else the whole program, on at most `jobs` cores, until the verdict is settled, nothing is
/// left to do, or the run is cancelled. `on_finish` is called before the memory is freed, which can take a while,
/// and perhaps more than once. It fails if panics have left no engine to go on.
pub fn search(
    task: &Task,
    slice: Option<&Module>,
    results: &Results,
    (engines, jobs): (Engines, usize),
    on_finish: &(dyn Fn() + Sync),
) -> Result<(), String> {
    let has_threads = slice.is_none() && cinch_semantics::may_start_threads(&task.module);
    let all = registry::engines();
    let mut fitting: Vec<&dyn Engine> =
        all.iter().map(Box::as_ref).filter(|engine| engine.is_for_threads() == has_threads).collect();
    fitting.sort_by_key(|engine| (engines != Engines::Only(engine.method()), engine.stage()));
    if !has_threads && cinch_semantics::has_quantifiers(&task.module) {
        fitting.retain(|engine| engine.takes_quantifiers());
        fitting.sort_by_key(|engine| {
            (engines != Engines::Only(engine.method()), engine.method() != Method::BMC)
        });
    }
    let first = fitting.remove(0);
    fitting.retain(|_| engines == Engines::All);
    let mode = if engines == Engines::All { Mode::Portfolio } else { Mode::Alone };
    let portfolio = Portfolio {
        subject: Subject { slice, mode, ..Subject::new(task, results, first.method()) },
        engines,
        others: fitting.into_iter().map(|engine| (engine, AtomicBool::new(false))).collect(),
        ended: Mutex::default(),
        jobs: jobs.min(task.tuning.most_workers),
        cores: Cores::new(jobs, task, results.control().clone()),
        seeds: Mutex::default(),
        on_finish,
    };
    let reservation = portfolio.cores.reserve(first.method());
    thread::scope(|scope| portfolio.run(scope, first, reservation));
    results.engine_failure().filter(|_| !results.is_cancelled()).map_or(Ok(()), Err)
}

impl<'s> Portfolio<'s> {
    fn run(&'s self, scope: &'s Scope<'s, '_>, engine: &'s dyn Engine, reservation: Reservation) {
        let subject = Subject { method: engine.method(), worker: reservation.number(), ..self.subject };
        let is_helper = reservation.is_helper();
        let worker = Worker { portfolio: self, scope, engine, lease: Rc::new(reservation.acquire()) };
        if subject.worker > 0 && subject.results.is_cancelled() {
            return;
        }
        // Only a first engine says when the others begin.
        if subject.worker == 0 && engine.stage() != Stage::First {
            worker.begin(Stage::AfterFork);
        }
        let (lease, seeds) = (&worker.lease, &self.seeds);
        let context = Context { subject, lease, engines: self.engines, is_helper, seeds, portfolio: &worker };
        match contain(|| engine.run(&context)) {
            Ok(()) => worker.leave(),
            Err(message) => {
                subject.results.note_failure(Some(subject.method), message);
                engine.abandon();
                if subject.worker == 0 {
                    worker.begin(Stage::AfterFork);
                }
            }
        }
        worker.note_end(subject.method);
    }
}

impl<'s> Worker<'s, '_> {
    /// If there can be no other thread, the run does without it.
    fn start(&self, engine: &'s dyn Engine) {
        let (portfolio, scope) = (self.portfolio, self.scope);
        let reservation = portfolio.cores.reserve(engine.method());
        let _ = deep_thread().spawn_scoped(scope, move || portfolio.run(scope, engine, reservation));
    }

    fn start_where(&self, is_due: impl Fn(&dyn Engine) -> bool) {
        let Portfolio { others, subject, .. } = self.portfolio;
        let due = others
            .iter()
            .filter(|(engine, has_begun)| is_due(*engine) && !has_begun.swap(true, Ordering::Relaxed));
        due.for_each(|&(engine, _)| {
            if engine.may_help(*subject) { self.start(engine) } else { self.note_end(engine.method()) }
        });
    }

    fn note_end(&self, method: Method) {
        let (ended, awaited) = &mut *lock(&self.portfolio.ended);
        ended.push(method);
        if *awaited == Some(method) {
            self.end_run();
        }
    }
}

impl Launcher for Worker<'_, '_> {
    fn begin(&self, stage: Stage) {
        self.start_where(|engine| engine.stage() <= stage);
    }

    fn begin_early(&self, method: Method) {
        self.start_where(|engine| engine.method() == method);
    }

    fn start_helpers(&self) -> usize {
        (1..self.portfolio.jobs).for_each(|_| self.start(self.engine));
        self.portfolio.jobs - 1
    }

    fn end_run(&self) {
        self.lease.read_clock();
        self.portfolio.subject.results.control().settle();
        (self.portfolio.on_finish)();
    }

    fn end_run_after(&self, method: Method) {
        self.begin_early(method);
        let (ended, awaited) = &mut *lock(&self.portfolio.ended);
        *awaited = Some(method);
        if ended.contains(&method) {
            self.end_run();
        }
    }

    fn leave(&self) {
        let Portfolio { subject, cores, .. } = self.portfolio;
        if subject.results.control().is_settled() || cores.worker_count() == 1 {
            self.end_run()
        } else {
            self.lease.read_clock()
        }
    }
}
