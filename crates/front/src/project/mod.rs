//! Whole projects, from `compile_commands.json`.
//!
//! Every C file is compiled, since only that tells what it defines. Only those that the entries need are
//! translated and linked, and only their errors count.

mod compiler;
mod job;
mod omissions;
mod select;
mod variants;

use std::path::{Path, PathBuf};

use cinch_ir::Module;
use cinch_project::database::{self, Language};
use cinch_project::{Build, Caveat, Condition, add_gaps_of_flags};

use crate::entries::{Entry, FUZZ_TARGET};
use crate::link::{self, Stubs};
use crate::symbols::Claim;
use crate::{Error, Options, input, parallel, unused};
use compiler::{Compiled, Compiler};
use job::Job;
use omissions::{Cause, Unread};
use select::{Member, Selection};

/// Further tests and examples add time, and little that is new.
const MOST_CALLERS: usize = 12;

/// A file that was linked, with the flags that it was compiled with.
pub type LinkedFile = (PathBuf, Vec<std::ffi::OsString>);

/// Translates and links what the entries reach among `files` and the files of a compilation database.
/// `database` is the JSON file or its folder. The definitions in `files` win.
pub fn translate_project(
    database: &Path,
    files: &[PathBuf],
    options: &Options,
) -> Result<(Module, Vec<LinkedFile>), Error> {
    let compiler = Compiler::new(options)?;
    let mut outcome = translate_with(&compiler, database, files);
    if compiler.was_misled() {
        outcome = translate_with(&compiler, database, files);
    }
    compiler.trim_cache();
    outcome
}

fn translate_with(
    compiler: &Compiler,
    database: &Path,
    files: &[PathBuf],
) -> Result<(Module, Vec<LinkedFile>), Error> {
    let options = compiler.options;
    let (listed, others): (Vec<_>, Vec<_>) =
        database::read(database)?.into_iter().partition(|compilation| compilation.language == Language::C);
    let jobs = job::plan(listed, &others, files, options)?;
    let (mut compiled, mut unread) = compile_all(jobs, compiler)?;
    recover_unused(&mut compiled, compiler)?;

    let named_count = compiled.iter().filter(|file| file.0.is_named).count();
    let is_exported = |name: &str| compiled.iter().any(|file| file.1.index.symbols.exports(name));
    let entries = Entry::all(options, starts_in_main(&compiled, named_count), is_exported);
    let members: Vec<Member> = compiled.iter().map(|(job, compiled)| job.member(compiled)).collect();
    let selection = match select::select(&members, named_count, &entries) {
        Err(Error::NoEntry { name, .. }) => return Err(missing_entry(name, unread)),
        outcome => outcome?,
    };
    let (mut module, mut caveats) = link_selection(&compiled, &selection, compiler)?;
    caveats.extend(variants::caveats(&compiled, &unread, &selection, compiler)?);
    let loaded = || selection.loaded.iter().map(|&position| &compiled[position]);
    module.is_freestanding = loaded().any(|(job, _)| job.is_freestanding());
    link::narrow_to_entries(&mut module, &entries, options);

    loaded().for_each(|(job, compiled)| {
        cinch_project::impose_relevant(&mut module, job.caveats(), &compiled.sources)
    });
    cinch_project::impose_relevant(&mut module, &caveats, &[]);
    add_gaps_of_flags(&mut module, &options.clang_arguments);
    unread.extend(others.into_iter().map(Unread::from));
    omissions::report(&mut module, &selection, &unread, &options.removed_bodies);
    if let Some(callers) = &options.callers {
        _ = callers.set(translate_callers(&compiled, &selection, &entries, compiler)?);
    }
    Ok((module, loaded().map(|file| file.0.linked_file()).collect()))
}

/// They are only evidence, so one that cannot be translated is left out.
fn translate_callers(
    files: &Files,
    selection: &Selection,
    entries: &[Entry],
    compiler: &Compiler,
) -> Result<Vec<Module>, Error> {
    let call_count = |own: usize| {
        let symbols = &files[own].1.index.symbols;
        entries.iter().filter(|entry| symbols.claim(&entry.text) == Some(Claim::Needed)).count()
    };
    let mut callers: Vec<usize> =
        (0..files.len()).filter(|&own| !selection.loaded.contains(&own) && call_count(own) > 0).collect();
    callers.sort_by_cached_key(|&own| std::cmp::Reverse(call_count(own)));
    callers.truncate(MOST_CALLERS);
    let modules = parallel::map(&callers, compiler.options.jobs, |&own| {
        let (job, compiled) = &files[own];
        let units = compiler
            .load(compiled)
            .and_then(|input| input::translate_inputs(&[input], job.data_model, compiler.options));
        Ok(units.and_then(link::link).ok())
    })?;
    Ok(modules.into_iter().flatten().collect())
}

/// That of a file which the database does not list.
pub fn usual_build(database: &Path) -> Result<Build, Error> {
    let mut listed = database::read(database)?;
    listed.retain(|compilation| compilation.language == Language::C);
    Ok(cinch_project::build_of_harness(&listed))
}

type Files = Vec<(Job, Compiled)>;

fn compile_all(jobs: Vec<Job>, compiler: &Compiler) -> Result<(Files, Vec<Unread>), Error> {
    let outcomes = parallel::map(&jobs, compiler.options.jobs, |job| match job.compile(compiler) {
        Err(error) if job.is_named || !error.is_about_one_file() => Err(error),
        outcome => Ok(outcome),
    })?;
    let (mut files, mut unread) = (Vec::new(), Vec::new());
    for (job, outcome) in jobs.into_iter().zip(outcomes) {
        match outcome {
            Ok(file) => files.push(file),
            Err(error) => {
                unread.push(Unread { path: job.path, product: job.product, cause: Cause::Error(error) })
            }
        }
    }
    Ok((files, unread))
}

fn recover_unused(files: &mut Files, compiler: &Compiler) -> Result<(), Error> {
    let known: Vec<_> =
        files.iter().map(|(_, compiled)| (compiled.source(), &compiled.index.symbols)).collect();
    for (position, compiled) in
        unused::compile_again(&known, compiler.options, |source| compiler.compile(source))?
    {
        files[position].1 = compiled;
    }
    Ok(())
}

/// A named fuzz target is preferred to the project's programs.
fn starts_in_main(files: &Files, named_count: usize) -> bool {
    let choice = |files: &[(Job, Compiled)]| {
        ["main", FUZZ_TARGET]
            .into_iter()
            .find(|name| files.iter().any(|file| file.1.index.symbols.exports(name)))
    };
    choice(&files[..named_count]).or_else(|| choice(files)) != Some(FUZZ_TARGET)
}

/// The error of a file that mentions the entry says more than that it is missing.
fn missing_entry(name: String, mut failures: Vec<Unread>) -> Error {
    failures.sort_by(|left, right| left.path.cmp(&right.path));
    failures.dedup_by(|left, right| left.path == right.path);
    let suspect = failures.iter().position(|failure| failure.words().contains(&name));
    match suspect.or((failures.len() == 1).then_some(0)).map(|position| failures.swap_remove(position).cause)
    {
        Some(Cause::Error(error)) => error,
        _ => Error::NoEntry { name, failed: failures.into_iter().map(|failure| failure.path).collect() },
    }
}

fn link_selection(
    files: &Files,
    selection: &Selection,
    compiler: &Compiler,
) -> Result<(Module, Vec<Caveat>), Error> {
    let options = compiler.options;
    let jobs = || selection.loaded.iter().map(|&position| &files[position].0);
    let data_model = jobs().next().ok_or(Error::NoInput)?.data_model;
    let named_count = jobs().filter(|job| job.is_named).count();
    let harnesses: Vec<usize> =
        jobs().enumerate().filter(|job| job.1.product.is_none()).map(|job| job.0).collect();

    let inputs =
        parallel::map(&selection.loaded, options.jobs, |&position| compiler.load(&files[position].1))?;
    let mut units = input::translate_inputs(&inputs, data_model, options)?;
    link::remove_bodies(&mut units, &options.removed_bodies, Stubs::In(&harnesses));
    link::settle_conflicts(&mut units, named_count, &harnesses);
    let is_fused = |text: &str| text.contains("+fma") && text.contains(" fmul ");
    let fuses = jobs().zip(&inputs).any(|(job, input)| job.may_contract() && is_fused(&input.text));
    let fusion = Caveat::partial("the fused multiply-add that the build allows without `-ffp-contract=off`");
    Ok((link::link(units)?, fuses.then(|| fusion.when(Condition::ProgramHasFloats)).into_iter().collect()))
}
