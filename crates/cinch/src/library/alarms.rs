//! From a violation in some client to a short program that shows it.

use std::sync::Arc;
use std::time::Duration;

use cinch_clients::{Fault, KNOBS, Probe};
use cinch_engines::Engines;
use cinch_ir::{Initializer, Module, Op, Piece};
use cinch_report::Report;
use cinch_semantics::Allocation;
use cinch_values::{Choice, Choices};
use cinch_verdict::{self as found, AccessProblem, InputSource, Method, UnwrittenUse, Violation};
use serde::{Deserialize, Serialize};

use super::view::{View, is_client};
use crate::error::{Error, read_text};
use crate::load::{Library, Program};
use crate::rounds::{Budget, Outcome};
use crate::search::{Manner, Run, Shared};
use crate::{recipe, search};

/// A given client has few paths: one for each allocation that fails, and those of what it reads from outside.
const PROBE: Budget = Budget { time: Duration::from_secs(2), work: 30_000_000 };
const CONFIRMATION: Budget = Budget { time: Duration::from_secs(5), work: 100_000_000 };

/// Counts of bytes, descriptors and codes are smaller.
const MOST_ORDINARY_RESULT: i64 = 1 << 20;

/// An attribute for one sanitizer stands under a few `#if`s, so that only the text has it.
const LINES_OF_A_HEAD: usize = 6;

/// What a fault is known by in any client.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Mark {
    kind: String,
    function: String,
    line: u32,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Alarm {
    pub entry: String,
    pub client: String,
    pub mark: Mark,
    pub needs_failure: bool,
    pub is_suppressed: bool,
}

impl Mark {
    pub fn of(module: &Module, violation: &Violation) -> Self {
        let location = violation.fault.place_or(violation.location);
        let function = location.function.filter(|&function| !is_client(module, function));
        Self {
            kind: violation.fault.kind().name().to_owned(),
            function: function.map(|function| module.functions[function].name.clone()).unwrap_or_default(),
            line: location.place.filter(|_| function.is_some()).map_or(0, |place| place.line),
        }
    }
}

/// The library's function that the client has called. Empty if the fault shows in the client.
pub fn called_function<'m>(module: &'m Module, violation: &Violation) -> &'m str {
    let stack = [&violation.location].into_iter().chain(&violation.callers).filter_map(|call| call.function);
    let mut own =
        stack.filter(|&function| !is_client(module, function) && !module.functions[function].in_runtime);
    own.next_back().map_or("", |function| &module.functions[function].name)
}

pub fn fault_of(module: &Module, violation: &Violation) -> Fault {
    let Mark { function, line, .. } = Mark::of(module, violation);
    Fault {
        kind: violation.fault.kind(),
        function,
        line,
        text: if let found::Fault::Assertion { text } = &violation.fault { text.clone() } else { None },
        needs_failure: violation.inputs.iter().any(|input| matches!(input.source, InputSource::Failure(_))),
        is_subscript: matches!(violation.fault, found::Fault::Subscript { .. }),
        is_null: matches!(violation.fault, found::Fault::Access { problem: AccessProblem::Null { .. }, .. }),
        is_overwrite: matches!(violation.fault, found::Fault::Lost { .. })
            && stores_at(module, violation.location),
        object_bytes: match &violation.fault {
            found::Fault::Access { problem: AccessProblem::OutOfBounds { object, .. }, .. } => {
                Some(object.size_bytes)
            }
            _ => None,
        },
    }
}

fn stores_at(module: &Module, location: found::Location) -> bool {
    let bodies = location.function.iter().flat_map(|&function| &module.functions[function].body);
    let mut instructions = bodies.flat_map(|body| body.blocks.values()).flat_map(|block| &block.instructions);
    instructions.any(|own| {
        own.place == location.place && matches!(own.op, Op::Store { .. } | Op::Fill { .. } | Op::Copy { .. })
    })
}

/// Whether the C library has to yield a number, such as a file's size or the time, that no client arranges.
fn needs_surroundings(violation: &Violation) -> bool {
    let Ok(Choices::Model(model)) = Choices::from_lines(&violation.execution.choices) else { return false };
    let mut numbers =
        model.variables().into_iter().filter(|own| matches!(Choice::of(own.0), Some(Choice::Numbered(_))));
    numbers.any(|(_, width_bits, bits)| width_bits == 64 && (bits as i64) > MOST_ORDINARY_RESULT)
}

/// MemorySanitizer reports no value that is only computed with, and none in a function that is marked for it to skip.
pub fn shows_natively(module: &Module, violation: &Violation) -> bool {
    let found::Fault::Unwritten { used_as, .. } = violation.fault else { return true };
    let is_marked =
        violation.location.function.and_then(|function| module.functions[function].place).is_some_and(
            |start| {
                let text =
                    read_text(&cinch_report::path_named(&module.files[start.file].path)).unwrap_or_default();
                let mut head = text
                    .lines()
                    .take(start.line as usize)
                    .skip((start.line as usize).saturating_sub(LINES_OF_A_HEAD));
                head.any(|line| {
                    line.to_lowercase().contains("no_sanitize") && line.to_lowercase().contains("memory")
                })
            },
        );
    used_as != UnwrittenUse::Operand && !is_marked
}

/// It stops at that fault. If that needs an allocation to fail, it goes past any other.
fn manner_for(mark: &Mark, needs_failure: bool) -> Manner {
    let mark = mark.clone();
    Manner {
        is_moot: Arc::new(|| false),
        engines: Engines::Only(Method::SYMEX),
        slices: false,
        keeps_going: false,
        has_head_start: !needs_failure,
        is_passed_over: Some(Arc::new(move |module, violation| {
            needs_failure && Mark::of(module, violation) != mark
        })),
    }
}

pub struct Prober<'a> {
    pub library: &'a Library,
    pub view: &'a View,
    pub shared: &'a Shared<'a>,
    pub mark: Mark,
    pub needs_failure: bool,
    pub program: Option<Program>,
    pub work: u64,
}

impl Probe for Prober<'_> {
    fn load(&mut self, text: &str) -> bool {
        self.program = self.view.program(self.library, text).ok();
        for program in self
            .program
            .iter_mut()
            .filter(|program| !self.needs_failure && program.semantics.malloc_may_fail())
        {
            program.semantics.allocation = Allocation::Succeeds;
        }
        self.program.is_some()
    }

    fn run(&mut self, knobs: &[i64]) -> Option<bool> {
        let mut program = self.program.clone()?;
        let bytes = knobs.iter().flat_map(|knob| knob.to_le_bytes()).collect();
        let variable = program.module.globals.values_mut().find(|global| global.name == KNOBS)?;
        variable.initializer = Some(Initializer { pieces: vec![(0, Piece::Bytes(bytes))] });
        let run = Run {
            shared: self.shared,
            program: Arc::new(program),
            manner: manner_for(&self.mark, self.needs_failure),
            jobs: 1,
        };
        let time = PROBE.time.min(self.shared.time_left());
        let Outcome { findings, task } =
            search::alone(&run, Budget { time, ..PROBE }, &mut Vec::new()).ok()?.0;
        self.work += findings.statistics.work;
        Some(Mark::of(&task?.module, findings.violations.first()?) == self.mark)
    }
}

impl Alarm {
    /// Runs the client as a user would. Absent if it does not have the fault.
    pub fn confirm(
        &mut self,
        library: &Library,
        view: &View,
        shared: &Shared,
    ) -> Result<Option<Report>, Error> {
        let program = Arc::new(view.program(library, &self.client)?);
        let run = Run {
            shared,
            program: program.clone(),
            manner: manner_for(&self.mark, self.needs_failure),
            jobs: 1,
        };
        let (Outcome { mut findings, task }, semantics) = search::alone(&run, CONFIRMATION, &mut Vec::new())?;
        let Some(task) = task else { return Ok(None) };
        for violations in [&mut findings.violations, &mut findings.suppressed] {
            violations.retain(|violation| Mark::of(&task.module, violation) == self.mark);
            violations.truncate(1);
        }
        let Some(violation) = findings.violations.first().or(findings.suppressed.first()) else {
            return Ok(None);
        };
        if needs_surroundings(violation) {
            return Ok(None);
        }
        self.is_suppressed = findings.violations.is_empty();
        findings.violations.iter_mut().for_each(|violation| violation.found_after = shared.started.elapsed());
        let mut report = search::report_of(&run, (&task, program.entries[0]), &mut findings, Duration::ZERO);
        report.add_own_recipe(|| recipe::recipe_of(&program, &semantics));
        report.set_entry(&self.entry, None);
        report.set_client(&self.client);
        Ok(Some(report))
    }
}
