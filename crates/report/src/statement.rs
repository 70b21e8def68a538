//! The line that sums a report up.

use cinch_util::count;
use cinch_verdict::Method;

use crate::model::{Report, Verdict};

impl Report {
    /// What the verdict says, in a line.
    pub(crate) fn statement(&self) -> String {
        let (stats, paths) = (&self.stats, count(self.stats.paths_finished, "path"));
        match self.verdict {
            Verdict::Safe => {
                let is_by = |method: Method| stats.decided_by == Some(method.name());
                let how = if stats.has_threads {
                    ", under any schedule"
                } else if is_by(Method::BMC) {
                    ", by model checking, with every loop fully unwound"
                } else if is_by(Method::ABSINT) {
                    ", by abstract interpretation; the proof was checked"
                } else if is_by(Method::INDUCTION) {
                    ", by induction; the proof was checked"
                } else if is_by(Method::SHAPES) {
                    ", for lists and trees of any size; the proof was checked"
                } else {
                    &format!("; {paths} explored to the end")
                };
                format!("no execution has a violation{how}")
            }
            Verdict::Unsafe => {
                format!("{}, confirmed by a concrete run", count(self.violations.len(), "violation"))
            }
            Verdict::Unknown if !self.suppressed.is_empty() => {
                format!("no new violation; {} suppressed", count(self.suppressed.len(), "known violation"))
            }
            Verdict::Unknown if stats.has_threads => {
                "no violation found in the thread schedules that were tried".to_owned()
            }
            Verdict::Unknown if stats.bmc_passes > 0 && stats.paths_finished + stats.paths_pending == 0 => {
                format!(
                    "no violation found in {} of bounded model checking",
                    count(stats.bmc_passes, "round")
                )
            }
            Verdict::Unknown
                if stats.paths_finished + stats.paths_pending + stats.fuzzer_runs == 0
                    && stats.absint_seconds + stats.induction_seconds + stats.shapes_seconds > 0.0 =>
            {
                "no proof was found, and this engine does not look for violations".to_owned()
            }
            Verdict::Unknown => {
                let mut text = format!("no violation found on {paths}");
                if stats.fuzzer_runs > 0 {
                    text += &format!(" or in {}", count(stats.fuzzer_runs, "fuzzer run"));
                }
                if stats.paths_pending > 0 {
                    text += &format!("; {} not finished", count(stats.paths_pending, "more path"));
                }
                text
            }
            Verdict::Error => "the program could not be checked".to_owned(),
        }
    }
}
