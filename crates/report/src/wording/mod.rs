//! Turns findings into a report.

pub(crate) mod caveats;
mod clients;
mod description;
mod faults;
mod reasons;
mod threads;

use std::time::Duration;

use cinch_ir::{Kind, Module};
use cinch_util::seconds;
use cinch_verdict::{self as found, CycleKind, Event, Findings, InputSource, Method, is_users};

use crate::model::{
    Check, Checks, Covered, Input, Invariant, Location, Related, Report, Stats, THREAD_SWITCH, TimeSlice,
    TraceStep, Verdict, Violation,
};
use crate::stored::Execution;
pub use caveats::why_not_sliced;
use threads::thread_name;

const ANY_ASSUMPTION: &str = "an assumption";

/// The limits that a reason for stopping quotes.
#[derive(Clone, Copy, Debug)]
pub struct Limits {
    pub timeout: Duration,
    pub memory_mb: u64,
}

/// Has no module if the run ended before the program was read.
pub struct Wording<'a> {
    module: Option<&'a Module>,
    /// How the user can state an assumption.
    assume: &'a str,
    limits: Limits,
}

impl Report {
    /// With the module comes the name by which its dialect states an assumption.
    pub fn new(
        findings: &Findings,
        program: Option<(&Module, &str)>,
        limits: Limits,
        elapsed: Duration,
    ) -> Self {
        let (module, assume) = program.unzip();
        let wording = Wording { module, assume: assume.unwrap_or(ANY_ASSUMPTION), limits };
        let mut report = Self::empty(match findings.verdict {
            found::Verdict::Safe => Verdict::Safe,
            found::Verdict::Unsafe => Verdict::Unsafe,
            found::Verdict::Unknown => Verdict::Unknown,
        });
        report.checked = findings.checked.iter().map(Kind::name).collect();
        report.violations =
            findings.violations.iter().map(|violation| wording.violation(violation)).collect();
        report.reasons = findings.stops.iter().map(|stop| wording.reason(stop)).collect();
        report.suppressed =
            findings.suppressed.iter().map(|violation| wording.violation(violation)).collect();
        if let (Some(module), Verdict::Unknown) = (module, report.verdict) {
            for (&(file, line), &was_run) in &findings.coverage.lines {
                report.coverage.entry(module.files[file].path.clone()).or_default().insert(line, was_run);
            }
        }
        report.checks = findings.checks.as_ref().map(|checks| {
            Checks::of(checks.iter().map(|(kind, location, is_proved)| {
                (Check { location: wording.location(location), kind: kind.name() }, is_proved)
            }))
        });
        report.covered = findings.covered_bytes.map(Covered::up_to);
        let is_cut_off = findings.stops.iter().any(|stop| stop.reason.is_limit());
        report
            .reasons
            .extend(report.covered.iter().filter(|_| is_cut_off).map(|own| wording.longer_inputs(own)));
        let obstacle = findings.obstacle.as_ref().map(|obstacle| wording.obstacle(obstacle));
        // A proof can stop where a path did.
        let obstacle =
            obstacle.filter(|own| report.reasons.iter().all(|reason| reason.message != own.message));
        report.reasons.extend(obstacle);
        report.invariants = findings.cycles.iter().map(|cycle| wording.invariant(cycle)).collect();
        report.assumptions = findings.assumptions.iter().map(caveats::assumption).collect();
        report.warnings = findings.warnings.iter().map(|warning| wording.warning(warning)).collect();
        report.notes.extend(findings.slice_refusal.map(caveats::slice_refusal));
        let statistics = &findings.statistics;
        let time_of = |method: Method| seconds(statistics.time_of(method));
        report.stats = Stats {
            seconds: seconds(elapsed),
            translation_seconds: seconds(statistics.translation_time),
            search_seconds: seconds(statistics.search_time),
            sat_seconds: seconds(statistics.sat_time),
            paths_finished: statistics.paths_finished,
            paths_pending: statistics.paths_pending,
            instructions: statistics.ir_instructions,
            solver_queries: statistics.solver_queries,
            sat_calls: statistics.sat_calls,
            fuzzer_runs: statistics.fuzzer_runs,
            fuzzer_edges: statistics.fuzzer_edges,
            fuzzer_lines: statistics.fuzzer_lines,
            slicing_seconds: seconds(statistics.slice.time),
            whole_size: statistics.slice.whole_size,
            slice_size: statistics.slice.slice_size,
            discharged_checks: statistics.slice.discharged_checks,
            states: statistics.states,
            schedules: statistics.schedules,
            clang_seconds: seconds(statistics.clang_time),
            symex_seconds: time_of(Method::SYMEX),
            fuzz_seconds: time_of(Method::FUZZ),
            bmc_seconds: time_of(Method::BMC),
            schedules_seconds: time_of(Method::SCHEDULES),
            absint_seconds: time_of(Method::ABSINT),
            induction_seconds: time_of(Method::INDUCTION),
            shapes_seconds: time_of(Method::SHAPES),
            bmc_passes: statistics.passes,
            bmc_merges: statistics.merges,
            bmc_bound: statistics.deepest_bound,
            refinements: statistics.refinements,
            work: statistics.work,
            decided_by: statistics
                .decided_by
                .filter(|_| findings.verdict != found::Verdict::Unknown)
                .map(Method::name),
            has_threads: statistics.has_threads,
        };
        report
    }
}

impl<'a> Wording<'a> {
    /// For what quotes no limit, and gives no advice.
    pub(crate) fn of(module: &'a Module) -> Self {
        let limits = Limits { timeout: Duration::ZERO, memory_mb: 0 };
        Self { module: Some(module), assume: ANY_ASSUMPTION, limits }
    }

    fn known_location(&self, location: found::Location) -> Option<Location> {
        location.place.map(|_| self.location(location))
    }

    pub(crate) fn location(&self, location: found::Location) -> Location {
        let Some(module) = self.module else { return Location::default() };
        let function =
            location.function.map(|function| module.functions[function].name.clone()).unwrap_or_default();
        match location.place {
            Some(place) => Location {
                file: module.files[place.file].path.clone(),
                line: place.line,
                column: place.column,
                function,
            },
            None => Location { function, ..Location::default() },
        }
    }

    pub(crate) fn violation(&self, violation: &found::Violation) -> Violation {
        let description = faults::describe(&violation.fault);
        let mut message = description.message;
        if let Some(function) = violation.library_function.as_deref().filter(|&name| is_users(name)) {
            message = format!("in `{function}`: {message}");
        }
        let failed = violation.inputs.iter().find_map(|input| match &input.source {
            InputSource::Failure(function) if input.value == found::Input::SHORTAGE => Some(function),
            _ => None,
        });
        if let Some(function) = failed {
            message += &format!(", after `{function}` has failed (`--no-malloc-may-fail` rules that out)");
        }
        let related = description.related.into_iter().filter_map(|(role, message, location)| {
            Some(Related { role, message, location: self.known_location(location)? })
        });
        let time_slice = |slice: &found::TimeSlice| TimeSlice {
            thread: slice.thread,
            until: slice.until.map(|until| self.location(until)),
        };
        let fingerprint = self.module.map(|module| crate::known::fingerprint(module, violation));
        Violation {
            seconds: seconds(violation.found_after),
            kind: violation.fault.kind().name(),
            message,
            location: self.location(violation.location),
            cwe: description.cwe,
            related: related.collect(),
            stack: violation.callers.iter().map(|&caller| self.location(caller)).collect(),
            thread: violation.thread,
            schedule: violation.schedule.iter().map(time_slice).collect(),
            turns_omitted: violation.turns_omitted,
            inputs: violation.inputs.iter().map(|input| self.input(input)).collect(),
            inputs_omitted: violation.inputs_omitted,
            trace: violation.trace.iter().map(|step| self.step(step)).collect(),
            trace_is_partial: violation.trace_is_partial,
            execution: Execution {
                entry: String::new(),
                steps: violation.execution.steps,
                choices: violation.execution.choices.clone(),
                switches: violation.execution.switches.clone(),
            },
            label: description.label,
            fingerprint: fingerprint.unwrap_or_default(),
            suppressed_by: None,
            program: None,
            client: None,
            steps: Vec::new(),
            files: Vec::new(),
        }
    }

    fn invariant(&self, cycle: &found::Cycle) -> Invariant {
        let kind = match cycle.kind {
            CycleKind::Loop => "loop",
            CycleKind::Call => "call",
            CycleKind::Return => "return",
        };
        Invariant {
            kind,
            location: self.location(cycle.location),
            holds: cycle.invariants.clone(),
            decreases: cycle.ranking.clone(),
            shapes: Some(cycle.shapes).filter(|&shapes| shapes > 0),
        }
    }

    fn input(&self, input: &found::Input) -> Input {
        let source = match &input.source {
            InputSource::Call(function) => format!("{function}()"),
            InputSource::Parameter => "parameter".to_owned(),
            InputSource::Environment => "read".to_owned(),
            InputSource::Platform => "platform".to_owned(),
            InputSource::Unwritten => "never written".to_owned(),
            InputSource::Failure(function) => format!("{function}() fails"),
        };
        Input {
            name: input.name.clone(),
            value: input.value.clone(),
            source,
            location: self.location(input.location),
            thread: input.thread,
        }
    }

    fn step(&self, step: &found::TraceStep) -> TraceStep {
        let location = self.location(step.location);
        let (event, message) = match &step.event {
            Event::Call { function } => ("call", format!("call {function}")),
            Event::Return => ("return", format!("return from {}", location.function)),
            Event::Branch { taken } => ("branch", format!("condition is {taken}")),
            Event::Switch { value } => ("switch", format!("switch on {value}")),
            Event::Assign { target, value } => ("assign", format!("{target} = {value}")),
            Event::Allocate { block, size_bytes } => {
                ("allocate", format!("allocate {block} ({})", description::bytes(*size_bytes)))
            }
            Event::Free { block } => ("free", format!("free {block}")),
            Event::CycleStart => ("cycle", "the steps from here on repeat".to_owned()),
            Event::Resume => (THREAD_SWITCH, format!("switch to {}", thread_name(step.thread))),
            Event::Start { thread } => ("thread-start", format!("start {}", thread_name(*thread))),
            Event::Join { thread } => ("thread-join", format!("join {}", thread_name(*thread))),
            Event::End => ("thread-end", "the thread ends".to_owned()),
        };
        TraceStep { event, message, location, thread: step.thread }
    }
}
