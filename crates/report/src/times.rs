//! Where a run's time went, as a table.

use cinch_util::count;

use crate::model::Report;

impl Report {
    /// Each part's name, seconds and details.
    pub(crate) fn times(&self) -> Vec<(&'static str, f64, String)> {
        let stats = &self.stats;
        let slice = match stats.whole_size {
            0 => String::new(),
            whole => format!("{} of {} kept", stats.slice_size, count(whole, "instruction")),
        };
        let paths =
            format!("{} finished, {} pending", count(stats.paths_finished, "path"), stats.paths_pending);
        let fuzzed = format!(
            "{}, {}, {}",
            count(stats.fuzzer_runs, "run"),
            count(stats.fuzzer_edges, "edge"),
            count(stats.fuzzer_lines, "line")
        );
        let rounds = format!(
            "{}, loops unwound up to {}, {} in the last",
            count(stats.bmc_passes, "round"),
            count(stats.bmc_bound, "iteration"),
            count(stats.bmc_merges, "merge")
        );
        let schedules =
            format!("{}, {}", count(stats.states, "state"), count(stats.schedules, "random schedule"));
        let calls = format!("{}, {}", count(stats.sat_calls, "call"), count(stats.refinements, "refinement"));
        let decided = stats.decided_by.map(|name| format!("decided by {name}")).unwrap_or_default();
        let rows = [
            ("clang", stats.clang_seconds, String::new()),
            ("reading and linking", stats.translation_seconds - stats.clang_seconds, String::new()),
            ("slicing", stats.slicing_seconds, slice),
            ("symbolic execution", stats.symex_seconds, paths),
            ("fuzzing", stats.fuzz_seconds, fuzzed),
            ("model checking", stats.bmc_seconds, rounds),
            ("abstract interpretation", stats.absint_seconds, String::new()),
            ("induction", stats.induction_seconds, String::new()),
            ("shape analysis", stats.shapes_seconds, String::new()),
            ("thread schedules", stats.schedules_seconds, schedules),
            ("SAT, within the above", stats.sat_seconds, calls),
            ("whole run", stats.seconds, decided),
        ];
        rows.into_iter().filter(|row| row.1 > 0.0).collect()
    }

    pub fn times_text(&self) -> String {
        let line = |(part, seconds, detail): (&str, f64, String)| {
            let share = 100.0 * seconds / self.stats.seconds;
            format!("{part:22}{seconds:9.3} s {share:4.0}%  {detail}").trim_end().to_owned() + "\n"
        };
        self.times().into_iter().map(line).collect()
    }
}
