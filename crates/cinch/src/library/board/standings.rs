//! What the searches show of each function.

use std::collections::BTreeSet;
use std::time::{Duration, Instant};

use cinch_clients::Goal;
use cinch_ir::{Kind, Module};
use cinch_report::{Location, Remark, Report};
use cinch_verdict::{Findings, StopReason, Verdict};
use itertools::Itertools;

use super::Board;
use crate::allocator::locked;
use crate::error::Error;
use crate::library::jobs::Job;
use crate::library::reuse::Kept;

impl Board<'_> {
    /// Whether the place lies in what the function can run.
    fn lies_in<'s>(&'s self, function: usize) -> impl Fn(&Location) -> bool + 's {
        move |location| self.function(function).reach.contains(&location.function)
    }

    pub(super) fn note(&self, job: &Job, (findings, report): (&Findings, &Report), time: Duration) {
        let mut state = locked(&self.state);
        let is_disturbed =
            |reason: &StopReason| matches!(reason, StopReason::Interrupted | StopReason::MemoryLimit);
        state.groups[job.group].is_disturbed |= findings.stops.iter().any(|stop| is_disturbed(&stop.reason));
        let open = self.open_functions(&state, job);
        let is_leak = |kind: &str| kind == Kind::MemoryLeak.name();
        let in_library = |location: &Location| location.line > 0 && location.file != cinch_front::CLIENT_FILE;
        // A client that may fail by itself does not come to every state.
        let is_sound = report
            .open_checks()
            .is_some_and(|mut checks| checks.all(|check| is_leak(check.0) || in_library(check.1)));
        for (index, &function) in open.iter().enumerate() {
            let (own, is_own) = (self.function(function), self.lies_in(function));
            let matters = |(kind, location): (&str, &Location)| {
                if is_leak(kind) { own.can_leak } else { is_own(location) }
            };
            let has_table =
                job.is_general && (is_sound || matches!(job.goal, Goal::Call(_))) && own.gap.is_none();
            let is_closed = has_table && report.open_checks().is_some_and(|mut checks| !checks.any(matters));
            let is_shared = matches!(job.goal, Goal::Invariant(_));
            let is_proved = job.is_general && findings.verdict == Verdict::Safe || is_shared && is_closed;
            let is_proved = is_proved && !(is_shared && self.may_overflow_stack(function));
            let is_only_copy = self.positions_of(&own.name).len() == 1 || !is_shared;
            locked(&state.proved).extend(
                self.positions_of(&own.name)
                    .into_iter()
                    .filter(|&copy| is_proved && (copy == function || !is_shared)),
            );
            let standing = state.standings.get_mut(&own.name).expect("a job is for entries");
            standing.charge((index == 0).then_some(report), time / open.len() as u32);
            if has_table && is_only_copy && (standing.has_table() || !is_shared) {
                standing.note_checks(report, &is_own);
            }
            if is_proved || job.is_concrete && findings.violations.is_empty() {
                standing.note_search(report, &is_own);
            }
            standing.note_lines(report);
        }
    }

    /// The proof of an invariant leaves that kind out.
    fn may_overflow_stack(&self, function: usize) -> bool {
        let checked = self.library.semantics.checks(Kind::StackOverflow);
        checked
            && self.static_table(function).is_none_or(|table| {
                table
                    .open_checks()
                    .is_none_or(|mut checks| checks.any(|check| check.0 == Kind::StackOverflow.name()))
            })
    }

    /// The checks that the function can reach, with none proved.
    fn static_table(&self, function: usize) -> Option<Report> {
        let program =
            self.library.program(self.view.whole.clone(), &self.function(function).name, None).ok()?;
        let (module, start) = program.starting_at(program.entries[0]);
        let mut findings = cinch_engines::Results::default().findings(program.semantics.checked, None);
        findings.checks = Some(cinch_slice::open_checks(&module, start, &program.semantics));
        Some(Report::new(&findings, Some((&module, "")), self.shared.limits, Duration::ZERO))
    }

    /// Completes the standings of a group that this run has searched, and takes them out.
    pub(super) fn conclude<'n>(
        &self,
        group: usize,
        names: impl Iterator<Item = &'n String>,
    ) -> Result<Kept, Error> {
        let (api, mut standings) = (&self.view.api, Vec::new());
        for name in names {
            let positions = self.positions_of(name);
            let (own, mut standing) =
                (self.function(positions[0]), locked(&self.state).standings.remove(name).unwrap_or_default());
            let proved = locked(&self.state).proved.clone();
            standing.is_proved = positions.iter().all(|own| locked(&proved).contains(own));
            if !standing.has_table() {
                self.static_table(positions[0])
                    .iter()
                    .for_each(|table| standing.note_checks(table, self.lies_in(positions[0])));
            }
            let family_gap =
                positions.iter().find_map(|&own| api.gap_in_family(self.function(own).family()?));
            let doubt = match (
                &own.obstacle,
                own.gap.as_ref(),
                family_gap.or_else(|| api.gap_in_globals(&positions)),
            ) {
                (Some(obstacle), ..) => Some(Remark::no_client(name, obstacle)),
                (_, Some(gap), _) => Some(Remark::partial_clients(name, gap)),
                (.., gap) if own.takes_handles() || gap.is_some() => {
                    Some(Remark::no_invariant(gap.as_deref()))
                }
                _ => None,
            };
            standing.doubts.splice(..0, doubt);
            standing.finish(self.last_reason(), lines_of(&self.view.whole, &own.reach));
            standings.push((name.clone(), standing));
        }
        let mut state = locked(&self.state);
        let own = &mut state.groups[group];
        own.is_disturbed |= crate::supervisor::is_signalled();
        Ok(Kept { standings, alarms: std::mem::take(&mut own.alarms), seconds: own.seconds, work: own.work })
    }

    /// For a function of which no search has said why it is open.
    fn last_reason(&self) -> Remark {
        let reason = match () {
            _ if crate::supervisor::is_signalled() => StopReason::Interrupted,
            _ if Instant::now() >= self.deadline => StopReason::Timeout,
            _ if locked(&self.state).work >= self.most_work => StopReason::WorkLimit,
            _ => return Remark::no_invariant(None),
        };
        Remark::of_limit(reason, self.shared.limits)
    }

    pub(super) fn promises(&self, name: &str) -> Vec<String> {
        let (api, positions) = (&self.view.api, self.positions_of(name));
        let first = api
            .initializers(&positions)
            .into_iter()
            .map(|own| format!("`{}` has been called, once", self.function(own).name));
        let accepted = self.view.rules.conditions_of(name).iter().map(|own| format!("`{}` holds", own.text));
        self.function(positions[0]).promises().into_iter().chain(first).chain(accepted).collect()
    }
}

/// The files and lines that have code of these functions.
fn lines_of<'m>(module: &'m Module, names: &'m BTreeSet<String>) -> impl Iterator<Item = (&'m str, u32)> {
    let bodies = module.functions.values().filter(|own| names.contains(&own.name)).flat_map(|own| &own.body);
    let instructions = bodies.flat_map(|body| body.blocks.values()).flat_map(|block| &block.instructions);
    instructions
        .filter_map(|own| own.place)
        .dedup_by(|a, b| a.line == b.line)
        .map(|place| (module.files[place.file].path.as_str(), place.line))
}
