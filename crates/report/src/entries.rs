//! One report for several entries or programs.

use std::collections::BTreeMap;
use std::time::Duration;

use itertools::Itertools;

use crate::model::{
    Alarm, Checks, EntryReport, FileSummary, Lines, Location, Precondition, Remark, Report, Stats, Verdict,
    Violation,
};
use crate::standing::PARAMETER;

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
                let is_new = |remark: &&Remark| remark.code != PARAMETER && !all.contains(remark);
                all.extend(own.iter().filter(is_new).cloned().collect_vec());
            }
            if sum.checked.is_empty() {
                sum.checked.clone_from(&report.checked);
            }
            sum.stats.add(&report.stats);
            sum.add_lines(&report.coverage);
            sum.preconditions.extend_from_slice(&report.preconditions);
            sum.is_of_clients |= report.is_of_clients;
            report.violations.iter().for_each(|violation| sum.add_alarm(violation, &name));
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
        sum.count_by_file();
        sum
    }

    fn add_alarm(&mut self, violation: &Violation, entry: &str) {
        match self.alarms.iter_mut().find(|alarm| alarm.is_of(violation)) {
            Some(alarm) if alarm.entries.iter().any(|known| known == entry) => {}
            Some(alarm) => alarm.entries.push(entry.to_owned()),
            None => {
                let location = violation.faulting_line().clone();
                self.alarms.push(Alarm { kind: violation.kind, location, entries: vec![entry.to_owned()] });
            }
        }
    }

    pub(crate) fn add_lines(&mut self, lines: &Lines) {
        for (file, own) in lines {
            let known = self.coverage.entry(file.clone()).or_default();
            own.iter().for_each(|(&line, &was_run)| *known.entry(line).or_default() |= was_run);
        }
    }

    pub(crate) fn count_by_file(&mut self) {
        let mut files: BTreeMap<&str, FileSummary> = BTreeMap::new();
        for (check, is_proved) in
            self.checks.iter().flat_map(Checks::iter).filter(|check| check.0.location.line > 0)
        {
            let own = files.entry(&check.location.file).or_default();
            (own.checks, own.proved) = (own.checks + 1, own.proved + usize::from(is_proved));
        }
        for (file, lines) in &self.coverage {
            let own = files.entry(file).or_default();
            (own.lines, own.covered) = (lines.len(), lines.values().filter(|&&was_run| was_run).count());
        }
        self.files =
            files.into_iter().map(|(file, own)| FileSummary { file: file.to_owned(), ..own }).collect();
    }

    /// Each with the name of its harness, if the project has any.
    pub fn preconditions_by_harness(&self) -> impl Iterator<Item = (Option<&str>, &Precondition)> {
        self.parts().into_iter().flat_map(|(name, report)| {
            let harness = name.rsplit_once('/').map_or(name, |parts| parts.0);
            report
                .preconditions
                .iter()
                .map(move |own| (Some(harness).filter(|&harness| harness != own.function), own))
        })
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

impl Violation {
    /// A client that loses a block is not where that is the library's fault.
    fn faulting_line(&self) -> &Location {
        let elsewhere = self.related.iter().map(|related| &related.location).chain(&self.stack);
        [&self.location]
            .into_iter()
            .chain(elsewhere)
            .find(|own| !own.file.starts_with('<'))
            .unwrap_or(&self.location)
    }
}

impl Alarm {
    pub(crate) fn is_of(&self, violation: &Violation) -> bool {
        let location = violation.faulting_line();
        (self.kind, &self.location.file, self.location.line)
            == (violation.kind, &location.file, location.line)
    }
}

impl Stats {
    /// The entries share one translation, so its times are not summed.
    pub(crate) fn add(&mut self, other: &Self) {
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
