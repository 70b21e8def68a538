//! `cinch check`: loads the program once, and searches it from each entry.

use std::sync::Arc;
use std::time::Duration;

use cinch_engines::Results;
use cinch_report::{Baseline, Report};

use crate::arguments::{CheckArguments, Shard};
use crate::error::{Error, read_text};
use crate::library::{Surface, Wishes};
use crate::load::{Program, every_core};
use crate::plan::Plan;
use crate::rounds::Budget;
use crate::search::{self, Manner, Run, Shared};
use crate::seeds::Seeds;
use crate::supervisor::{Stage, Supervisor};
use crate::{digests, modular, recipe};

/// What the caller settles, and not the arguments.
#[derive(Clone, Copy)]
pub struct Setting {
    pub shows_progress: bool,
    pub jobs: Option<usize>,
    /// It counts if it is the shorter.
    pub timeout: Option<Duration>,
    pub shard: Option<Shard>,
}

impl Setting {
    pub const QUIET: Self = Self { shows_progress: false, jobs: None, timeout: None, shard: None };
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
    let ((plan, warning), baseline) =
        (Plan::new(&arguments.program, &arguments.api)?, Arc::new(baseline_of(arguments)?));
    let seeds = Seeds::read(arguments)?;
    if let Some(path) = &arguments.dump_queries {
        std::fs::create_dir_all(path).map_err(|source| Error::Unwritable { path: path.clone(), source })?;
    }
    if arguments.show_states || !setting.shows_progress {
        supervisor.hide_progress();
    }
    let jobs = setting.jobs.or(arguments.jobs()).unwrap_or_else(every_core);
    let (checked, wishes) = (plan.semantics.checked, Wishes::of(arguments));
    let mut loader =
        [supervisor
            .start(timeout, move |results, deliver| deliver(Loaded::of(plan, &wishes, jobs, results)))];
    let mut report = match supervisor.wait(&mut loader, Stage::Compiling).1 {
        Some(Ok(loaded)) => {
            let (limits, started) = (supervisor.limits, supervisor.started());
            loaded.check(
                supervisor,
                &Shared { arguments, baseline, seeds, jobs, limits, started },
                setting.shard,
            )?
        }
        Some(Err(error)) if !loader[0].results.is_cancelled() => return Err(error),
        _ => {
            let findings = loader[0].results.findings(checked, None);
            Report::new(&findings, None, supervisor.limits, supervisor.elapsed())
        }
    };
    warning.into_iter().for_each(|warning| report.warn(warning));
    Ok(report)
}

/// The entries that runs start in, and those that clients call.
struct Loaded {
    program: Option<Program>,
    surface: Option<Surface>,
    is_table: bool,
}

impl Loaded {
    fn of(plan: Plan, wishes: &Wishes, jobs: usize, results: &Results) -> Result<Self, Error> {
        if !plan.headers.is_empty() {
            let surface = Surface::of_headers(plan, wishes, jobs, results.interrupt())?;
            return Ok(Self { program: None, surface: Some(surface), is_table: true });
        }
        let mut program = Program::load(plan, jobs, results.interrupt())?;
        let is_table = program.entries_form_a_table();
        Ok(Self {
            surface: Surface::take_from(&mut program, wishes, jobs)?,
            program: Some(program),
            is_table,
        })
    }

    /// The same for all shards of one check.
    fn digest(&self) -> String {
        let sources = self
            .program
            .iter()
            .map(|own| &own.sources)
            .chain(self.surface.iter().map(|own| &own.library().sources));
        let parts: Vec<&str> = sources.flatten().map(|source| source.digest.as_str()).collect();
        let count = self
            .program
            .iter()
            .map(|own| own.entries.len())
            .chain(self.surface.iter().map(Surface::count))
            .sum::<usize>();
        digests::digest(format!("{count} {parts:?}").as_bytes())
    }

    fn check(
        mut self,
        mut supervisor: Supervisor,
        shared: &Shared,
        shard: Option<Shard>,
    ) -> Result<Report, Error> {
        let (digest, is_table) = (self.digest(), self.is_table || shard.is_some());
        if let Some(shard) = shard {
            let before = self.program.as_ref().map_or(0, |program| program.entries.len());
            self.surface.iter_mut().for_each(|surface| surface.keep_share(shard, before));
            self.program
                .iter_mut()
                .for_each(|program| program.entries = shard.share_of(std::mem::take(&mut program.entries)));
        }
        let (program, others) = (self.program.map(Arc::new), self.surface.as_ref().map_or(0, Surface::count));
        let (mut reports, mut work) = (Vec::new(), shared.arguments.max_work.unwrap_or(u64::MAX));
        if let Some(program) = program.clone().filter(|program| !program.entries.is_empty()) {
            let count = program.entries.len();
            let budget =
                Budget { time: shared.time_left(), work }.share(count as f64 / (count + others) as f64);
            reports = if program.has_contracts() {
                supervisor.hide_progress();
                modular::entries(&program, shared, budget)
            } else {
                let run = Run { shared, program, manner: Manner::of(shared), jobs: shared.jobs };
                search::entries(&mut supervisor, &run, budget, is_table)
            };
            work -= if work == u64::MAX { 0 } else { budget.work };
        }
        drop(supervisor);
        if let Some(surface) = &self.surface {
            let is_mixed = !reports.is_empty();
            reports.extend(surface.check(shared, Budget { time: shared.time_left(), work })?);
            if is_mixed {
                reports.sort_by(|first, second| first.0.cmp(&second.0));
            }
        }
        let mut report = match is_table {
            true => Report::of_entries(reports, shared.started.elapsed()),
            false if others == 0 => return Ok(reports.remove(0).1),
            false => reports.remove(0).1.taking(shared.started.elapsed()),
        };
        match program {
            Some(program) => report.add_recipe(|| recipe::recipe_of(&program, &program.semantics)),
            None => report.share_first_recipe(),
        }
        shard.into_iter().for_each(|shard| report.set_shard(shard.index, shard.count, digest.clone()));
        Ok(report)
    }
}
