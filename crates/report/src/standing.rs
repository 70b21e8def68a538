//! What the searches of a library have shown of one of its functions.

use std::time::Duration;

use cinch_verdict::Assumption;
use itertools::Itertools;
use serde::{Deserialize, Serialize};

use crate::model::{Check, Checks, Lines, Location, Precondition, Remark, Report, Stats, Verdict};

/// The code of what a client promises of a parameter.
pub(crate) const PARAMETER: &str = "parameter";

#[derive(Default, Serialize, Deserialize)]
#[serde(bound(deserialize = "'de: 'static"))]
pub struct Standing {
    pub is_proved: bool,
    /// Why it is not proved, besides what the latest search says.
    pub doubts: Vec<Remark>,
    /// Any of these rules out `safe`, even with a proof.
    pub needs: Vec<Remark>,
    pub preconditions: Vec<Precondition>,
    #[serde(skip)]
    pub is_reused: bool,
    lines: Lines,
    /// The proof, or else the latest search, as far as it is about the function.
    search: Option<Report>,
    /// Each with whether it is proved. Absent until some search covers every legal call.
    checks: Option<Vec<(Check, bool)>>,
    stats: Stats,
    /// Each is the report of a client that shows a fault.
    #[serde(skip)]
    pub alarms: Vec<Report>,
}

impl Remark {
    #[must_use]
    pub fn at(self, location: Location) -> Self {
        Self { location: Some(location).filter(|location| location.line > 0), ..self }
    }
}

impl Report {
    /// The kind and the place of each.
    pub fn open_checks(&self) -> Option<impl Iterator<Item = (&str, &Location)>> {
        Some(self.checks.as_ref()?.open.iter().map(|check| (check.kind, &check.location)))
    }

    /// The violations then stand for that program, which calls the library.
    pub fn set_client(&mut self, text: &str) {
        for violation in self.violations.iter_mut().chain(&mut self.suppressed) {
            violation.client = Some(text.to_owned());
        }
    }
}

impl Standing {
    pub fn has_table(&self) -> bool {
        self.checks.is_some()
    }

    pub fn is_unsafe(&self) -> bool {
        self.alarms.iter().any(|alarm| alarm.verdict == Verdict::Unsafe)
    }

    pub fn charge(&mut self, report: Option<&Report>, time: Duration) {
        report.into_iter().for_each(|report| self.stats.add(&report.stats));
        self.stats.seconds += cinch_util::seconds(time);
    }

    /// The report's runs must include those of every legal call. It says nothing of the kinds that it has not checked.
    pub fn note_checks(&mut self, report: &Report, is_own: impl Fn(&Location) -> bool) {
        let Some(checks) = &report.checks else { return };
        let mut own: Vec<(Check, bool)> = checks
            .iter()
            .filter(|check| is_own(&check.0.location))
            .map(|(check, is_proved)| (check.clone(), is_proved))
            .collect();
        own.sort();
        match &mut self.checks {
            None => self.checks = Some(own),
            Some(known) => {
                for (check, is_proved) in
                    known.iter_mut().filter(|known| report.checked.contains(&known.0.kind))
                {
                    *is_proved |= own.binary_search(&(check.clone(), false)).is_err();
                }
            }
        }
    }

    pub fn note_search(&mut self, report: &Report, is_own: impl Fn(&Location) -> bool) {
        let is_about_it =
            |remark: &&Remark| remark.location.as_ref().is_none_or(&is_own) && remark.code != "suppressed";
        let own = |remarks: &[Remark]| remarks.iter().filter(is_about_it).cloned().collect();
        let set_up = crate::wording::caveats::assumption(&Assumption::SetUpSucceeds);
        self.stats.decided_by = report.stats.decided_by;
        self.search = Some(Report {
            reasons: own(&report.reasons),
            warnings: own(&report.warnings),
            // The client's own set-up is nothing that the user has assumed.
            assumptions: report
                .assumptions
                .iter()
                .filter(|own| own.message != set_up.message)
                .cloned()
                .collect(),
            invariants: report.invariants.iter().filter(|own| is_own(&own.location)).cloned().collect(),
            ..Report::default()
        });
    }

    pub fn note_lines(&mut self, report: &Report) {
        for (file, lines) in &report.coverage {
            self.lines.entry(file.clone()).or_default().extend(lines.iter().filter(|line| *line.1));
        }
    }

    /// `lines` are those that the function can run, and a proof covers them all. `otherwise` is the reason if it has none.
    pub fn finish<'l>(&mut self, otherwise: Remark, lines: impl Iterator<Item = (&'l str, u32)>) {
        let run = std::mem::take(&mut self.lines);
        for (file, line) in lines {
            let is_covered = self.is_proved || run.get(file).is_some_and(|own| own.contains_key(&line));
            self.lines.entry(file.to_owned()).or_default().insert(line, is_covered);
        }
        if self.doubts.is_empty()
            && self.search.as_ref().is_none_or(|search| search.reasons.is_empty())
            && self.needs.is_empty()
        {
            self.doubts.push(otherwise);
        }
    }

    /// `promises` say what its clients take each parameter for.
    pub fn into_report(mut self, checked: Vec<&'static str>, promises: Vec<String>) -> Report {
        let is_unsafe = self.is_unsafe();
        let mut report = Report { checked, ..self.search.take().unwrap_or_default() };
        (report.schema, report.is_of_clients) = (Report::empty(Verdict::Unknown).schema, true);
        report.warnings.retain(|warning| warning.code != "no-assertion-reached");
        let is_safe = self.is_proved && self.alarms.is_empty() && self.needs.is_empty();
        if self.is_proved || is_unsafe {
            (report.reasons, self.doubts) = Default::default();
        }
        let reasons = self.doubts.into_iter().chain(self.needs).filter(|_| !is_unsafe);
        report.reasons.extend(reasons.unique_by(|own| own.message.clone()));
        let mut checks = self.checks.unwrap_or_default();
        checks.iter_mut().for_each(|check| check.1 |= self.is_proved);
        for alarm in self.alarms {
            let failing = alarm.violations.iter().chain(&alarm.suppressed);
            // A block can be lost in the client.
            let failing = failing.filter(|own| self.lines.contains_key(&own.location.file));
            checks
                .extend(failing.map(|own| (Check { location: own.location.clone(), kind: own.kind }, false)));
            report.violations.extend(alarm.violations);
            report.suppressed.extend(alarm.suppressed);
            report.reasons.extend(alarm.reasons.into_iter().filter(|own| own.code == "suppressed"));
            report.notes.extend(alarm.notes);
        }
        report.verdict = match () {
            _ if is_unsafe => Verdict::Unsafe,
            _ if is_safe => Verdict::Safe,
            _ => Verdict::Unknown,
        };
        report.assumptions.extend(promises.into_iter().map(|promise| Remark::new(PARAMETER, promise)));
        report.stats = Stats { decided_by: self.stats.decided_by.filter(|_| is_safe), ..self.stats };
        Report {
            checks: Some(Checks::of(checks.into_iter())),
            coverage: self.lines,
            preconditions: self.preconditions,
            is_reused: self.is_reused,
            ..report
        }
    }
}
