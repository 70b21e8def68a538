//! Runs a check on a worker thread, and holds it to its limits from outside, so that a report comes on time
//! whatever the worker is doing.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::time::{Duration, Instant};

use cinch_engines::{Board, Task};
use cinch_ir::Kind;
use cinch_report::{Limits, Report};
use cinch_verdict::StopReason;

use crate::arguments::{CheckArguments, Engine};
use crate::error::Error;
use crate::plan::Plan;
use crate::progress::Progress;
use crate::{load, memory};

const WORKER_STACK_BYTES: usize = 256 << 20;
const WATCH_INTERVAL: Duration = Duration::from_millis(10);
/// How long a worker that was told to end is waited for.
const GRACE: Duration = Duration::from_millis(200);

enum News {
    Loaded(Arc<Task>),
    Failed(Error),
    Finished,
}

/// What became of the worker.
#[derive(Default)]
struct Outcome {
    task: Option<Arc<Task>>,
    translation_time: Duration,
    failure: Option<Error>,
}

pub fn check(arguments: &CheckArguments) -> Result<Report, Error> {
    let started = Instant::now();
    let (plan, warning) = Plan::new(&arguments.program)?;
    let checked = plan.semantics.checked;
    let memory_mb = arguments.memory.map_or_else(memory::default_limit_mb, u64::from);
    let limits = Limits { timeout: arguments.timeout, memory_mb };
    let board = Arc::new(Board::default());
    if checked.contains(Kind::AllocSize) {
        board.stop(StopReason::KindNotImplemented(Kind::AllocSize).into());
    }
    let signalled = Arc::new(AtomicBool::new(false));
    for signal in [libc::SIGINT, libc::SIGTERM] {
        signal_hook::flag::register(signal, signalled.clone())
            .map_err(|error| Error::Internal(error.to_string()))?;
    }

    let (sender, receiver) = mpsc::channel();
    start_worker(plan, arguments, board.clone(), sender)?;
    let outcome = watch(&receiver, &board, &signalled, limits, started);

    let mut findings = board.findings(checked, outcome.task.as_deref());
    if let Some(error) = outcome.failure.filter(|_| findings.violations.is_empty()) {
        return Err(error);
    }
    findings.statistics.translation_time = outcome.translation_time;
    let mut report =
        Report::new(&findings, outcome.task.as_ref().map(|task| &task.module), limits, started.elapsed());
    warning.into_iter().for_each(|warning| report.warn(warning));
    Ok(report)
}

fn start_worker(
    plan: Plan,
    arguments: &CheckArguments,
    board: Arc<Board>,
    news: Sender<News>,
) -> Result<(), Error> {
    let CheckArguments { keep_going, seed, engine, .. } = *arguments;
    let jobs = arguments.jobs.map_or_else(load::every_core, usize::from);
    let dump_queries = arguments.dump_queries.clone();
    if let Some(path) = &dump_queries {
        std::fs::create_dir_all(path).map_err(|source| Error::Unwritable { path: path.clone(), source })?;
    }
    let panics = news.clone();
    std::panic::set_hook(Box::new(move |panic| {
        drop(panics.send(News::Failed(Error::Internal(panic.to_string()))))
    }));
    let tell = move |message| drop(news.send(message));
    let work = move || match load::load(&plan, jobs, board.interrupt()) {
        Err(error) => tell(News::Failed(error)),
        Ok((module, start)) => {
            let task =
                Arc::new(Task { module, start, semantics: plan.semantics, keep_going, seed, dump_queries });
            tell(News::Loaded(task.clone()));
            match engine {
                Engine::Auto | Engine::Symex => {
                    cinch_engines::explore(&task, &board, || tell(News::Finished))
                }
            }
        }
    };
    let spawned = std::thread::Builder::new().stack_size(WORKER_STACK_BYTES).spawn(work);
    spawned.map(drop).map_err(|error| Error::Internal(format!("cannot start a thread: {error}")))
}

fn watch(
    news: &Receiver<News>,
    board: &Board,
    signalled: &AtomicBool,
    limits: Limits,
    started: Instant,
) -> Outcome {
    let mut outcome = Outcome::default();
    let mut progress = Progress::new();
    let mut cancelled_at = None;
    loop {
        let message = news.recv_timeout(WATCH_INTERVAL);
        // Ctrl-C also reaches clang, whose death is then no error.
        if signalled.load(Ordering::Relaxed) {
            board.cancel(StopReason::Interrupted);
        }
        match message {
            Ok(News::Loaded(task)) => {
                (outcome.task, outcome.translation_time) = (Some(task), started.elapsed())
            }
            Ok(News::Failed(Error::Front(_))) if board.is_cancelled() => break,
            Ok(News::Failed(error)) => {
                outcome.failure = Some(error);
                break;
            }
            Ok(News::Finished) | Err(RecvTimeoutError::Disconnected) => break,
            Err(RecvTimeoutError::Timeout) => {}
        }
        let elapsed = started.elapsed();
        let memory_mb = memory::own_mb() + if outcome.task.is_none() { memory::children_mb() } else { 0 };
        board.set_short_of_memory(memory_mb > limits.memory_mb / 2);
        if elapsed >= limits.timeout {
            board.cancel(StopReason::Timeout);
        } else if memory_mb > limits.memory_mb {
            board.cancel(StopReason::MemoryLimit);
        }
        if board.is_cancelled() && elapsed >= *cancelled_at.get_or_insert(elapsed) + GRACE {
            break;
        }
        progress.update(elapsed, outcome.task.as_ref().map(|_| board.statistics()), memory_mb);
    }
    // A panic from here on is the reporting thread's own, and must be seen.
    drop(std::panic::take_hook());
    outcome
}
