//! Searches a loaded program from its entries, round after round.

use std::io::Write;
use std::sync::{Arc, Mutex, OnceLock};
use std::time::{Duration, Instant};

use cinch_engines::{Engines, FileParameter, Results, Suppression, Task};
use cinch_explain::StepSink;
use cinch_ir::{FunctionId, Module};
use cinch_report::{Baseline, Detail, Limits, Remark, Report, StepPrinter};
use cinch_semantics::Semantics;
use cinch_slice::Slice;
use cinch_values::Script;
use cinch_verdict::{Findings, Method, SliceStatistics, StopReason};

use crate::allocator::locked;
use crate::arguments::CheckArguments;
use crate::error::Error;
use crate::load::Program;
use crate::rounds::{Budget, Outcome, Round, Rounds};
use crate::seeds::Seeds;
use crate::supervisor::{Deliver, Stage, Supervisor, Worker};
use crate::{evidence, recipe};

/// What all searches of one check have in common.
pub struct Shared<'a> {
    pub arguments: &'a CheckArguments,
    pub baseline: Arc<Baseline>,
    pub seeds: Seeds,
    pub jobs: usize,
    pub limits: Limits,
    pub started: Instant,
}

/// How a program is searched.
pub struct Manner {
    pub engines: Engines,
    pub slices: bool,
    pub keeps_going: bool,
    /// The runs in which nothing fails come first.
    pub has_head_start: bool,
    /// Tells the violations that the search goes past, besides those that the user has suppressed.
    pub is_passed_over: Option<Suppression>,
    /// Tells when other searches have made this one needless.
    pub is_moot: Arc<dyn Fn() -> bool + Send + Sync>,
}

pub struct Run<'a> {
    pub shared: &'a Shared<'a>,
    pub program: Arc<Program>,
    pub manner: Manner,
    pub jobs: usize,
}

impl Shared<'_> {
    pub fn keeps_going(&self) -> bool {
        self.arguments.keep_going || self.arguments.update_baseline
    }

    pub fn time_left(&self) -> Duration {
        self.limits.timeout.saturating_sub(self.started.elapsed())
    }
}

impl Manner {
    /// As the command line asks.
    pub fn of(shared: &Shared) -> Self {
        let CheckArguments { engine, no_slice, show_states, .. } = *shared.arguments;
        let only_symex = show_states && engine != Engines::Only(Method::FUZZ);
        Self {
            engines: if only_symex { Engines::Only(Method::SYMEX) } else { engine },
            slices: !no_slice && !show_states,
            keeps_going: shared.keeps_going(),
            // A head start would print its states twice.
            has_head_start: !show_states,
            is_passed_over: None,
            is_moot: Arc::new(|| false),
        }
    }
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
    fn new(
        Run { shared, program, manner, .. }: &Run,
        position: usize,
        started: Duration,
        share: Budget,
    ) -> Self {
        let entry = program.entries[position];
        let may_reuse = program.may_reuse_addresses() && shared.arguments.program.memory_model.is_none();
        let file_parameter = FileParameter::of(&program.module, entry);
        let scripts = file_parameter
            .iter()
            .flat_map(|own| shared.seeds.inputs.iter().map(|bytes| own.script_of(bytes)));
        Self {
            corpus: scripts.collect(),
            file_parameter,
            position,
            started,
            deadline: started + share.time,
            rounds: Rounds::new(program, entry, may_reuse, share, manner.has_head_start),
            task: Arc::default(),
        }
    }

    fn start_round(&mut self, supervisor: &Supervisor, run: &Run) -> Worker<()> {
        self.task = Arc::default();
        let now = supervisor.elapsed();
        let (round, time) = self.rounds.next(self.deadline.saturating_sub(now));
        let entry = run.program.entries[self.position];
        start_search(supervisor, now + time, run, (entry, round), self)
    }

    /// Absent if there is another round to make. Also tells whether this one has run out of memory.
    fn end_round(
        &mut self,
        run: &Run,
        worker: &Worker<()>,
        result: Option<Result<(), Error>>,
    ) -> (Option<Result<Outcome, Error>>, bool) {
        let task = self.task.get().cloned();
        if self.rounds.current.is_main() {
            self.corpus.extend(worker.results.corpus());
        }
        let findings = worker.results.findings(run.program.semantics.checked, task.as_deref());
        let is_out_of_memory = findings.stops.iter().any(|stop| stop.reason == StopReason::MemoryLimit);
        let outcome = match result {
            Some(Err(error)) if findings.violations.is_empty() => Some(Err(error)),
            _ => {
                self.rounds.advance(&run.program, Outcome { findings, task }, run.manner.keeps_going).map(Ok)
            }
        };
        (outcome, is_out_of_memory)
    }
}

/// Searches a program of one entry on this thread's behalf, from the corpus and into it. Also yields the semantics of
/// the last round.
pub fn alone(run: &Run, budget: Budget, corpus: &mut Vec<Script>) -> Result<(Outcome, Semantics), Error> {
    let mut supervisor = Supervisor::new(budget.time, Some(run.shared.limits.memory_mb));
    supervisor.hide_progress();
    let mut search =
        Running { corpus: std::mem::take(corpus), ..Running::new(run, 0, Duration::ZERO, budget) };
    loop {
        let mut worker = [search.start_round(&supervisor, run)];
        let result = supervisor.wait(&mut worker, Stage::Searching).1;
        if let (Some(outcome), _) = search.end_round(run, &worker[0], result) {
            *corpus = search.corpus;
            return Ok((outcome?, search.rounds.current.semantics));
        }
    }
}

/// Searches `jobs` entries at a time. Each gets an equal share of the time and the work that are left when it starts.
pub fn entries(
    supervisor: &mut Supervisor,
    run: &Run,
    budget: Budget,
    is_table: bool,
) -> Vec<(String, Report)> {
    let Run { ref program, jobs, .. } = *run;
    let (translation_time, count) = (supervisor.elapsed(), program.entries.len());
    let mut waiting = 0..count;
    let (mut running, mut workers, mut reports) = (Vec::new(), Vec::new(), Vec::new());
    let (deadline, mut work_left) = (translation_time + budget.time, budget.work);
    while reports.len() < count {
        while workers.len() < jobs
            && let Some(position) = waiting.next()
        {
            let (started, parts) = (supervisor.elapsed(), (count - position).div_ceil(jobs) as u32);
            let share =
                Budget { time: deadline.saturating_sub(started) / parts, work: work_left / u64::from(parts) };
            let mut search = Running::new(run, position, started, share);
            search.started = if count == 1 { Duration::ZERO } else { started };
            workers.push(search.start_round(supervisor, run));
            running.push(search);
        }
        let (index, result) = supervisor.wait(&mut workers, Stage::Searching);
        let (worker, mut search) = (workers.swap_remove(index), running.swap_remove(index));
        let (outcome, is_out_of_memory) = search.end_round(run, &worker, result);
        let mut report = match outcome {
            None => {
                workers.push(search.start_round(supervisor, run));
                running.push(search);
                continue;
            }
            Some(Err(error)) => error.report(),
            Some(Ok(Outcome { mut findings, task })) => {
                findings.statistics.translation_time = translation_time;
                findings.statistics.clang_time = program.clang_time;
                findings.statistics.search_time = supervisor.elapsed() - search.started.max(translation_time);
                let elapsed = supervisor.elapsed() - search.started;
                match &task {
                    Some(task) => {
                        report_of(run, (task, program.entries[search.position]), &mut findings, elapsed)
                    }
                    None => Report::new(&findings, None, supervisor.limits, elapsed),
                }
            }
        };
        work_left = work_left.saturating_sub(search.rounds.work());
        complete(&mut report, run, &search, is_table);
        reports.push((search.position, report));
        if !waiting.is_empty() && is_out_of_memory {
            supervisor.wait_for_memory();
        }
    }
    reports.sort_by_key(|report| report.0);
    let names = program.entries.iter().map(|&entry| program.name_of(entry).to_owned());
    names.zip(reports.into_iter().map(|report| report.1)).collect()
}

/// Adds the entry's recipe, its name and its corpus.
fn complete(report: &mut Report, Run { program, shared, .. }: &Run, search: &Running, is_table: bool) {
    let (entry, semantics) = (program.entries[search.position], &search.rounds.current.semantics);
    let recipe = || recipe::recipe_of(program, semantics);
    if !is_table {
        report.add_recipe(recipe);
    } else if !semantics.equalities.is_empty() || semantics.address_reuse != program.semantics.address_reuse {
        report.add_own_recipe(recipe);
    }
    let file =
        program.module.functions[entry].place.map(|place| program.module.files[place.file].path.as_str());
    report.set_entry(program.name_of(entry), file);
    match &search.file_parameter {
        Some(parameter) if shared.arguments.output.out.is_some() => {
            report.corpus = search.corpus.iter().filter_map(|script| parameter.bytes_of(script)).collect();
        }
        None if !shared.arguments.corpus.is_empty() => {
            let message = format!(
                "`--corpus` is not used, since `{}` takes no string and no buffer of bytes",
                program.name_of(entry)
            );
            report.warn(Remark::new("unused-corpus", message));
        }
        _ => {}
    }
}

pub fn report_of(
    run: &Run,
    (task, entry): (&Task, FunctionId),
    findings: &mut Findings,
    elapsed: Duration,
) -> Report {
    let Shared { arguments, ref baseline, limits, .. } = *run.shared;
    let exhibits = arguments.output.out.as_ref().map(|_| evidence::exhibits(task, findings));
    let assume = run.program.dialect.assume_in(&task.module);
    let mut report = Report::new(findings, Some((&task.module, assume)), limits, elapsed);
    report.name_suppressors(
        findings.suppressed.iter().map(|violation| baseline.suppresses(&task.module, violation)),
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
    Run { shared: Shared { arguments, baseline, seeds, .. }, program, manner, jobs }: &Run,
    (entry, round): (FunctionId, Round),
    running: &Running,
) -> Worker<()> {
    let CheckArguments { seed, show_states, no_matching, no_reduction, no_mutation, panic_in, .. } =
        **arguments;
    let (jobs, keep_going) = ((jobs / program.entries.len()).max(1), round.is_main() && manner.keeps_going);
    let (engines, slices, is_passed_over) = (manner.engines, manner.slices, manner.is_passed_over.clone());
    let (program, baseline, dump_queries, is_moot) =
        (program.clone(), baseline.clone(), arguments.dump_queries.clone(), manner.is_moot.clone());
    let takes_file = running.file_parameter.is_some() && round.is_main();
    let corpus = if round.is_main() { running.corpus.clone() } else { Vec::new() };
    let (task, dictionary, started) =
        (running.task.clone(), seeds.tokens.clone(), supervisor.started() + running.started);
    supervisor.start(deadline, move |results, deliver| {
        round.watch(results, move || is_moot());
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
                    is_passed_over.as_ref().is_some_and(|test| test(module, violation))
                        || baseline.suppresses(module, violation).is_some()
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
        search(task, results, (engines, jobs), slices, deliver);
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
