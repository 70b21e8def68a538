//! `cinch check`: loads the program once, and searches it from each entry.

use std::io::Write;
use std::sync::{Arc, Mutex, OnceLock};
use std::time::{Duration, Instant};

use cinch_engines::{Engines, FileParameter, Results, Task};
use cinch_explain::StepSink;
use cinch_ir::{FunctionId, Module};
use cinch_report::{Baseline, Detail, Limits, Remark, Report, StepPrinter};
use cinch_slice::Slice;
use cinch_values::Script;
use cinch_verdict::{Findings, Method, SliceStatistics, StopReason};

use crate::allocator::locked;
use crate::arguments::CheckArguments;
use crate::error::{Error, read_text};
use crate::load::{Program, every_core};
use crate::plan::Plan;
use crate::rounds::{Budget, Outcome, Round, Rounds};
use crate::seeds::Seeds;
use crate::supervisor::{Deliver, Stage, Supervisor, Worker};
use crate::{evidence, recipe};

/// What the caller settles, and not the arguments.
#[derive(Clone, Copy)]
pub struct Setting {
    pub shows_progress: bool,
    pub jobs: Option<usize>,
    /// It counts if it is the shorter.
    pub timeout: Option<Duration>,
}

impl Setting {
    pub const QUIET: Self = Self { shows_progress: false, jobs: None, timeout: None };
}

/// What the searches of one program share.
struct Run<'a> {
    arguments: &'a CheckArguments,
    program: Arc<Program>,
    baseline: Arc<Baseline>,
    seeds: Seeds,
    jobs: usize,
}

/// An empty one if there is none, or if it is yet to be written.
pub fn baseline_of(arguments: &CheckArguments) -> Result<Baseline, Error> {
    match &arguments.baseline {
        None if arguments.update_baseline => {
            Err(Error::Usage("`--update-baseline` needs `--baseline`".to_owned()))
        }
        Some(path) if !arguments.update_baseline || path.exists() => Baseline::parse(&read_text(path)?)
            .map_err(|problem| Error::BadBaseline { path: path.clone(), problem }),
        _ => Ok(Baseline::default()),
    }
}

pub fn check(arguments: &CheckArguments, setting: Setting) -> Result<Report, Error> {
    let timeout = arguments.timeout().min(setting.timeout.unwrap_or(Duration::MAX));
    let mut supervisor = Supervisor::new(timeout, arguments.memory.map(u64::from));
    let ((plan, warning), baseline) = (Plan::new(&arguments.program)?, Arc::new(baseline_of(arguments)?));
    let seeds = Seeds::read(arguments)?;
    if let Some(path) = &arguments.dump_queries {
        std::fs::create_dir_all(path).map_err(|source| Error::Unwritable { path: path.clone(), source })?;
    }
    if arguments.show_states || !setting.shows_progress {
        supervisor.hide_progress();
    }
    let jobs = setting.jobs.or(arguments.jobs()).unwrap_or_else(every_core);
    let checked = plan.semantics.checked;
    let mut loader = [supervisor
        .start(timeout, move |results, deliver| deliver(Program::load(plan, jobs, results.interrupt())))];
    let mut report = match supervisor.wait(&mut loader, Stage::Compiling).1 {
        Some(Ok(program)) => search_entries(
            &mut supervisor,
            &Run { arguments, program: Arc::new(program), baseline, seeds, jobs },
        ),
        Some(Err(error)) if !loader[0].results.is_cancelled() => return Err(error),
        _ => {
            let findings = loader[0].results.findings(checked, None);
            Report::new(&findings, None, supervisor.limits, supervisor.elapsed())
        }
    };
    warning.into_iter().for_each(|warning| report.warn(warning));
    Ok(report)
}

/// An entry whose search is under way.
struct Running {
    position: usize,
    started: Duration,
    deadline: Duration,
    rounds: Rounds,
    /// Absent if no file can stand for the entry's input.
    file_parameter: Option<FileParameter>,
    /// What the fuzzer starts from: the user's inputs, and what the main rounds have found.
    corpus: Vec<Script>,
    /// Set once the program is prepared for the current round.
    task: Arc<OnceLock<Arc<Task>>>,
}

impl Running {
    fn start_round(&mut self, supervisor: &Supervisor, run: &Run) -> Worker<()> {
        self.task = Arc::default();
        let now = supervisor.elapsed();
        let (round, time) = self.rounds.next(self.deadline.saturating_sub(now));
        let entry = run.program.entries[self.position];
        start_search(supervisor, now + time, run, (entry, round), self)
    }
}

/// Searches `jobs` entries at a time. Each gets an equal share of the time and the work that are left when it starts.
fn search_entries(supervisor: &mut Supervisor, run: &Run) -> Report {
    let Run { ref program, jobs, arguments, .. } = *run;
    let (translation_time, count) = (supervisor.elapsed(), program.entries.len());
    let may_reuse = program.may_reuse_addresses() && arguments.program.memory_model.is_none();
    let is_table = program.entries_form_a_table();
    let mut waiting = program.entries.iter().copied().enumerate();
    let (mut running, mut workers, mut reports) = (Vec::new(), Vec::new(), Vec::new());
    let mut work_left = arguments.max_work.unwrap_or(u64::MAX);
    while reports.len() < count {
        while workers.len() < jobs
            && let Some((position, entry)) = waiting.next()
        {
            let started = supervisor.elapsed();
            let parts = (count - position).div_ceil(jobs) as u32;
            let share = Budget {
                time: supervisor.limits.timeout.saturating_sub(started) / parts,
                work: work_left / u64::from(parts),
            };
            let file_parameter = FileParameter::of(&program.module, entry);
            let scripts = file_parameter
                .iter()
                .flat_map(|parameter| run.seeds.inputs.iter().map(|bytes| parameter.script_of(bytes)));
            let mut search = Running {
                corpus: scripts.collect(),
                file_parameter,
                position,
                started: if count == 1 { Duration::ZERO } else { started },
                deadline: started + share.time,
                // A head start would print its states twice.
                rounds: Rounds::new(program, entry, may_reuse, share, !arguments.show_states),
                task: Arc::default(),
            };
            workers.push(search.start_round(supervisor, run));
            running.push(search);
        }
        let (index, result) = supervisor.wait(&mut workers, Stage::Searching);
        let (worker, mut search) = (workers.swap_remove(index), running.swap_remove(index));
        let task = search.task.get().cloned();
        if search.rounds.current.is_main() {
            search.corpus.extend(worker.results.corpus());
        }
        let findings = worker.results.findings(program.semantics.checked, task.as_deref());
        let is_out_of_memory = findings.stops.iter().any(|stop| stop.reason == StopReason::MemoryLimit);
        let entry = program.entries[search.position];
        let mut report = match result {
            Some(Err(error)) if findings.violations.is_empty() => error.report(),
            _ => {
                let outcome =
                    search.rounds.advance(program, Outcome { findings, task }, keeps_going(arguments));
                let Some(Outcome { mut findings, task }) = outcome else {
                    workers.push(search.start_round(supervisor, run));
                    running.push(search);
                    continue;
                };
                findings.statistics.translation_time = translation_time;
                findings.statistics.clang_time = program.clang_time;
                findings.statistics.search_time = supervisor.elapsed() - search.started.max(translation_time);
                let (limits, elapsed) = (supervisor.limits, supervisor.elapsed() - search.started);
                match &task {
                    Some(task) => report_of(run, (task, entry), &mut findings, limits, elapsed),
                    None => Report::new(&findings, None, limits, elapsed),
                }
            }
        };
        work_left = work_left.saturating_sub(search.rounds.work());
        let semantics = &search.rounds.current.semantics;
        let recipe = || recipe::recipe_of(program, semantics);
        if !is_table {
            report.add_recipe(recipe);
        } else if !semantics.equalities.is_empty()
            || semantics.address_reuse != program.semantics.address_reuse
        {
            report.add_own_recipe(recipe);
        }
        let file =
            program.module.functions[entry].place.map(|place| program.module.files[place.file].path.as_str());
        report.set_entry(program.name_of(entry), file);
        match &search.file_parameter {
            Some(parameter) if arguments.out.is_some() => {
                report.corpus =
                    search.corpus.iter().filter_map(|script| parameter.bytes_of(script)).collect();
            }
            None if !arguments.corpus.is_empty() => {
                let message = format!(
                    "`--corpus` is not used, since `{}` takes no string and no buffer of bytes",
                    program.name_of(entry)
                );
                report.warn(Remark::new("unused-corpus", message));
            }
            _ => {}
        }
        reports.push((search.position, report));
        if waiting.len() > 0 && is_out_of_memory {
            supervisor.wait_for_memory();
        }
    }
    reports.sort_by_key(|report| report.0);
    if !is_table {
        return reports.remove(0).1;
    }
    let names = program.entries.iter().map(|&entry| program.name_of(entry).to_owned());
    let named = names.zip(reports.into_iter().map(|report| report.1));
    let mut report = Report::of_entries(named.collect(), supervisor.elapsed());
    report.add_recipe(|| recipe::recipe_of(program, &program.semantics));
    report
}

fn keeps_going(arguments: &CheckArguments) -> bool {
    arguments.keep_going || arguments.update_baseline
}

fn report_of(
    run: &Run,
    (task, entry): (&Task, FunctionId),
    findings: &mut Findings,
    limits: Limits,
    elapsed: Duration,
) -> Report {
    let exhibits = run.arguments.out.as_ref().map(|_| evidence::exhibits(task, findings));
    let assume = run.program.dialect.assume_in(&task.module);
    let mut report = Report::new(findings, Some((&task.module, assume)), limits, elapsed);
    report.name_suppressors(
        findings.suppressed.iter().map(|violation| run.baseline.suppresses(&task.module, violation)),
    );
    if let Some(exhibits) = exhibits {
        let native = exhibits.first().and_then(|_| evidence::native(&run.program, task, entry));
        let competition = evidence::competition_task(&run.program, task, entry);
        report.add_evidence(findings, &exhibits, native.as_ref(), &competition);
    }
    report
}

fn start_search(
    supervisor: &Supervisor,
    deadline: Duration,
    Run { arguments, program, baseline, seeds, jobs }: &Run,
    (entry, round): (FunctionId, Round),
    running: &Running,
) -> Worker<()> {
    let CheckArguments {
        seed,
        engine,
        no_slice,
        show_states,
        no_matching,
        no_reduction,
        no_mutation,
        panic_in,
        ..
    } = **arguments;
    let (jobs, keep_going) =
        ((jobs / program.entries.len()).max(1), round.is_main() && keeps_going(arguments));
    let (program, baseline, dump_queries) =
        (program.clone(), baseline.clone(), arguments.dump_queries.clone());
    let takes_file = running.file_parameter.is_some() && round.is_main();
    let corpus = if round.is_main() { running.corpus.clone() } else { Vec::new() };
    let (task, dictionary, started) =
        (running.task.clone(), seeds.tokens.clone(), supervisor.started() + running.started);
    supervisor.start(deadline, move |results, deliver| {
        round.watch(results);
        let prepared = match &round.driver {
            Some((around, driver)) => program.after_earlier_calls(around, *driver),
            None => Ok(program.starting_at(entry)),
        };
        let (module, start) = match prepared {
            Ok(prepared) => prepared,
            Err(error) => return deliver(Err(error)),
        };
        let task = task.get_or_init(|| {
            Arc::new(Task {
                module,
                start,
                semantics: round.semantics,
                keep_going,
                is_suppressed: Some(Arc::new(move |module, violation| {
                    baseline.suppresses(module, violation).is_some()
                })),
                seed,
                corpus,
                dictionary,
                takes_file,
                mutates: !no_mutation,
                started,
                tuning: round.tuning,
                max_work: round.max_work,
                favourite: round.favourite,
                matches_states: !no_matching,
                reduces: !no_reduction,
                step_sink: show_states.then(printer_of_states),
                panics_in: panic_in,
                dump_queries,
            })
        });
        let only_symex = show_states && engine != Engines::Only(Method::FUZZ);
        let engines = if only_symex { Engines::Only(Method::SYMEX) } else { engine };
        search(task, results, (engines, jobs), !no_slice && !show_states, deliver);
    })
}

fn printer_of_states() -> StepSink {
    let printer =
        Mutex::new(StepPrinter::new(crate::progress::colour_for(&std::io::stderr()), Detail::States));
    Arc::new(move |module, step| {
        let text = locked(&printer).text(module, &step);
        let _ = std::io::stderr().write_all(text.as_bytes());
    })
}

/// What a worker does with a task. It delivers as soon as the verdict stands, and again at its end.
pub fn search(task: &Task, results: &Results, means: (Engines, usize), slices: bool, deliver: Deliver<()>) {
    let slice = slices.then(|| slice_of(task, results)).flatten();
    let outcome = cinch_engines::search(task, slice.as_ref(), results, means, &|| deliver(Ok(())));
    deliver(outcome.map_err(Error::Internal));
}

/// Absent if slicing is refused, or drops nothing.
fn slice_of(task: &Task, results: &Results) -> Option<Module> {
    let started = Instant::now();
    let slice = cinch_engines::contain(|| cinch_slice::slice(&task.module, task.start, &task.semantics))
        .map_err(|message| results.note_failure(None, message))
        .and_then(|slice| slice.map_err(|refusal| results.refuse_slice(refusal)))
        .ok();
    let Slice { module, whole_size, size: slice_size, checks, may_leave_the_model } = slice?;
    let discharged_checks = checks.proved_count() as u64;
    let statistics = SliceStatistics { time: started.elapsed(), whole_size, slice_size, discharged_checks };
    results.note_slice(statistics, checks, !may_leave_the_model);
    (slice_size < whole_size).then_some(module)
}
