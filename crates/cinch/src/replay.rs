//! `cinch replay`: builds the program of a saved report, confirms its violation anew, and prints the steps.

use std::ffi::OsString;
use std::io::{ErrorKind, Write};
use std::ops::ControlFlow;
use std::path::Path;
use std::sync::mpsc::RecvTimeoutError;
use std::sync::{Arc, mpsc};
use std::thread;
use std::time::Instant;

use cinch_engines::{Repetition, Results, Task};
use cinch_explain::Window;
use cinch_report::stored::{Recipe, SavedReport, SavedViolation, SourceDigest};
use cinch_report::{Colour, Detail, StepPrinter, printable};
use cinch_semantics::Semantics;
use cinch_verdict::StopReason;

use crate::arguments::ReplayArguments;
use crate::digests::{RELEASE, digest_of_file, digest_of_translation};
use crate::error::{Error, read_text};
use crate::load::{Program, every_core};
use crate::{recipe, recovery};

pub fn replay(arguments: &ReplayArguments, colour: Colour) -> Result<(), Error> {
    let (results, (confirmed, confirmation)) = (Arc::new(Results::default()), mpsc::channel());
    thread::scope(|scope| {
        let work = || run(arguments, colour, &results, confirmed);
        let worker =
            cinch_engines::deep_thread().spawn_scoped(scope, work).map_err(|_| Error::OutOfMemory)?;
        // Printing takes as long as its reader does, so only what comes before it has a limit.
        if confirmation.recv_timeout(arguments.timeout) == Err(RecvTimeoutError::Timeout) {
            results.cancel(StopReason::Timeout);
        }
        match worker.join() {
            Ok(Err(_)) if results.is_cancelled() => Err(Error::ReplayTimeout(arguments.timeout)),
            Ok(result) => result,
            Err(_) => Err(Error::Internal("the replay panicked".to_owned())),
        }
    })
}

fn run(
    arguments: &ReplayArguments,
    colour: Colour,
    results: &Results,
    confirmed: mpsc::Sender<()>,
) -> Result<(), Error> {
    let (started, report) = (Instant::now(), SavedReport::parse(&read_text(&arguments.report)?)?);
    let (saved, position, count) = choose(&report, arguments)?;
    let recipe = saved.program.as_ref().unwrap_or(&report.program);
    let program = load(recipe, arguments, results)?;
    let cause = match &recipe.release {
        release if release != RELEASE => {
            Some(format!("cinch {release} wrote the report, and this is {RELEASE}"))
        }
        _ if digest_of_translation(&program.module) == recipe.translation => None,
        _ => Some("a header, a flag, clang or cinch has changed since the report was written".to_owned()),
    };

    let name = if recipe.client.is_some() { "main" } else { &saved.execution.entry };
    let entry = program.entries.iter().find(|&&entry| program.name_of(entry) == name);
    let (module, start) =
        program.starting_at(*entry.ok_or_else(|| Error::NoEntry(saved.execution.entry.clone()))?);
    // A later release may give a dialect other kinds.
    let semantics = Semantics { checked: recipe::kinds_named(&recipe.checked)?, ..program.semantics };
    let task = Task::new(module, start, semantics);
    let sought = recovery::sought_of(saved)?;
    let repetition = match cause {
        None => recovery::as_stored(&task, results, &sought),
        Some(_) => recovery::recovered(&task, results, sought, || {
            arguments.timeout.saturating_sub(started.elapsed())
        }),
    };
    let repetition = repetition?.ok_or_else(|| Error::NotRepeated { cause: cause.clone() })?;
    drop(confirmed);

    cause.into_iter().for_each(|cause| warn(&format!("{cause}, but the violation is the same")));
    if count > 1 && arguments.violation.is_none() {
        warn(&format!("this is violation {position} of {count}; choose another with `--violation`"));
    }
    match print(&task, &repetition, arguments, colour) {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => Err(Error::Output(error)),
        _ => Ok(()),
    }
}

fn warn(message: &str) {
    let _ = writeln!(std::io::stderr(), "note: {}", printable(message));
}

/// The violation, its number, and how many there are to choose from.
fn choose<'r>(
    report: &'r SavedReport,
    arguments: &ReplayArguments,
) -> Result<(&'r SavedViolation, usize, usize), Error> {
    let is_wanted = |saved: &&SavedViolation| {
        arguments.entry.as_ref().is_none_or(|entry| *entry == saved.execution.entry)
    };
    let wanted: Vec<_> = report.violations.iter().filter(is_wanted).collect();
    let position = arguments.violation.map_or(1, usize::from);
    wanted.get(position - 1).map(|&saved| (saved, position, wanted.len())).ok_or_else(|| {
        let listed = if wanted.is_empty() { report.violations.iter().collect() } else { wanted };
        let lines =
            listed.iter().zip(1..).map(|(SavedViolation { kind, location: at, execution, .. }, n)| {
                format!("\n  {n}. {kind} at {}:{}, from `{}`", at.file, at.line, execution.entry)
            });
        Error::NoSuchViolation(lines.collect())
    })
}

fn load(recipe: &Recipe, arguments: &ReplayArguments, results: &Results) -> Result<Program, Error> {
    let plan = recipe::plan_of(recipe, compiler_flags(recipe, arguments))?;
    let missing = |path: &str, source| Error::MissingSource {
        path: path.to_owned(),
        source,
        directory: recipe.directory.clone(),
    };
    for path in &recipe.files {
        digest_of_file(&recipe.path_named(path)).map_err(|source| missing(path, source))?;
    }
    if let Some(path) = &recipe.project {
        std::fs::metadata(recipe.path_named(path)).map_err(|source| missing(path, source))?;
    }
    // A header that is gone may be found elsewhere now. If it is not, the compiler says so.
    let has_changed = |source: &&SourceDigest| {
        digest_of_file(&recipe.path_named(&source.path)).is_ok_and(|now| now != source.digest)
    };
    match recipe.sources.iter().find(has_changed) {
        Some(source) => Err(Error::ChangedSource(source.path.clone())),
        None => Program::load(plan, every_core(), results.interrupt()),
    }
}

/// The user's own, or else those of the report that cannot make clang run or write anything.
fn compiler_flags(recipe: &Recipe, arguments: &ReplayArguments) -> Vec<OsString> {
    if !arguments.clang_arguments.is_empty() {
        return arguments.clang_arguments.clone();
    }
    let (kept, dropped) = cinch_front::harmless_flags(&recipe.compiler_flags, Path::new(""));
    if !dropped.is_empty() {
        warn(&format!(
            "these compiler flags of the report are ignored: {}; to use them, give all the flags after `--`",
            dropped.join(" ")
        ));
    }
    let exact = |word: OsString| word.to_str().map_or(word.clone(), |text| recipe.path_named(text).into());
    kept.into_iter().map(exact).collect()
}

fn print(
    task: &Task,
    repetition: &Repetition,
    arguments: &ReplayArguments,
    colour: Colour,
) -> std::io::Result<()> {
    let window = if arguments.all { Window::All } else { Window::Last(arguments.last.into()) };
    let mut printer =
        StepPrinter::new(colour, if arguments.changes { Detail::Changes } else { Detail::States });
    let (mut out, mut is_first) = (std::io::stdout().lock(), true);
    let unwatched = window.unwatched(repetition.violation.steps_before);
    let ending = repetition.show(window, |step| {
        let omitted = match step.number - 1 {
            _ if !std::mem::take(&mut is_first) => None,
            _ if unwatched > 0 => {
                Some(format!("{unwatched} instructions ran before the steps that are counted"))
            }
            0 => None,
            1 => Some("1 earlier step is left out".to_owned()),
            earlier => Some(format!("{earlier} earlier steps are left out")),
        };
        let omitted =
            omitted.map(|words| format!("{words}; see `--last` and `--all`\n\n")).unwrap_or_default();
        match out.write_all((omitted + &printer.text(&task.module, &step)).as_bytes()) {
            Ok(()) => ControlFlow::Continue(()),
            Err(error) => ControlFlow::Break(error),
        }
    });
    if let ControlFlow::Break(error) = ending {
        return Err(error);
    }
    out.write_all(cinch_report::violation_text(&repetition.violation, &task.module, colour).as_bytes())?;
    out.flush()
}
