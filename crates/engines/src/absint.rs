//! Abstract interpretation as an engine: analyses the whole program at growing precision, until no check is open.

use std::cell::Cell;
use std::rc::Rc;

use cinch_absint::{Analysis, Findings, Ladder};
use cinch_explain::spell_relation;
use cinch_ir::{Kind, Module};
use cinch_semantics::Semantics;
use cinch_values::Observations;
use cinch_verdict::{Blocker, Cycle, CycleKind, Location, Method, Obstacle, Stop, StopReason};

use crate::Task;
use crate::cores::CpuLease;
use crate::engine::{Context, Engine, Stage};
use crate::induction::one_function::{functions_to_try, prove_in_function};
use crate::proof::{Lemmas, Proof};
use crate::subject::{Mode, Subject};
use crate::tally::{Assumptions, Reached};

pub struct AbstractInterpretation;

/// What the analysis cannot tell, if it is asked.
fn unanswerable(semantics: &Semantics) -> Option<&'static str> {
    match semantics {
        _ if semantics.checks(Kind::Nontermination) => Some("termination"),
        _ if semantics.checks(Kind::AllocSize) => Some("the sizes of allocations"),
        Semantics { unwind: Some(_), .. } => Some("`--unwind`"),
        Semantics { .. } => None,
    }
}

impl Engine for AbstractInterpretation {
    fn method(&self) -> Method {
        Method::ABSINT
    }

    fn stage(&self) -> Stage {
        Stage::Provers
    }

    fn takes_quantifiers(&self) -> bool {
        true
    }

    fn may_help(&self, subject: Subject) -> bool {
        unanswerable(&subject.task.semantics).is_none()
    }

    fn run(&self, Context { subject, lease, .. }: &Context) {
        let (task, results) = (subject.task, subject.results);
        if let Some(what) = unanswerable(&task.semantics) {
            return results
                .stop(StopReason::Unsupported(format!("{what} in its abstract interpretation")).into());
        }
        let mut prover = Prover {
            subject: subject.whole(),
            lease,
            own_work: 0.into(),
            induction_work: 0,
            blocker: Blocker::Time,
        };
        prover.climb();
        if subject.mode == Mode::Alone {
            results.note_obstacle(Obstacle { blocker: prover.blocker, cycle: None, passed_checks: None });
        }
    }
}

struct Prover<'a> {
    subject: Subject<'a>,
    lease: &'a Rc<CpuLease>,
    own_work: Cell<u64>,
    induction_work: u64,
    /// What stands in the way so far.
    blocker: Blocker,
}

impl Prover<'_> {
    fn goes_on(&self, level: usize, work: u64) -> bool {
        let tuning = &self.subject.task.tuning;
        let weight = tuning.absint_weights[level] * (1 + work / tuning.absint_patience);
        self.lease.set_weight_ratio(weight.min(tuning.absint_boost), tuning.absint_boost);
        self.own_work.set(work);
        self.lease.reach(work + self.induction_work);
        !self.subject.must_end()
    }

    fn climb(&mut self) {
        let Task { module, start, semantics, tuning, .. } = self.subject.task;
        let (mut ladder, mut known) = (Ladder::new(Analysis::new(module, *start, semantics)), None);
        while let Some(findings) = ladder.climb(&|level, work| self.goes_on(level, work)) {
            if let Some(Stop { reason, location }) = findings.stops.iter().chain(&findings.gaps).next() {
                self.blocker = Blocker::Stop(reason.clone(), *location);
                continue;
            }
            // Each run covers every execution, so what any has proved stays proved.
            let first = || Lemmas { checks: findings.checks.clone(), observations: Observations::default() };
            let mut lemmas = known.take().map_or_else(first, |(lemmas, _)| lemmas);
            lemmas.checks.refine(&findings.checks);
            lemmas.observations.include(&observations_of(&findings));
            let is_watched = !ladder.analysis.watched.is_empty();
            let most_work = if is_watched {
                tuning.function_least_work + self.own_work.get() / tuning.prover_growth
            } else {
                0
            };
            if self.conclude(&mut lemmas, &findings, most_work) {
                return;
            }
            ladder.analysis.watched = functions_to_try(&lemmas.checks);
            known = Some((lemmas, findings));
        }
        if let Some((mut lemmas, findings)) = known {
            self.conclude(&mut lemmas, &findings, tuning.induction_first_work);
        }
    }

    /// Gives induction so much work for the open checks, and shares the table. Tells whether there is a proof.
    fn conclude(&mut self, lemmas: &mut Lemmas, findings: &Findings, most_work: u64) -> bool {
        let (subject, Task { module, semantics, .. }) = (self.subject, self.subject.task);
        let share = |lemmas: &Lemmas| {
            let lessons = lemmas.observations.lessons.clone();
            subject.publish(&Observations { lessons, ..Observations::default() }, |_| {});
            subject.results.note_checks(lemmas.checks.clone());
            subject.results.note_lemmas(lemmas.clone());
        };
        share(lemmas);
        let functions = functions_to_try(&lemmas.checks);
        if most_work > 0 && !functions.is_empty() {
            let (callees, started) =
                (cinch_semantics::callees(module, semantics), self.own_work.get() + self.induction_work);
            let mut work = started;
            for (position, &function) in functions.iter().enumerate().take_while(|_| !subject.must_end()) {
                let own_share =
                    (started + most_work).saturating_sub(work) / (functions.len() - position) as u64;
                let invariants = findings.invariants_of(module, function);
                prove_in_function(
                    (subject, self.lease, &mut work),
                    (&callees, function, &invariants),
                    &mut lemmas.checks,
                    own_share,
                );
            }
            self.induction_work += work - started;
            share(lemmas);
        }
        match lemmas.checks.iter().find(|check| !check.2) {
            Some((kind, location, _)) => self.blocker = Blocker::Check(kind, location),
            None => prove(subject, findings, &lemmas.observations),
        }
        lemmas.checks.iter().all(|check| check.2)
    }
}

fn observations_of(findings: &Findings) -> Observations {
    Observations {
        external_calls: findings.external_calls.clone(),
        assumptions: findings.assumptions.clone(),
        lessons: findings.lessons.clone(),
        allocated: findings.has_certain_allocation,
        ..Observations::default()
    }
}

fn prove(subject: Subject, findings: &Findings, observations: &Observations) {
    subject.publish(observations, |_| {});
    let &Findings { reaches_assertion, reaches_exit, reaches_abort, .. } = findings;
    // A program that neither exits nor aborts may well go round for ever.
    let reached =
        Reached { end: reaches_exit || !reaches_abort, abort: reaches_abort, assertion: reaches_assertion };
    let cycles = cycles_of(&subject.task.module, findings);
    subject.prove(Proof::by_fixpoint(subject.task, Assumptions::of(observations), cycles, reached));
}

fn cycles_of(module: &Module, findings: &Findings) -> Vec<Cycle> {
    let cycles = findings.loops(module).filter_map(|(function, head, holding)| {
        let body = module.functions[function].body.as_ref()?;
        let spelt = holding.relations.iter().filter_map(|relation| spell_relation(module, body, relation));
        let (invariants, exact): (Vec<_>, Vec<_>) = spelt.unzip();
        let place = body.blocks[head]
            .instructions
            .first()
            .map_or(body.blocks[head].terminator_place, |first| first.place);
        Some(Cycle {
            kind: CycleKind::Loop,
            location: Location { function: Some(function), place },
            invariants,
            ranking: Vec::new(),
            shapes: 0,
            assertions: exact.into_iter().flatten().filter(|_| holding.is_general).collect(),
        })
    });
    cycles.filter(|cycle| !cycle.invariants.is_empty()).collect()
}
