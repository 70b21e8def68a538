//! Gathers what `--out` needs beyond a report.

use std::path::{Path, PathBuf};

use cinch_engines::{Results, Task};
use cinch_ir::FunctionId;
use cinch_report::Native;
use cinch_verdict::{Exhibit, Findings};

use crate::load::Program;

/// Puts in violations with smaller inputs, and yields an exhibit for each.
pub fn exhibits(task: &Task, findings: &mut Findings) -> Vec<Exhibit> {
    let exhibit = |violation| cinch_engines::exhibit(task, &Results::default(), violation);
    let work = || findings.violations.iter().map(exhibit).collect();
    let found: Option<Vec<_>> =
        std::thread::scope(|scope| cinch_engines::deep_thread().spawn_scoped(scope, work).ok()?.join().ok());
    let mut found = found.into_iter().flatten();
    let exhibit_of = |violation: &mut cinch_verdict::Violation| {
        let Some((smaller, exhibit)) = found.next().flatten() else { return Exhibit::default() };
        *violation = smaller;
        exhibit
    };
    findings.violations.iter_mut().map(exhibit_of).collect()
}

/// Absent for CIVL-C, and if a contract or an option makes the inputs.
pub fn native<'a>(program: &'a Program, task: &'a Task, entry: FunctionId) -> Option<Native<'a>> {
    let (clang, clang_version) = cinch_front::clang_in_use(&cinch_front::Options::default()).ok()?;
    let asserted = task.semantics.checks_any_assertion().then_some("reach_error");
    (!program.plan.is_civl() && !program.plan.nondet_static && program.reliance.enforced.is_empty()).then(
        || Native {
            module: &task.module,
            entry,
            clang,
            clang_version,
            directory: std::env::current_dir().unwrap_or_default(),
            units: &program.units,
            client: program.plan.client.as_deref().map(|text| (text, &program.client_flags[..])),
            flags: program.plan.clang_arguments.clone(),
            headers: cinch_front::harness_headers().collect(),
            is_arbitrary: cinch_semantics::is_arbitrary,
            is_competition: crate::property::is_stated(&task.semantics),
            error_function: task.semantics.policies.error_function().or(asserted),
            stack_size_bytes: task.semantics.stack_size_bytes,
        },
    )
}

pub fn competition_task<'a>(
    program: &'a Program,
    task: &'a Task,
    entry: FunctionId,
) -> cinch_report::Task<'a> {
    let entry = program.name_of(entry);
    let files = program.units.iter().map(|unit| unit.0.clone()).collect();
    let specification = crate::property::text_of(&task.semantics, entry);
    cinch_report::Task { module: &task.module, files, entry, specification }
}

/// The repository that the working directory lies in, or else that directory.
pub fn repository_root() -> PathBuf {
    let here = Path::new(".").canonicalize().unwrap_or_default();
    here.ancestors().find(|folder| folder.join(".git").exists()).unwrap_or(&here).to_owned()
}
