//! Runs work on other threads and holds it to the limits from outside, so that a report comes on time
//! whatever the work is doing.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, LazyLock, Mutex};
use std::thread;
use std::time::{Duration, Instant};

use cinch_engines::{Results, Supply};
use cinch_report::Limits;
use cinch_verdict::{Statistics, StopReason};

use crate::allocator::locked;
use crate::error::Error;
use crate::progress::Progress;
use crate::{allocator, memory};

const WATCH_INTERVAL: Duration = Duration::from_millis(10);
/// How long a worker that was told to end is waited for: a twentieth of the timeout, within these bounds.
const LEAST_GRACE: Duration = Duration::from_millis(20);
const GRACE: Duration = Duration::from_millis(200);

/// What a worker hands its result to.
pub type Deliver<'a, T> = &'a (dyn Fn(Result<T, Error>) + Sync);

/// Where a worker leaves its result. It may do so before it has freed its memory.
type Mailbox<T> = Arc<Mutex<Option<Result<T, Error>>>>;

pub struct Worker<T> {
    pub results: Arc<Results>,
    /// Counted from the start of the run.
    deadline: Duration,
    cancelled_at: Option<Duration>,
    /// How often the system had refused memory before it started.
    earlier_refusals: u64,
    mailbox: Mailbox<T>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Stage {
    Compiling,
    Searching,
}

pub struct Supervisor {
    pub limits: Limits,
    /// Above this the engines save memory.
    comfortable_mb: u64,
    started: Instant,
    progress: Progress,
}

static SIGNALLED: LazyLock<Arc<AtomicBool>> = LazyLock::new(Arc::default);

/// Makes a signal end the searches. A library must not do this.
pub fn catch_signals() -> Result<(), Error> {
    for signal in [signal_hook::consts::SIGINT, signal_hook::consts::SIGTERM] {
        signal_hook::flag::register(signal, SIGNALLED.clone())
            .map_err(|error| Error::Internal(error.to_string()))?;
    }
    Ok(())
}

pub fn is_signalled() -> bool {
    SIGNALLED.load(Ordering::Relaxed)
}

impl Supervisor {
    /// Unless the user gives `memory_mb`, the engines save memory beyond what a search of that length can use.
    pub fn new(timeout: Duration, memory_mb: Option<u64>) -> Self {
        let modest_mb = if memory_mb.is_some() { u64::MAX } else { memory::modest_mb(timeout) };
        let memory_mb = memory_mb.unwrap_or_else(memory::default_limit_mb).min(memory::ceiling_mb());
        let (limits, comfortable_mb) = (Limits { timeout, memory_mb }, modest_mb.min(memory_mb / 2));
        Self { limits, comfortable_mb, started: Instant::now(), progress: Progress::new() }
    }

    /// For a run that writes to standard error itself.
    pub fn hide_progress(&mut self) {
        self.progress.hide();
    }

    pub fn started(&self) -> Instant {
        self.started
    }

    pub fn elapsed(&self) -> Duration {
        self.started.elapsed()
    }

    /// The work is given its [`Results`], and a function to hand its result to.
    pub fn start<T: Send + 'static>(
        &self,
        deadline: Duration,
        work: impl FnOnce(&Results, Deliver<T>) + Send + 'static,
    ) -> Worker<T> {
        let (results, cancelled_at, mailbox) = Default::default();
        let worker =
            Worker { results, deadline, cancelled_at, earlier_refusals: allocator::refusals(), mailbox };
        let (results, mailbox) = (worker.results.clone(), worker.mailbox.clone());
        let supervisor = thread::current();
        let deliver = move |result| {
            *locked(&mailbox) = Some(result);
            supervisor.unpark();
        };
        let spawned = cinch_engines::deep_thread().spawn(move || {
            if let Err(message) = cinch_engines::contain(|| work(&results, &deliver)) {
                deliver(Err(Error::Internal(message)));
            }
        });
        if spawned.is_err() {
            worker.results.cancel(StopReason::MemoryLimit);
        }
        worker
    }

    /// Waits for one of the workers, and yields its position. There is no result if it had to be left behind.
    pub fn wait<T>(&mut self, workers: &mut [Worker<T>], stage: Stage) -> (usize, Option<Result<T, Error>>) {
        loop {
            allocator::note_supervision();
            let elapsed = self.elapsed();
            let memory_mb =
                memory::own_mb() + if stage == Stage::Compiling { memory::children_mb() } else { 0 };
            let mut total = Statistics::default();
            for (position, worker) in workers.iter_mut().enumerate() {
                let result = locked(&worker.mailbox).take();
                // Ctrl-C also reaches clang, so it is looked for even if the worker has just failed.
                if is_signalled() {
                    worker.results.cancel(StopReason::Interrupted);
                }
                if matches!(&result, Some(Err(error)) if error.is_lack_of_memory()) {
                    worker.results.cancel(StopReason::MemoryLimit);
                    return (position, None);
                }
                if result.is_some() {
                    return (position, result);
                }
                worker.results.set_memory_supply(self.supply_at(memory_mb));
                if elapsed >= worker.deadline {
                    worker.results.cancel(StopReason::Timeout);
                } else if memory_mb > self.limits.memory_mb || allocator::refusals() > worker.earlier_refusals
                {
                    worker.results.cancel(StopReason::MemoryLimit);
                }
                let is_far_too_large = memory_mb > self.limits.memory_mb + self.limits.memory_mb / 20;
                let grace = (self.limits.timeout / 20).clamp(LEAST_GRACE, GRACE);
                if worker.results.is_report_due()
                    && (is_far_too_large || elapsed >= *worker.cancelled_at.get_or_insert(elapsed) + grace)
                {
                    return (position, None);
                }
                let statistics = worker.results.statistics();
                total.paths_finished += statistics.paths_finished;
                total.paths_pending += statistics.paths_pending;
                total.fuzzer_runs += statistics.fuzzer_runs;
                total.fuzzer_lines += statistics.fuzzer_lines;
            }
            self.progress.update(elapsed, (stage == Stage::Searching).then_some(total), memory_mb);
            // Near the limit, a few milliseconds are enough to pass it.
            let is_near = memory_mb > self.limits.memory_mb / 2;
            thread::park_timeout(if is_near { WATCH_INTERVAL / 10 } else { WATCH_INTERVAL });
        }
    }

    fn supply_at(&self, memory_mb: u64) -> Supply {
        match memory_mb.checked_sub(self.comfortable_mb) {
            None => Supply::Ample,
            Some(excess_mb) if excess_mb <= self.comfortable_mb / 4 => Supply::Short,
            Some(_) => Supply::Scarce,
        }
    }

    /// Lets a search that ran out of memory give it back, so that the next one is not blamed for it.
    pub fn wait_for_memory(&self) {
        let latest = self.limits.timeout.min(self.elapsed() + 10 * GRACE);
        while memory::own_mb() > self.limits.memory_mb / 2 && self.elapsed() < latest {
            thread::sleep(WATCH_INTERVAL);
        }
    }
}
