//! Checks the harnesses of a project file, several at a time.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, Instant};

use cinch_report::Report;

use crate::check::{self, Setting};
use crate::project_file::Harness;
use crate::threads::on_threads;

/// Each harness has its own timeout, and gets at most an equal share of what is left of the `limit` for them all.
pub fn check_all(harnesses: &[Harness], jobs: usize, limit: Option<Duration>) -> Report {
    let (started, next, count) = (Instant::now(), AtomicUsize::new(0), harnesses.len());
    let check_next = || {
        let position = next.fetch_add(1, Ordering::Relaxed);
        let Harness { name, arguments } = harnesses.get(position)?;
        let share = limit.map(|limit| {
            limit.saturating_sub(Duration::from_millis(started.elapsed().as_millis() as u64))
                / (count - position).div_ceil(jobs) as u32
        });
        let setting = Setting { jobs: Some((jobs / count).max(1)), timeout: share, ..Setting::QUIET };
        let report = check::check(arguments, setting).unwrap_or_else(|error| error.report());
        Some((position, (name.clone(), report)))
    };
    let reports = on_threads(jobs.min(count), || std::iter::from_fn(check_next).collect::<Vec<_>>());
    let mut reports: Vec<(usize, (String, Report))> = reports.into_iter().flatten().collect();
    reports.sort_by_key(|report| report.0);
    Report::of_harnesses(reports.into_iter().map(|report| report.1).collect(), started.elapsed())
}
