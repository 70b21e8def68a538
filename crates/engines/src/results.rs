//! What the engines have found so far. It can be read at any moment, so a run that is cut off loses nothing.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::atomic::AtomicBool;
use std::sync::{Arc, Mutex, MutexGuard, OnceLock};

use cinch_ir::{Kind, KindSet, Linkage};
use cinch_semantics::{AddressReuse, Bodyless};
use cinch_values::{Observations, Script};
use cinch_verdict::{
    Assumption, Blocker, Checks, Coverage, Findings, Input, InputSource, Lessons, Location, Method, Obstacle,
    SliceRefusal, SliceStatistics, Statistics, Stop, StopReason, Verdict, Violation, Warning,
};

use crate::control::Control;
use crate::pressure::Supply;
use crate::proof::Lemmas;
use crate::proof::Proof;
use crate::replay::Confirmed;
use crate::tally::Assumptions;
use crate::{Task, lock};

/// How many places are listed for one reason to stop.
const MOST_PLACES_PER_REASON: usize = 3;

#[derive(Default)]
struct Entries {
    violations: Vec<Violation>,
    suppressed: Vec<Violation>,
    coverage: Coverage,
    discharged: Option<Checks>,
    /// The analyses have proved an assertion, so a search need not come to any.
    has_discharged_assertion: bool,
    checks: Option<Checks>,
    lemmas: Option<Arc<Lemmas>>,
    covered_bytes: Option<u64>,
    stops: BTreeMap<StopReason, BTreeSet<Location>>,
    proof: Option<Proof>,
    obstacles: Vec<Obstacle>,
    /// The first place at which each kind of undefined behaviour ended a path.
    undefined: BTreeMap<Kind, Location>,
    slice_refusal: Option<SliceRefusal>,
    observations: Observations,
    /// What the run of every violation took for granted. One of them may break what only other paths did.
    confirmed_assumptions: Option<BTreeSet<String>>,
    /// Each worker's own.
    statistics: BTreeMap<usize, Statistics>,
    slice: SliceStatistics,
    decided_by: Option<Method>,
    failures: Vec<(Option<Method>, String)>,
}

/// Is given what the engines have learnt, whether a proof is ruled out already, and the work so far.
type Enough = Box<dyn Fn(&Lessons, bool, u64) -> bool + Send + Sync>;

#[derive(Default)]
pub struct Results {
    control: Arc<Control>,
    entries: Mutex<Entries>,
    is_enough: OnceLock<Enough>,
    /// What each fuzzer has found new, with its worker's number.
    corpus: Mutex<Vec<(usize, Script)>>,
}

impl Results {
    fn entries(&self) -> MutexGuard<'_, Entries> {
        lock(&self.entries)
    }

    pub(crate) fn control(&self) -> &Arc<Control> {
        &self.control
    }

    /// Tells every engine to end. The first reason given is the one that is reported.
    pub fn cancel(&self, reason: StopReason) {
        self.control.cancel(reason);
    }

    /// Ends the search as soon as this holds, to make way for the next.
    pub fn end_when(&self, is_enough: impl Fn(&Lessons, bool, u64) -> bool + Send + Sync + 'static) {
        self.is_enough.get_or_init(|| Box::new(is_enough));
    }

    /// For an engine that has panicked, or else for the slicer.
    pub fn note_failure(&self, method: Option<Method>, message: String) {
        let failures = &mut self.entries().failures;
        if failures.iter().all(|known| known.0 != method) {
            failures.push((method, message));
        }
    }

    pub(crate) fn engine_failure(&self) -> Option<String> {
        self.entries().failures.iter().find(|failure| failure.0.is_some()).map(|failure| failure.1.clone())
    }

    pub fn refuse_slice(&self, refusal: SliceRefusal) {
        self.entries().slice_refusal = Some(refusal);
    }

    /// The checks count only if no run can leave what cinch models.
    pub fn note_slice(&self, statistics: SliceStatistics, checks: Checks, is_modelled: bool) {
        let mut entries = self.entries();
        entries.has_discharged_assertion =
            checks.iter().any(|(kind, _, is_proved)| kind == Kind::Assertion && is_proved);
        (entries.slice, entries.discharged) = (statistics, is_modelled.then_some(checks));
    }

    /// What the analyses have proved before the search.
    pub(crate) fn discharged(&self) -> Option<Checks> {
        self.entries().discharged.clone()
    }

    pub(crate) fn note_covered(&self, input_bytes: u64) {
        self.entries().covered_bytes = Some(input_bytes);
    }

    /// Takes a table that holds of the whole program in this round. What it takes for granted, such as that no
    /// allocation fails, must have been published as [`Lessons`] before.
    pub fn note_checks(&self, checks: Checks) {
        match &mut self.entries().checks {
            Some(known) => known.refine(&checks),
            first => *first = Some(checks),
        }
    }

    pub(crate) fn note_lemmas(&self, lemmas: Lemmas) {
        self.entries().lemmas = Some(lemmas.into());
    }

    pub(crate) fn lemmas(&self) -> Option<Arc<Lemmas>> {
        self.entries().lemmas.clone()
    }

    pub fn is_cancelled(&self) -> bool {
        self.control.is_cancelled()
    }

    /// Whether the engines need be waited for only a moment longer.
    pub fn is_report_due(&self) -> bool {
        self.control.is_report_due()
    }

    /// A flag that [`Self::cancel`] sets, for the parts that are given no [`Results`].
    pub fn interrupt(&self) -> Arc<AtomicBool> {
        self.control.interrupt()
    }

    pub fn set_memory_supply(&self, supply: Supply) {
        self.control.pressure.set(supply);
    }

    pub(crate) fn is_short_of_memory(&self) -> bool {
        self.control.pressure.is_short()
    }

    /// Records a reason why the verdict cannot be `safe`.
    pub fn stop(&self, stop: Stop) {
        let mut entries = self.entries();
        if entries.proof.as_ref().is_some_and(|proof| is_overruled(&stop.reason, proof)) {
            return;
        }
        let places = entries.stops.entry(stop.reason).or_default();
        if places.len() < MOST_PLACES_PER_REASON {
            places.insert(stop.location);
        }
    }

    /// Keeps one violation of each identity.
    pub(crate) fn report(&self, mut confirmed: Confirmed, method: Method, task: &Task) {
        let own = std::mem::take(&mut confirmed.assumptions);
        let violation = Violation { found_after: task.started.elapsed(), ..confirmed.into_violation() };
        let key = Violation::identity;
        if task.is_suppressed.as_ref().is_some_and(|is_suppressed| is_suppressed(&task.module, &violation)) {
            let mut entries = self.entries();
            // No proof counts beside a stop.
            entries
                .stops
                .entry(StopReason::Suppressed(violation.fault.kind()))
                .or_default()
                .insert(violation.location);
            if entries.suppressed.iter().all(|known| key(known) != key(&violation)) {
                entries.suppressed.push(violation);
            }
            return;
        }
        let mut entries = self.entries();
        let is_known = |known| !task.keep_going || key(known) == key(&violation);
        if !entries.violations.iter().any(is_known) {
            entries.violations.push(violation);
            entries
                .confirmed_assumptions
                .get_or_insert_with(|| own.clone())
                .retain(|text| own.contains(text));
            entries.decided_by.get_or_insert(method);
        }
        drop(entries);
        if !task.keep_going {
            self.control.settle();
        }
    }

    /// A proof with gaps is none, but it shows that there is no more to find.
    pub(crate) fn prove(&self, proof: Proof, method: Method) {
        let Assumptions { gaps, lessons, used_bare_address: _ } = proof.assumptions();
        self.entries().observations.lessons.include(lessons);
        if !gaps.is_empty() {
            gaps.iter().for_each(|gap| self.stop(gap.clone()));
            return self.control.settle();
        }
        let mut entries = self.entries();
        entries.stops.retain(|reason, _| !is_overruled(reason, &proof));
        // What another engine could not follow is for that one to explain.
        if entries.proof.is_none() && entries.stops.is_empty() {
            entries.proof = Some(proof);
            entries.decided_by.get_or_insert(method);
            drop(entries);
            self.control.settle();
        }
    }

    /// Unlike a stop, it leaves other proofs possible.
    pub(crate) fn note_obstacle(&self, obstacle: Obstacle) {
        self.entries().obstacles.push(obstacle);
    }

    /// It is only worked out for a run that may end as `unknown`.
    pub(crate) fn note_coverage(&self, coverage: impl FnOnce() -> Coverage) {
        if !self.control.is_settled() {
            let lines = coverage().lines;
            let known = &mut self.entries().coverage.lines;
            lines.into_iter().for_each(|(line, was_run)| *known.entry(line).or_default() |= was_run);
        }
    }

    pub(crate) fn add_to_corpus(&self, worker: usize, script: Script) {
        lock(&self.corpus).push((worker, script));
    }

    /// What others have added since the worker last asked. `known` counts what it has been through.
    pub(crate) fn news_for(&self, worker: usize, known: &mut usize) -> Vec<Script> {
        let corpus = lock(&self.corpus);
        let news = &corpus[std::mem::replace(known, corpus.len())..];
        news.iter().filter(|entry| entry.0 != worker).map(|entry| entry.1.clone()).collect()
    }

    /// The inputs with which the fuzzers have come somewhere new. None has a fault that they saw.
    pub fn corpus(&self) -> Vec<Script> {
        self.news_for(usize::MAX, &mut 0)
    }

    pub(crate) fn note_undefined(&self, kind: Kind, location: Location) {
        self.entries().undefined.entry(kind).or_insert(location);
    }

    pub(crate) fn publish(
        &self,
        worker: usize,
        observations: &Observations,
        update: impl FnOnce(&mut Statistics),
    ) {
        let mut entries = self.entries();
        entries.observations.include(observations);
        update(entries.statistics.entry(worker).or_default());
        let is_proof_ruled_out = entries.stops.keys().any(|reason| !is_limit_of_one_engine(reason));
        if self.is_enough.get().is_some_and(|is_enough| {
            is_enough(&entries.observations.lessons, is_proof_ruled_out, self.control.work())
        }) {
            drop(entries);
            self.control.settle();
        }
    }

    pub fn statistics(&self) -> Statistics {
        let entries = self.entries();
        let mut sum = Statistics {
            slice: entries.slice,
            decided_by: entries.decided_by,
            work: self.control.work(),
            method_times: self.control.times(),
            ..Default::default()
        };
        entries.statistics.values().for_each(|own| sum.add_counts(own));
        sum
    }

    /// The findings so far. There is no task if the run ended before the program was ready.
    pub fn findings(&self, checked: KindSet, task: Option<&Task>) -> Findings {
        let statistics = self.statistics();
        let entries = self.entries();
        let proof =
            entries.proof.as_ref().filter(|proof| entries.stops.is_empty() && proof.covers(checked, task));
        let verdict = match proof {
            _ if !entries.violations.is_empty() => Verdict::Unsafe,
            Some(_) => Verdict::Safe,
            None => Verdict::Unknown,
        };
        let cancellation = self.control.cancellation().filter(|_| entries.proof.is_none()).map(Stop::from);
        let is_cut_off = cancellation.is_some();
        let recorded = entries.stops.iter().flat_map(|(reason, places)| {
            places.iter().map(|&location| Stop { reason: reason.clone(), location })
        });
        let mut stops: Vec<Stop> = cancellation.into_iter().chain(recorded).collect();
        stops.retain(|stop| verdict == Verdict::Unknown || stop.reason != StopReason::OnlyFuzzed);
        for gap in entries.observations.gaps.iter().filter(|_| verdict == Verdict::Unknown) {
            let alike = stops.iter().filter(|stop| stop.reason == gap.reason);
            if alike.count() < MOST_PLACES_PER_REASON && !stops.contains(gap) {
                stops.push(gap.clone());
            }
        }
        let is_telling = |warning: &Warning| {
            !(matches!(warning, Warning::NoAssertionReached) && entries.has_discharged_assertion)
        };
        let mut findings = Findings {
            verdict,
            checked,
            violations: entries.violations.clone(),
            suppressed: entries.suppressed.clone(),
            coverage: entries.coverage.clone(),
            discharged: entries.discharged.clone(),
            checks: entries.checks.clone(),
            covered_bytes: (entries.covered_bytes)
                .filter(|_| verdict == Verdict::Unknown && entries.observations.gaps.is_empty()),
            stops,
            cycles: proof.map(|proof| proof.cycles().to_vec()).unwrap_or_default(),
            obstacle: entries.obstacle(is_cut_off).filter(|_| verdict == Verdict::Unknown),
            assumptions: Vec::new(),
            warnings: proof.and_then(Proof::vacuity).filter(is_telling).into_iter().collect(),
            lessons: entries.observations.lessons.clone(),
            slice_refusal: entries.slice_refusal,
            statistics,
        };
        let failures = entries.failures.iter().cloned();
        findings.warnings.extend(failures.map(|(method, message)| Warning::Failure { method, message }));
        if let Some(task) = task {
            add_caveats(&mut findings, task, &entries);
        }
        findings
    }
}

impl Entries {
    /// The first of those that say the most. A check that another method has proved is no obstacle.
    fn obstacle(&self, is_cut_off: bool) -> Option<Obstacle> {
        let stands = |obstacle: &&Obstacle| match obstacle.blocker {
            Blocker::Check(kind, location) => {
                self.discharged.iter().chain(&self.checks).all(|checks| checks.may_fail(kind, location))
            }
            // Shape analysis suits few programs. That it cannot follow one matters only if it has run alone.
            Blocker::Stop(StopReason::Unsupported(_), _) => obstacle.passed_checks.is_some() || !is_cut_off,
            Blocker::Stop(..) | Blocker::Ranking | Blocker::Time => true,
        };
        let worth = |obstacle: &&Obstacle| match obstacle.blocker {
            Blocker::Time => (0, obstacle.passed_checks),
            Blocker::Stop(..) => (1, obstacle.passed_checks),
            Blocker::Check(..) | Blocker::Ranking => (2, obstacle.passed_checks),
        };
        self.obstacles.iter().rev().filter(stands).max_by_key(worth).cloned()
    }
}

/// Such a stop says nothing against another engine's proof.
fn is_limit_of_one_engine(reason: &StopReason) -> bool {
    matches!(reason, StopReason::HugePath | StopReason::SolverGaveUp)
}

fn is_overruled(reason: &StopReason, proof: &Proof) -> bool {
    use StopReason::{InexactModel, ReplayFailed, UncheckedFault, Unsupported};
    is_limit_of_one_engine(reason)
        || proof.passes_unknown_memory()
            && matches!(reason, Unsupported(_) | UncheckedFault(_) | InexactModel(_) | ReplayFailed(_))
}

fn add_caveats(findings: &mut Findings, task: &Task, entries: &Entries) {
    let Task { module, semantics, .. } = task;
    let Findings { assumptions, warnings, .. } = findings;
    // A size that is too large fails whatever the policy.
    let mut inputs = entries.violations.iter().flat_map(|violation| &violation.inputs);
    let has_failure = inputs.any(|input| {
        matches!(input.source, InputSource::Failure(_)) && input.value.starts_with(Input::SHORTAGE)
    });
    if entries.observations.allocated && !has_failure {
        assumptions.push(if semantics.malloc_may_fail() {
            Assumption::SetUpSucceeds
        } else {
            Assumption::AllocationSucceeds
        });
    }
    if entries.observations.compared_addresses && semantics.address_reuse == AddressReuse::Never {
        assumptions.push(Assumption::AddressesNotReused);
    }
    assumptions.extend(
        semantics.policies.excludes_unchecked_faults.then_some(Assumption::NoOtherUndefinedBehaviour),
    );
    for &function in &entries.observations.external_calls {
        let function = module.functions[function].name.clone();
        warnings.push(Warning::NoBody { function: function.clone() });
        assumptions.push(Assumption::External { function, may_write: semantics.bodyless != Bodyless::Pure });
    }
    let environment = entries.confirmed_assumptions.as_ref().unwrap_or(&entries.observations.assumptions);
    assumptions.extend(environment.iter().cloned().map(Assumption::Environment));
    // The C library's own have no size, and a path that looks into one gives `unknown`.
    let undefined = module.globals.values().filter(|global| {
        global.initializer.is_none()
            && global.linkage != Linkage::Weak
            && !global.name.starts_with("__cinch_")
    });
    assumptions.extend(undefined.map(|global| Assumption::UndefinedVariable(global.name.clone())));
    warnings.extend(entries.undefined.iter().map(|(&kind, &location)| Warning::Undefined { kind, location }));
    let translation = module.warnings.iter();
    warnings.extend(
        translation
            .map(|warning| Warning::Translation { place: warning.place, message: warning.message.clone() }),
    );
}
