//! One report for several entries or programs.

use std::time::Duration;

use itertools::Itertools;

use crate::model::{Checks, EntryReport, Report, Stats, Verdict};

impl Report {
    /// It has the gravest of their verdicts.
    pub fn of_entries(reports: Vec<(String, Self)>, elapsed: Duration) -> Self {
        let has = |verdict: &Verdict| reports.iter().any(|(_, report)| report.verdict == *verdict);
        let gravest = [Verdict::Unsafe, Verdict::Error, Verdict::Unknown].into_iter().find(has);
        let mut sum = Self::empty(gravest.unwrap_or(Verdict::Safe));
        sum.stats.seconds = cinch_util::seconds(elapsed);
        for (name, report) in reports {
            sum.violations.extend(report.violations.iter().cloned());
            sum.suppressed.extend(report.suppressed.iter().cloned());
            for (all, own) in [
                (&mut sum.reasons, &report.reasons),
                (&mut sum.assumptions, &report.assumptions),
                (&mut sum.warnings, &report.warnings),
                (&mut sum.notes, &report.notes),
            ] {
                all.extend(own.iter().filter(|remark| !all.contains(remark)).cloned().collect_vec());
            }
            if sum.checked.is_empty() {
                sum.checked.clone_from(&report.checked);
            }
            sum.stats.add(&report.stats);
            sum.entries.push(EntryReport { name, report });
        }
        // An entry with no table may reach any check.
        let tables: Option<Vec<&Checks>> =
            sum.entries.iter().map(|entry| entry.report.checks.as_ref()).collect();
        sum.checks = tables.map(|tables| {
            Checks::of(
                tables
                    .into_iter()
                    .flat_map(Checks::iter)
                    .map(|(check, is_proved)| (check.clone(), is_proved)),
            )
        });
        sum
    }

    /// Each program has one entry or more. The first recipe becomes the report's, and later violations carry their own.
    pub fn of_harnesses(reports: Vec<(String, Self)>, elapsed: Duration) -> Self {
        let (mut parts, mut first) = (Vec::new(), None);
        for (name, mut report) in reports {
            let (program, entries) = (report.program.take(), std::mem::take(&mut report.entries));
            let before = parts.len();
            parts.extend(entries.into_iter().map(|entry| (format!("{name}/{}", entry.name), entry.report)));
            parts.extend((parts.len() == before).then_some((name, report)));
            for violation in parts[before..].iter_mut().flat_map(|part| &mut part.1.violations) {
                if first.is_some() && violation.program.is_none() {
                    violation.program.clone_from(&program);
                }
            }
            first = first.or(program);
        }
        Self { program: first, ..Self::of_entries(parts, elapsed) }
    }

    /// The report of each entry, by name.
    pub(crate) fn parts(&self) -> Vec<(&str, &Self)> {
        if self.entries.is_empty() {
            return vec![(if self.entry.is_empty() { "program" } else { &self.entry }, self)];
        }
        self.entries.iter().map(|entry| (entry.name.as_str(), &entry.report)).collect()
    }
}

impl Stats {
    /// The entries share one translation, so its times are not summed.
    fn add(&mut self, other: &Self) {
        self.translation_seconds = other.translation_seconds;
        self.search_seconds += other.search_seconds;
        self.sat_seconds += other.sat_seconds;
        self.paths_finished += other.paths_finished;
        self.paths_pending += other.paths_pending;
        self.instructions += other.instructions;
        self.solver_queries += other.solver_queries;
        self.sat_calls += other.sat_calls;
        self.fuzzer_runs += other.fuzzer_runs;
        self.fuzzer_edges += other.fuzzer_edges;
        self.fuzzer_lines += other.fuzzer_lines;
        self.slicing_seconds += other.slicing_seconds;
        self.whole_size += other.whole_size;
        self.slice_size += other.slice_size;
        self.discharged_checks += other.discharged_checks;
        self.states += other.states;
        self.schedules += other.schedules;
        self.clang_seconds = other.clang_seconds;
        self.symex_seconds += other.symex_seconds;
        self.fuzz_seconds += other.fuzz_seconds;
        self.bmc_seconds += other.bmc_seconds;
        self.schedules_seconds += other.schedules_seconds;
        self.induction_seconds += other.induction_seconds;
        self.absint_seconds += other.absint_seconds;
        self.shapes_seconds += other.shapes_seconds;
        self.bmc_passes += other.bmc_passes;
        self.bmc_merges += other.bmc_merges;
        self.bmc_bound = self.bmc_bound.max(other.bmc_bound);
        self.refinements += other.refinements;
        self.work += other.work;
    }
}
