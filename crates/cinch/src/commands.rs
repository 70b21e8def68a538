//! Runs the command that was typed, and prints what comes of it.

use std::ffi::OsString;
use std::io::Write;
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

use cinch_engines::Results;
use cinch_ir::KindSet;
use cinch_report::{Limits, Remark, Report};
use cinch_verdict::StopReason;
use clap::{CommandFactory, Parser};

use crate::allocator::LastWords;
use crate::arguments::{
    self, Arguments, CheckArguments, Command, FailOn, Format, MergeArguments, OutputArguments,
};
use crate::check::{self, Setting};
use crate::error::{Error, read_text};
use crate::load::every_core;
use crate::progress::colour_for;
use crate::project_file::{self, ProjectFile};
use crate::{
    accept, allocator, digests, doctor, evidence, harnesses, memory, out_folder, replay, show, supervisor,
    test_suite,
};

pub fn run_command_line() -> ExitCode {
    let arguments = match Arguments::try_parse() {
        Ok(arguments) => arguments,
        Err(error) if error.use_stderr() && arguments::ask_for_json(std::env::args_os()) => {
            return ExitCode::from(print(&Error::from(error).report(), Format::Json, true));
        }
        Err(error) => error.exit(),
    };
    if let Command::Check(arguments) = &arguments.command {
        last_words_of(arguments).keep();
    }
    // The first thread's stack is too small for the deepest programs.
    let spawned = cinch_engines::deep_thread().spawn(|| {
        cinch_engines::silence_contained_panics();
        cinch_engines::contain(|| run(arguments.command)).map_err(Error::Internal)?
    });
    ExitCode::from(match spawned.map(|thread| thread.join().expect("its panics are contained")) {
        Ok(Ok(exit_code)) => exit_code,
        Ok(Err(error)) if !error.is_lack_of_memory() => fail(&error),
        Ok(Err(_)) | Err(_) => allocator::say_last_words(),
    })
}

fn last_words_of(arguments: &CheckArguments) -> LastWords {
    let results = Results::default();
    results.cancel(StopReason::MemoryLimit);
    let limits = Limits { timeout: arguments.timeout(), memory_mb: memory::default_limit_mb() };
    let report = Report::new(&results.findings(KindSet::default(), None), None, limits, Duration::ZERO);
    let fails_on_unknown = arguments.output.fail_on == FailOn::Unknown;
    let text = text_of(&report, arguments.output.format, fails_on_unknown).leak();
    LastWords { stream: rustix::stdio::stdout(), text, exit_code: if fails_on_unknown { 3 } else { 0 } }
}

fn run(command: Command) -> Result<u8, Error> {
    let colour = colour_for(&std::io::stdout());
    let text = match command {
        Command::Check(arguments) => {
            let format = arguments.output.format;
            return Ok(run_check(*arguments).unwrap_or_else(|error| print(&error.report(), format, true)));
        }
        Command::Merge(arguments) => {
            return Ok(merge(&arguments)
                .unwrap_or_else(|error| print(&error.report(), arguments.output.format, true)));
        }
        Command::Test(arguments) => {
            supervisor::catch_signals()?;
            return test_suite::write(arguments).map(|(text, code)| write_out(text.as_bytes(), code));
        }
        Command::Doctor => {
            let (text, is_ready) = doctor::examine();
            return Ok(write_out(text.as_bytes(), if is_ready { 0 } else { 2 }));
        }
        Command::Replay(arguments) => return replay::replay(&arguments, colour).map(|()| 0),
        Command::Bench(arguments) => cinch_bench::bench(&arguments)?,
        Command::Import { tool: arguments::Tool::Cbmc, folder } => {
            let import = cinch_import::import_cbmc(&folder)?;
            import.notes.iter().for_each(|note| {
                _ = writeln!(std::io::stderr(), "warning: {}", note.replace(char::is_control, " "))
            });
            import.project_file
        }
        Command::Header => cinch_front::CINCH_H.to_owned(),
        Command::Show(arguments) => show::show(arguments, colour)?,
        Command::Explain { kind: Some(kind) } => cinch_report::explanation_text(kind),
        Command::Explain { kind: None } => cinch_ir::Kind::ALL
            .map(|kind| cinch_report::explanation_text(kind).lines().next().unwrap_or("").to_owned() + "\n")
            .concat(),
        Command::Completions { shell } => {
            let mut text = Vec::new();
            clap_complete::generate(shell, &mut Arguments::command(), "cinch", &mut text);
            return Ok(write_out(&text, 0));
        }
        Command::Man { command } => return Ok(write_out(&man_page(command.as_deref())?, 0)),
    };
    Ok(write_out(text.as_bytes(), 0))
}

fn man_page(name: Option<&str>) -> Result<Vec<u8>, Error> {
    let (mut whole, mut text) = (Arguments::command().disable_help_subcommand(true), Vec::new());
    whole.build();
    let command = name
        .map_or(Some(&whole), |name| whole.find_subcommand(name))
        .ok_or_else(|| Error::Usage(format!("there is no command `{}`", name.unwrap_or(""))))?;
    clap_mangen::Man::new(command.clone()).render(&mut text).map_err(Error::Output)?;
    Ok(text)
}

/// The one that the command names, or else the nearest if it names no program.
fn project_path(arguments: &CheckArguments) -> Option<PathBuf> {
    let program = &arguments.program;
    let names_program = !program.files.is_empty() || program.project.is_some();
    arguments
        .config
        .clone()
        .or_else(|| project_file::find().filter(|_| !names_program || !arguments.api.is_empty()))
}

fn project_for(arguments: CheckArguments) -> Result<ProjectFile, Error> {
    let names_program = !arguments.program.files.is_empty() || arguments.program.project.is_some();
    match project_path(&arguments) {
        Some(path) if arguments.config.is_none() && names_program => {
            ProjectFile::load_rules(&path, arguments)
        }
        Some(path) => {
            ProjectFile::load(&path, &arguments, &std::env::args_os().skip(2).collect::<Vec<OsString>>())
        }
        None if names_program && !arguments.harness.is_empty() => {
            Err(Error::Usage("`--harness` chooses from a project file; name no other file".to_owned()))
        }
        None => Ok(ProjectFile { whole: arguments, harnesses: Vec::new() }),
    }
}

fn run_check(given: CheckArguments) -> Result<u8, Error> {
    supervisor::catch_signals()?;
    let (limit, shard) = (given.timeout, given.shard);
    let project = project_path(&given).or_else(project_file::find).unwrap_or(project_file::NAME.into());
    let ProjectFile { whole: arguments, harnesses } = project_for(given)?;
    let mut baseline = check::baseline_of(&arguments)?;
    arguments.output.out.iter().try_for_each(|folder| out_folder::create(folder))?;
    let jobs = memory::affordable_jobs(arguments.jobs().unwrap_or_else(every_core));
    let mut report = match shard {
        _ if harnesses.is_empty() => {
            let setting = Setting { shows_progress: true, jobs: Some(jobs), shard, ..Setting::QUIET };
            check::check(&arguments, setting).unwrap_or_else(|error| error.report())
        }
        None => harnesses::check_all(&harnesses, jobs, limit),
        Some(shard) => {
            let names: Vec<&str> = harnesses.iter().map(|harness| harness.name.as_str()).collect();
            let digest = digests::digest(format!("{names:?}").as_bytes());
            let mut report = harnesses::check_all(&shard.share_of(harnesses), jobs, limit);
            report.set_shard(shard.index, shard.count, digest);
            report
        }
    };
    let mut saved = Ok(());
    if let Some(path) =
        arguments.baseline.as_ref().filter(|_| arguments.update_baseline && !report.is_error())
    {
        let added = baseline.add(&report);
        saved = out_folder::write_whole(path, baseline.to_json().as_bytes());
        report.note(Remark::new("baseline", format!("{added} added to the baseline `{}`", path.display())));
    }
    if arguments.accept_preconditions && !report.is_error() {
        saved = saved.and(accept::accept(&project, &report).map(|added| {
            report.note(Remark::new(
                "preconditions",
                format!("{added} added to `{}`, for you to review", project.display()),
            ));
        }));
    }
    Ok(publish(&report, &arguments.output, saved))
}

fn merge(MergeArguments { reports, output }: &MergeArguments) -> Result<u8, Error> {
    let texts = reports.iter().map(|path| Ok((path.display().to_string(), read_text(path)?)));
    let report = Report::of_shards(texts.collect::<Result<_, Error>>()?)?;
    output.out.iter().try_for_each(|folder| out_folder::create(folder))?;
    Ok(publish(&report, output, Ok(())))
}

/// Writes the evidence, prints the report, and yields the exit code. `saved` tells how other files have fared.
fn publish(report: &Report, output: &OutputArguments, mut saved: Result<(), Error>) -> u8 {
    let fails_on_unknown = output.fail_on == FailOn::Unknown;
    if let Some(folder) = &output.out {
        let files = report.evidence(&evidence::repository_root(), fails_on_unknown);
        saved = saved.and(
            out_folder::replace(folder, &files)
                .and_then(|()| out_folder::add_missing(folder, &report.corpus_files())),
        );
    }
    let exit_code = print(report, output.format, fails_on_unknown);
    if output.stats {
        let _ = std::io::stderr().write_all(report.times_text().as_bytes());
    }
    match saved {
        Err(error) => fail(&error),
        Ok(()) if exit_code == 3 && !fails_on_unknown => 0,
        Ok(()) => exit_code,
    }
}

fn text_of(report: &Report, format: Format, fails_on_unknown: bool) -> String {
    match format {
        Format::Json => report.to_json(),
        Format::Sarif => report.to_sarif(&evidence::repository_root()),
        Format::Junit => report.to_junit(fails_on_unknown),
        Format::Human => report.to_text(colour_for(&std::io::stdout())),
    }
}

fn fail(error: &Error) -> u8 {
    print(&error.report(), Format::Human, true)
}

/// Returns the exit code.
fn print(report: &Report, format: Format, fails_on_unknown: bool) -> u8 {
    if format == Format::Human && report.is_error() {
        let _ = std::io::stderr().write_all(report.to_text(colour_for(&std::io::stderr())).as_bytes());
        return report.exit_code();
    }
    write_out(text_of(report, format, fails_on_unknown).as_bytes(), report.exit_code())
}

/// A reader that has gone away changes no verdict, but output that was lost is an error.
fn write_out(text: &[u8], exit_code: u8) -> u8 {
    allocator::note_answer();
    let mut out = std::io::stdout().lock();
    match out.write_all(text).and_then(|()| out.flush()) {
        Err(error) if error.kind() != std::io::ErrorKind::BrokenPipe => fail(&Error::Output(error)),
        _ => exit_code,
    }
}
