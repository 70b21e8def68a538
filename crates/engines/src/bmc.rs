//! Bounded model checking (BMC) with state merging: all paths at once, to bounds that grow until no execution reaches one.
//!
//! Reference: CBMC (`diffblue/cbmc`, `doc/cprover-manual/cbmc-unwinding.md`). Our cuts are its unwinding assertions. Nobody
//! chooses the bounds here: each cut that the solver can reach deepens its own loop or recursion, in one incremental solver.
//! Iterations that no execution can leave do not count against a bound.
//!
//! `docs/internals/engines.md` explains the method.

use std::cell::Cell;
use std::rc::Rc;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use cinch_machine::Machine;
use cinch_smt::{Answer, BinaryOp, Incremental, Model, Relaxation, TermId};
use cinch_state::Schedule;
use cinch_values::{Ending, Merged};
use cinch_verdict::{Identity, Location, Method, SliceRefusal};
use rustc_hash::FxHashSet;

use crate::Tuning;
use crate::accounting::PathAccounting;
use crate::cores::CpuLease;
use crate::engine::{Context, Engine, Stage};
use crate::subject::{Mode, Subject};
use crate::unroll::{Bounds, Cut, Failure, Obligation, Pass, Unrolling};

/// The least work that a question gets before it is put in another way.
const LEAST_PATIENCE: u64 = 10_000_000;
/// Obligations that are too hard together are tried in so many parts.
const PARTS: usize = 4;

/// Why a check ends before its passes do.
enum Abandoned {
    Interrupted,
    Slice(SliceRefusal),
}

struct Check<'a> {
    subject: Subject<'a>,
    pace: Pace,
    interrupt: Arc<AtomicBool>,
    machine: Machine<'a, Merged>,
    relaxation: Relaxation,
    accounting: PathAccounting<'a>,
    bounds: Bounds,
    passes: u64,
    /// Guards that are impossible. A later pass builds most of them again.
    refuted: FxHashSet<TermId>,
    /// The failures that can happen.
    failed: Vec<(Failure, Location)>,
    /// In the latest pass.
    merges: u64,
}

struct Pace {
    lease: Rc<CpuLease>,
    tuning: Tuning,
    weight: Cell<u64>,
}

impl Pace {
    fn reach(&self, work: u64) {
        let discount = if work < self.tuning.bmc_favoured_work { self.tuning.favourite_discount } else { 1 };
        self.lease.set_weight_ratio(self.weight.get(), discount);
        self.lease.reach(work);
    }
}

pub struct BoundedModelChecking;

impl Engine for BoundedModelChecking {
    fn method(&self) -> Method {
        Method::BMC
    }

    fn stage(&self) -> Stage {
        Stage::AfterFork
    }

    fn takes_quantifiers(&self) -> bool {
        true
    }

    fn run(&self, context: &Context) {
        search(context.subject, context);
    }
}

fn search(subject: Subject, context: &Context) {
    let mut check = Check::new(subject, context.lease);
    if let Err(Abandoned::Slice(refusal)) = check.deepen() {
        subject.results.refuse_slice(refusal);
        drop(check);
        context.lease.restart_count();
        return search(subject.whole(), context);
    }
    check.publish();
    context.portfolio.leave();
}

impl<'a> Check<'a> {
    fn new(subject: Subject<'a>, lease: &Rc<CpuLease>) -> Self {
        let options = subject.yielding_options(lease);
        let (interrupt, solver) = (options.interrupt.clone(), Incremental::new(options.clone()));
        Self {
            subject,
            pace: Pace { lease: lease.clone(), tuning: subject.task.tuning, weight: Cell::new(1) },
            interrupt,
            machine: subject.machine(Merged::new(solver)),
            relaxation: Relaxation::new(options),
            accounting: if subject.mode == Mode::Alone {
                PathAccounting::new(subject)
            } else {
                PathAccounting::quiet(subject)
            },
            bounds: Bounds::new(),
            passes: 0,
            refuted: FxHashSet::default(),
            failed: Vec::new(),
            merges: 0,
        }
    }

    fn deepen(&mut self) -> Result<(), Abandoned> {
        loop {
            let pass = self.unroll()?;
            let failed = self.discharge(&pass)?;
            let possible = self.possible_cuts(&pass, failed)?;
            if possible.is_empty() {
                return self.conclude(&pass);
            }
            possible.into_iter().for_each(|cut| self.bounds.deepen(cut));
        }
    }

    fn unroll(&mut self) -> Result<Pass, Abandoned> {
        self.passes += 1;
        self.publish();
        let (pace, subject, passes, other_work) =
            (&self.pace, self.subject, self.passes, self.relaxation.work());
        let can_prove = self.failed.is_empty();
        let goes_on = |work, pass: &Pass| {
            pace.weight.set(weight(&subject.task.tuning, pass, passes, can_prove));
            pace.reach(work + other_work);
            !subject.must_end()
        };
        let pass =
            Unrolling::new(&mut self.machine, &self.bounds).run(goes_on).ok_or(Abandoned::Interrupted)?;
        if self.machine.observations.used_bare_address && self.subject.slice.is_some() {
            return Err(Abandoned::Slice(SliceRefusal::BareAddress));
        }
        self.merges = pass.merges;
        self.publish();
        Ok(pass)
    }

    fn any(&mut self, guards: impl IntoIterator<Item = TermId>) -> TermId {
        self.machine.domain.terms.any(guards)
    }

    fn unless(&mut self, guard: TermId, exception: TermId) -> TermId {
        let terms = &mut self.machine.domain.terms;
        let is_regular = terms.not(exception);
        terms.binary(BinaryOp::And, guard, is_regular)
    }

    fn work(&self) -> u64 {
        self.machine.work() + self.relaxation.work()
    }

    /// The goal, and what its quantifiers say of the places that it reads.
    fn instantiated(&mut self, goal: TermId) -> TermId {
        let terms = &mut self.machine.domain.terms;
        let instances = terms.instances(&[goal]);
        terms.all(instances.into_iter().chain([goal]))
    }

    /// Whether one of the guards can hold.
    fn ask(&mut self, guards: impl IntoIterator<Item = TermId>, work: u64) -> Result<Answer, Abandoned> {
        let goal = self.any(guards);
        let goal = self.instantiated(goal);
        self.pace.reach(self.work());
        let Merged { terms, solver, .. } = &mut self.machine.domain;
        let answer = solver.check(terms, goal, work);
        self.publish();
        if self.interrupt.load(Ordering::Relaxed) || self.subject.results.is_cancelled() {
            return Err(Abandoned::Interrupted);
        }
        Ok(answer)
    }

    fn holds(&mut self, guard: TermId) -> bool {
        let Merged { terms, solver, .. } = &mut self.machine.domain;
        solver.value(terms, guard) == 1
    }

    fn patience(&self) -> u64 {
        LEAST_PATIENCE.max(self.work() / 2)
    }

    fn has_failed(&self, obligation: &Obligation) -> bool {
        self.failed
            .iter()
            .any(|(failure, location)| (failure, *location) == (&obligation.failure, obligation.location))
    }

    /// For each obligation that is not known to fail, the executions that get there with no known failure. Also those
    /// that have one.
    fn open_goals(&mut self, pass: &Pass) -> (Vec<(usize, TermId)>, TermId) {
        let (mut goals, mut failed) = (Vec::new(), self.any([]));
        for (position, obligation) in pass.obligations.iter().enumerate() {
            if self.has_failed(obligation) {
                failed = self.any([failed, obligation.guard]);
            } else {
                goals.push((position, self.unless(obligation.guard, failed)));
            }
        }
        goals.retain(|goal| !self.refuted.contains(&goal.1));
        (goals, failed)
    }

    /// Decides every obligation. Yields a condition for the executions that fail.
    fn discharge(&mut self, pass: &Pass) -> Result<TermId, Abandoned> {
        let mut part_size = pass.obligations.len();
        loop {
            let (goals, failed) = self.open_goals(pass);
            if goals.is_empty() {
                return Ok(failed);
            }
            part_size = part_size.min(goals.len());
            let (work, mut has_given_up) =
                (self.patience() / goals.len().div_ceil(part_size).min(PARTS) as u64, false);
            for part in goals.chunks(part_size) {
                match self.ask(part.iter().map(|goal| goal.1), work)? {
                    Answer::Impossible => self.refuted.extend(part.iter().map(|goal| goal.1)),
                    Answer::GaveUp => has_given_up = true,
                    Answer::Possible(model) => {
                        self.report_earliest(pass, &goals, model)?;
                        break;
                    }
                }
            }
            if has_given_up {
                part_size = part_size.div_ceil(PARTS);
                self.sift(pass)?;
            }
        }
    }

    /// Takes the obligations one at a time, first by arithmetic, so that each can build on those before it. Ends when
    /// too much work has gone on some that stay open.
    fn sift(&mut self, pass: &Pass) -> Result<(), Abandoned> {
        let ((goals, _), mut wasted) = (self.open_goals(pass), 0);
        for &(_, own) in &goals {
            let (goal, before, work) = (self.instantiated(own), self.work(), self.patience() / PARTS as u64);
            self.pace.reach(before);
            if !self.relaxation.refute(&mut self.machine.domain.terms, goal, work) {
                wasted += self.work() - before;
                let before = self.work();
                match self.ask([own], work)? {
                    Answer::Possible(model) => return self.report_earliest(pass, &goals, model),
                    Answer::Impossible => self.relaxation.exclude(&mut self.machine.domain.terms, goal),
                    Answer::GaveUp if wasted + self.work() - before > self.patience() => break,
                    Answer::GaveUp => {
                        wasted += self.work() - before;
                        continue;
                    }
                }
            }
            let Merged { terms, solver, .. } = &mut self.machine.domain;
            solver.require(terms.not(goal));
            self.refuted.insert(own);
        }
        Ok(())
    }

    /// What follows an execution's first failure means nothing. Of several that can be first, people expect to hear
    /// of the earliest, so that gets a moment's search.
    fn report_earliest(
        &mut self,
        pass: &Pass,
        goals: &[(usize, TermId)],
        mut model: Model,
    ) -> Result<(), Abandoned> {
        let (mut earlier, last_work) = (goals, self.machine.work() + self.patience() / 8);
        let (obligation, run, step) = loop {
            let first = earlier.iter().position(|goal| self.holds(goal.1)).expect("the model meets a goal");
            let obligation = &pass.obligations[earlier[first].0];
            let (run, step) = pass.history.run_of(&model, obligation.moment, &mut self.machine.domain);
            earlier = &earlier[..first];
            let work = last_work.saturating_sub(self.machine.work());
            match (work > 0).then(|| self.ask(earlier.iter().map(|goal| goal.1), work)).transpose()? {
                Some(Answer::Possible(simpler)) => model = simpler,
                Some(Answer::Impossible | Answer::GaveUp) | None => break (obligation, run, step),
            }
        };
        let Obligation { failure, location, .. } = obligation;
        self.failed.push((failure.clone(), *location));
        match failure {
            Failure::Stop(reason) => self.accounting.stop(reason.clone(), *location),
            Failure::Fault(kind) => {
                let refuted = |_| Abandoned::Slice(SliceRefusal::NotConfirmed);
                let identity = Identity::of(*kind, std::iter::once(*location));
                self.accounting
                    .confirm((*kind, *location), identity, run, Schedule::default(), step)
                    .map_err(refuted)?;
            }
        }
        Ok(())
    }

    /// The cuts that an execution may reach. To list one too many only costs time.
    fn possible_cuts(&mut self, pass: &Pass, failed: TermId) -> Result<Vec<Cut>, Abandoned> {
        let mut open: Vec<(Cut, TermId)> = Vec::new();
        for (&cut, guards) in &pass.cuts {
            let is_cut = self.any(guards.iter().copied());
            open.push((cut, self.unless(is_cut, failed)));
        }
        let mut possible = Vec::new();
        while !open.is_empty() {
            // Only the first question can end the search. And whatever a deeper pass could find would answer it too.
            let work = if possible.is_empty() { self.patience() * 16 } else { self.patience() / 16 };
            match self.ask(open.iter().map(|cut| cut.1), work)? {
                Answer::Impossible => break,
                Answer::Possible(_) => possible.extend(open.extract_if(.., |cut| self.holds(cut.1))),
                Answer::GaveUp => possible.append(&mut open),
            }
        }
        Ok(possible.into_iter().map(|cut| cut.0).collect())
    }

    /// Every obligation is decided, and no execution is cut.
    fn conclude(&mut self, pass: &Pass) -> Result<(), Abandoned> {
        if !self.failed.is_empty() {
            return Ok(());
        }
        for (gap, guards) in &pass.gaps {
            if let Answer::Impossible = self.ask(guards.iter().copied(), self.patience() * 4)? {
                self.machine.observations.gaps.remove(gap);
            } else if self.subject.slice.is_some() {
                // It may have dropped what keeps runs away from the gap.
                return Err(Abandoned::Slice(SliceRefusal::NotConfirmed));
            }
        }
        // What the solver cannot tell in a moment gets no warning.
        let work = self.patience() / 8;
        let ending_in = |is_meant: fn(Ending) -> bool| pass.endings.iter().filter(move |end| is_meant(end.0));
        let mut is_possible = |is_meant| {
            Ok(!matches!(self.ask(ending_in(is_meant).map(|end| end.2), work)?, Answer::Impossible))
        };
        // The executions count as one path, with the best ending that any has.
        let ending = if is_possible(|ending| matches!(ending, Ending::Exited | Ending::Idle))? {
            Ending::Exited
        } else if is_possible(|ending| ending == Ending::Aborted)? {
            Ending::Aborted
        } else {
            Ending::Excluded
        };
        self.accounting.end(ending, Location::NOWHERE);
        let undefined = ending_in(|ending| matches!(ending, Ending::Undefined(_)));
        if let Answer::Possible(_) = self.ask(undefined.clone().map(|end| end.2), work)?
            && let Some(&(ending, location, _)) = { undefined }.find(|end| self.holds(end.2))
        {
            self.accounting.end(ending, location);
        }
        let assertion = self.ask(pass.assertions.iter().copied(), work)?;
        self.machine.observations.reached_assertion = !matches!(assertion, Answer::Impossible);
        self.accounting.conclude(&self.machine.observations, 0);
        Ok(())
    }

    fn publish(&self) {
        let solver = self.machine.domain.solver.statistics();
        self.subject.publish(&self.machine.observations, |statistics| {
            statistics.ir_instructions = self.machine.observations.ir_instructions;
            (statistics.solver_queries, statistics.sat_calls) = (solver.queries, solver.sat_calls);
            (statistics.sat_time, statistics.refinements) = (solver.sat_time, solver.refinements);
            (statistics.passes, statistics.merges) = (self.passes, self.merges);
            statistics.deepest_bound = self.bounds.deepest().into();
        });
    }
}

/// What its work costs the model checker, beside the other engines.
fn weight(tuning: &Tuning, pass: &Pass, passes: u64, can_prove: bool) -> u64 {
    let for_merging = if pass.merges > pass.refusals { 1 } else { tuning.bmc_unmerged_weight };
    for_merging * if passes > tuning.bmc_shallow_passes || !can_prove { tuning.bmc_deep_weight } else { 1 }
}
