//! Checks an entry of a program that has contracts or quantifiers.
//!
//! First comes a *modular* proof, in which contracts stand for calls and loops, and then one of each contract that it has
//! used. Only a search of the real code can give `unsafe`, so that follows if a proof fails.

use std::sync::Arc;
use std::time::Instant;

use cinch_engines::Task;
use cinch_front::names_function;
use cinch_ir::Kind;
use cinch_passes::contracts::{CONTRACT_OF, LOOP_INPUT};
use cinch_report::{Remark, Report};
use cinch_verdict::{
    Assumption, Fault, Findings, Input, InputSource, Location, Statistics, Stop, StopReason, Verdict,
    Violation,
};
use itertools::Itertools;

use crate::error::Error;
use crate::load::Program;
use crate::recipe;
use crate::rounds::{Budget, Outcome};
use crate::search::{self, Manner, Run, Shared};

/// Of what is left, for one modular proof. With only quantifiers, the real code may be as easy.
const SHARE_WITH_CONTRACTS: f64 = 0.85;
const SHARE_WITH_QUANTIFIERS: f64 = 0.4;
/// For the search of the real code, once `safe` is ruled out.
const SHARE_TO_CONFIRM: f64 = 0.3;
const MOST_SHOWN_VALUES: usize = 6;

struct Checker<'a> {
    shared: &'a Shared<'a>,
    deadline: Instant,
    work_left: u64,
    statistics: Statistics,
    proved: Vec<String>,
    assumptions: Vec<Assumption>,
}

/// Why there is no modular proof.
struct Failure {
    stops: Vec<Stop>,
    /// A contract is at fault, so that no proof of the real code makes up for it.
    is_final: bool,
}

/// Each gets an equal share of the time that is left when it starts.
pub fn entries(program: &Arc<Program>, shared: &Shared, budget: Budget) -> Vec<(String, Report)> {
    let (started, count) = (Instant::now(), program.entries.len());
    let report_of = |(position, &entry): (usize, _)| {
        let time = budget.time.saturating_sub(started.elapsed()) / (count - position) as u32;
        let report = check(program, position, shared, Budget { time, ..budget.share(1.0 / count as f64) });
        (program.name_of(entry).to_owned(), report.unwrap_or_else(|error| error.report()))
    };
    program.entries.iter().enumerate().map(report_of).collect()
}

fn check(program: &Arc<Program>, position: usize, shared: &Shared, budget: Budget) -> Result<Report, Error> {
    let started = Instant::now();
    let (statistics, proved, assumptions) = Default::default();
    let mut checker = Checker {
        shared,
        deadline: started + budget.time,
        work_left: budget.work,
        statistics,
        proved,
        assumptions,
    };
    let name = program.name_of(program.entries[position]);
    let (run, mut outcome, failure) = match checker.prove(program, name)? {
        Ok((run, outcome)) => (run, outcome, None),
        Err(failure) => {
            let mut real = (**program).clone();
            real.entries = vec![program.entries[position]];
            let (run, outcome) =
                checker.search(real, if failure.is_final { SHARE_TO_CONFIRM } else { 1.0 }, true)?;
            (run, outcome, Some(failure))
        }
    };
    let (findings, is_modular) = (&mut outcome.findings, failure.is_none());
    let mut stops = checker.accept_or_refuse(&run.program);
    if let Some(name) = outcome.task.as_ref().and_then(|task| accepted_body_at_fault(program, task, findings))
    {
        (findings.verdict, findings.violations) = (Verdict::Unknown, Vec::new());
        stops.extend(failure.iter().flat_map(|own| own.stops.clone()));
        let what =
            format!("a run through the body of `{name}`, which fails, although its contract is accepted");
        stops.extend(stops.is_empty().then(|| StopReason::Unsupported(what).into()));
    }
    stops.extend(
        failure
            .filter(|own| own.is_final || findings.verdict == Verdict::Unknown)
            .into_iter()
            .flat_map(|own| own.stops),
    );
    if findings.verdict != Verdict::Unsafe && !stops.is_empty() {
        // The search of the real code was cut short on purpose.
        let is_explained = stops.iter().any(|stop| !stop.reason.is_limit());
        stops.extend(
            findings.stops.drain(..).filter(|stop| !is_explained || stop.reason == StopReason::Interrupted),
        );
        (findings.verdict, findings.stops) = (Verdict::Unknown, stops.into_iter().dedup().collect());
        (findings.cycles, findings.obstacle, findings.checks) = (Vec::new(), None, None);
    }
    let earlier = if is_modular { checker.assumptions } else { Vec::new() };
    findings.assumptions =
        findings.assumptions.drain(..).chain(earlier).chain(accepted_in(&run.program)).fold(
            Vec::new(),
            |mut all, own| {
                all.extend((!all.contains(&own)).then_some(own));
                all
            },
        );
    let Statistics { slice, decided_by, .. } = findings.statistics;
    let translation_time = started.duration_since(shared.started);
    findings.statistics = Statistics {
        slice,
        decided_by,
        translation_time,
        clang_time: program.clang_time,
        search_time: started.elapsed(),
        ..checker.statistics
    };
    let (entry, elapsed) =
        (run.program.entries[0], if program.entries.len() == 1 { shared.started } else { started }.elapsed());
    let mut report = match &outcome.task {
        Some(task) => search::report_of(&run, (task, entry), findings, elapsed),
        None => Report::new(findings, None, shared.limits, elapsed),
    };
    let module = &run.program.module;
    report.set_entry(name, module.functions[entry].place.map(|place| module.files[place.file].path.as_str()));
    let recipe = || {
        recipe::recipe_of(program, outcome.task.as_ref().map_or(&program.semantics, |task| &task.semantics))
    };
    if program.entries_form_a_table() {
        report.add_own_recipe(recipe)
    } else {
        report.add_recipe(recipe)
    }
    if is_modular && !checker.proved.is_empty() {
        let names = checker.proved.iter().sorted().map(|name| format!("`{name}`")).join(", ");
        report.note(Remark::new(
            "contracts",
            format!("these functions are proved against their contracts: {names}"),
        ));
    }
    Ok(report)
}

/// A proof that accepts a contract says nothing of the body, which may be no more than a placeholder.
fn accepted_body_at_fault<'t>(program: &Program, task: &'t Task, findings: &Findings) -> Option<&'t str> {
    let accepted_around = |violation: &Violation| {
        let functions = violation.callers.iter().chain([&violation.location]).filter_map(|own| own.function);
        let mut names = functions.map(|id| task.module.functions[id].name.as_str());
        names.find(|name| names_function(&program.plan.contracts.accepted, name) && !program.enforces(name))
    };
    findings.violations.iter().map(accepted_around).reduce(Option::and)?
}

fn accepted_in(program: &Program) -> impl Iterator<Item = Assumption> {
    let names = program
        .reliance
        .replaced
        .iter()
        .map(|own| program.name_of(own.0))
        .filter(|name| program.accepts_contract_of(name));
    names.map(|name| Assumption::Environment(format!("`{name}` keeps its contract")))
}

impl<'a> Checker<'a> {
    fn search(&mut self, program: Program, share: f64, is_real: bool) -> Result<(Run<'a>, Outcome), Error> {
        let Self { shared, deadline, work_left, .. } = *self;
        let usual = Manner::of(shared);
        let manner = Manner {
            keeps_going: is_real && usual.keeps_going,
            has_head_start: is_real && usual.has_head_start,
            ..usual
        };
        let run = Run { shared, program: Arc::new(program), manner, jobs: shared.jobs };
        let budget =
            Budget { time: deadline.saturating_duration_since(Instant::now()), work: work_left }.share(share);
        let outcome = search::alone(&run, budget, &mut Vec::new())?.0;
        self.statistics.add_round(&outcome.findings.statistics);
        self.work_left -=
            if work_left == u64::MAX { 0 } else { outcome.findings.statistics.work.min(work_left) };
        Ok((run, outcome))
    }

    /// A contract with no body cannot be proved, so the user must accept it.
    fn accept_or_refuse(&self, program: &Program) -> Vec<Stop> {
        let bodyless =
            program.reliance.replaced.iter().filter(|own| !own.1).map(|own| program.name_of(own.0));
        bodyless
            .filter(|name| !program.accepts_contract_of(name))
            .map(|name| StopReason::ContractWithNoBody(name.into()).into())
            .collect()
    }

    /// Proves the entry, and then each contract that a proof has used. Yields the entry's proof.
    fn prove(
        &mut self,
        program: &Program,
        entry: &str,
    ) -> Result<Result<(Run<'a>, Outcome), Failure>, Error> {
        let (mut due, mut first) = (vec![entry.to_owned()], None);
        if !program.has_modular_proof() {
            return Ok(Err(Failure { stops: Vec::new(), is_final: false }));
        }
        let mut done = 0;
        while let Some(name) = due.get(done).cloned() {
            let modular = program.modular_for(&name, done > 0)?;
            let needs_proof = |&(id, has_body): &(_, bool)| {
                Some(modular.name_of(id)).filter(|name| has_body && !program.accepts_contract_of(name))
            };
            let enforced: Vec<String> =
                modular.reliance.enforced.iter().map(|&id| modular.name_of(id).to_owned()).collect();
            let is_covered = |name: &&str| {
                enforced.iter().any(|own| own == name)
                    && (done > 0 || name == &entry || program.enforces(name))
            };
            let used: Vec<String> = modular
                .reliance
                .replaced
                .iter()
                .filter_map(needs_proof)
                .filter(|name| !is_covered(name))
                .map(str::to_owned)
                .collect();
            due = due.into_iter().chain(used).unique().collect();
            let unproved = self.accept_or_refuse(&modular);
            if !unproved.is_empty() && done > 0 {
                return Ok(Err(Failure { stops: unproved, is_final: true }));
            }
            let share =
                if program.reliance.has_contracts { SHARE_WITH_CONTRACTS } else { SHARE_WITH_QUANTIFIERS };
            let (run, outcome) = self.search(modular, share, false)?;
            if outcome.findings.verdict != Verdict::Safe {
                return Ok(Err(failure_of(&outcome, (done > 0).then_some(&name))));
            }
            self.proved.extend(enforced);
            self.assumptions
                .extend(outcome.findings.assumptions.iter().cloned().chain(accepted_in(&run.program)));
            first.get_or_insert((run, outcome));
            done += 1;
        }
        Ok(Ok(first.expect("the entry is due")))
    }
}

/// `callee` is the function whose contract the entry's proof needs, if the outcome is about one.
fn failure_of(Outcome { findings, task }: &Outcome, callee: Option<&String>) -> Failure {
    let Findings { violations, suppressed, stops, .. } = findings;
    // Another program numbers its functions anew.
    let stop = |reason, at: Location| Stop { reason, location: Location { function: None, ..at } };
    let Some((suspect, task)) = violations.first().or(suppressed.first()).zip(task.as_deref()) else {
        let unproved =
            callee.map(|name| StopReason::UnprovedContract { function: name.clone(), fault: None }.into());
        return Failure {
            stops: unproved
                .into_iter()
                .chain(stops.iter().map(|own| stop(own.reason.clone(), own.location)))
                .collect(),
            is_final: false,
        };
    };
    let made_up: Vec<(String, &Input)> = suspect
        .inputs
        .iter()
        .rev()
        .filter_map(|input| Some((contract_behind(task, input)?, input)))
        .collect();
    // A contract cannot speak of these two.
    let is_expressible = !matches!(suspect.fault.kind(), Kind::Uninitialized | Kind::MemoryLeak);
    let reason = match callee {
        _ if !made_up.is_empty() => StopReason::WeakContract {
            contracts: made_up.iter().map(|own| &own.0).unique().take(MOST_SHOWN_VALUES).join(" or "),
            fault: describe(suspect, made_up.iter().map(|own| own.1)),
        },
        Some(name) => StopReason::UnprovedContract {
            function: name.clone(),
            fault: Some(describe(suspect, suspect.inputs.iter().rev())),
        },
        None => return Failure { stops: Vec::new(), is_final: false },
    };
    Failure { stops: vec![stop(reason, suspect.location)], is_final: is_expressible }
}

/// The contract that has allowed this value, if one has.
fn contract_behind(Task { module, .. }: &Task, input: &Input) -> Option<String> {
    let InputSource::Call(source) = &input.source else { return None };
    let function = &module.functions[input.location.function?].name;
    match function.strip_prefix(CONTRACT_OF) {
        Some(name) if source == "__cinch_replace" => Some(format!("the contract of `{name}`")),
        None if source == "__cinch_replace" || source == LOOP_INPUT => {
            let place = input.location.place?;
            Some(format!("the contract of the loop at {}:{}", module.files[place.file].path, place.line))
        }
        _ => None,
    }
}

/// The inputs come latest first.
fn describe<'v>(suspect: &Violation, inputs: impl Iterator<Item = &'v Input>) -> String {
    let what = match &suspect.fault {
        Fault::Library { kind: Kind::Assertion, message } => format!("here {message}"),
        fault => format!("`{}` can happen here", fault.kind()),
    };
    let values = inputs.filter_map(|input| Some(format!("{} = {}", input.name.as_ref()?, input.value)));
    match values.take(MOST_SHOWN_VALUES).collect_vec().into_iter().rev().join(", ") {
        values if values.is_empty() => what,
        values => format!("{what}, with {values}"),
    }
}
