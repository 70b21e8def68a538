//! k-induction with auxiliary invariants: cuts every cycle, has invariants and ranking functions guessed for the Horn
//! clauses that result, and has them checked.
//!
//! Reference: "Software Verification Using k-Induction" (SAS 2011), whose combined-case rule turns a loop into one
//! loop-free program. Here k comes from a fixed list of plans, a recursion is cut by a procedure summary, and no
//! invariant counts until `cinch_proof` has confirmed it.
//!
//! `docs/internals/proofs.md` explains the method.

mod explanation;
pub mod one_function;
mod partial;
mod recurrent_set;

use std::rc::Rc;
use std::sync::atomic::Ordering;

use cinch_guess::{Options, Role, Tactic, Unproved};
use cinch_ir::Kind;
use cinch_machine::Machine;
use cinch_proof::{Certificate, Checked, Flaw, HornSystem};
use cinch_smt::{Incremental, Prover, SolverOptions, Terms};
use cinch_values::Merged;
use cinch_verdict::{Cycle, Method};

use crate::cores::CpuLease;
use crate::engine::{Context, Engine, Stage};
use crate::proof::Proof;
use crate::subject::Subject;
use crate::tally::{Assumptions, Reached};
use crate::unroll::{Bounds, CutProgram, Pass, Refinements, Strategy, Unrolling};

const PLAIN: Strategy = Strategy { peeled: 0, assumed: 0, most_iterations: 8, most_open_iterations: 0 };
const PEELED: Strategy = Strategy { peeled: 1, ..PLAIN };
/// In their order.
const PLANS: [(Strategy, Aim); 10] = [
    (PLAIN, Aim::Proof(Tactic::Houdini)),
    (PLAIN, Aim::RecurrentSet),
    (PEELED, Aim::Proof(Tactic::Houdini)),
    (PLAIN, Aim::Proof(Tactic::Pdr)),
    (PLAIN, Aim::ProofOfWhole),
    (Strategy { assumed: 1, most_iterations: 64, ..PLAIN }, Aim::Proof(Tactic::Houdini)),
    (Strategy { most_iterations: 256, most_open_iterations: 12, ..PLAIN }, Aim::Proof(Tactic::Houdini)),
    (Strategy { assumed: 3, most_iterations: 64, ..PEELED }, Aim::Proof(Tactic::Houdini)),
    (PEELED, Aim::RecurrentSet),
    (PLAIN, Aim::Count),
];
/// A mod set grows in every pass but the last.
const MOST_PASSES: usize = 60;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Aim {
    Proof(Tactic),
    /// A slice may have dropped an assumption that the proof needs.
    ProofOfWhole,
    /// To show that a loop never ends.
    RecurrentSet,
    /// To tell how many checks can be proved.
    Count,
}

/// Why an attempt has given no proof.
#[derive(Clone, Copy, PartialEq, Eq)]
enum GiveUp {
    RanOut,
    Failed,
    Interrupted,
}

struct Induction<'a> {
    subject: Subject<'a>,
    lease: Rc<CpuLease>,
    options: SolverOptions,
    /// Of the attempts that have ended.
    work: u64,
}

pub struct KInduction;

impl Engine for KInduction {
    fn method(&self) -> Method {
        Method::INDUCTION
    }

    fn stage(&self) -> Stage {
        Stage::Provers
    }

    fn takes_quantifiers(&self) -> bool {
        true
    }

    /// A cap on loops asks for a bounded answer.
    fn may_help(&self, subject: Subject) -> bool {
        subject.task.semantics.unwind.is_none()
    }

    fn run(&self, context: &Context) {
        search(context.subject, context.lease);
    }
}

/// Runs until there is a proof, every strategy has failed, or the run is cancelled.
fn search(subject: Subject, lease: &Rc<CpuLease>) {
    let (options, tuning) = (subject.yielding_options(lease), &subject.task.tuning);
    let mut induction = Induction { subject, lease: lease.clone(), options, work: 0 };
    let mut open = PLANS.to_vec();
    open.retain(|plan| match plan.1 {
        Aim::ProofOfWhole => subject.slice.is_some(),
        Aim::RecurrentSet => subject.task.semantics.checks(Kind::Nontermination),
        Aim::Proof(_) | Aim::Count => true,
    });
    let mut most_work = tuning.induction_first_work;
    while !open.is_empty() {
        for (position, plan) in std::mem::take(&mut open).into_iter().enumerate() {
            let is_likely = position == 0 || plan.1 == Aim::Proof(Tactic::Pdr);
            let proved_before = induction.lemma_count();
            match induction
                .attempt(plan, if is_likely { most_work } else { most_work / tuning.prover_growth })
            {
                Ok(()) | Err(GiveUp::Interrupted) => return,
                Err(GiveUp::RanOut) => open.push(plan),
                Err(GiveUp::Failed) if induction.lemma_count() > proved_before => open.push(plan),
                Err(GiveUp::Failed) => {}
            }
            lease.set_weight(tuning.retrying_prover_weight);
        }
        most_work = most_work.saturating_mul(tuning.prover_growth);
    }
}

impl Induction<'_> {
    /// `work` is that of the present attempt.
    fn goes_on(&self, work: u64) -> bool {
        self.lease.reach(self.work + work);
        !(self.subject.must_end() || self.options.interrupt.load(Ordering::Relaxed))
    }

    fn attempt(&mut self, (strategy, aim): (Strategy, Aim), most_work: u64) -> Result<(), GiveUp> {
        let subject = if matches!(aim, Aim::ProofOfWhole | Aim::RecurrentSet) {
            self.subject.whole()
        } else {
            self.subject
        };
        let mut machine = subject.machine(Merged::new(Incremental::new(self.options.clone())));
        let cut = self.cut(&mut machine, strategy, most_work);
        self.work += machine.work();
        let (mut program, pass) = cut?;
        if machine.observations.used_bare_address && subject.slice.is_some() {
            return Err(GiveUp::Failed);
        }
        if aim == Aim::RecurrentSet {
            return self.refute_termination(&mut machine, (&program, &pass), most_work);
        }
        self.assume_proved_checks(&mut machine, &mut program);
        let outcome = self.guess((&program.system, &program.roles), &mut machine.domain, aim, most_work);
        let certificate = outcome.map_err(|unproved| {
            if aim == Aim::Count {
                self.note_passed_checks(&mut machine, &mut program, &unproved, most_work);
            }
            self.note(&program, &unproved)
        })?;
        let checked = self.check(&program.system, &certificate, &mut machine.domain.terms, most_work)?;
        let explanation = explanation::of(&program, &certificate, &mut machine.domain.terms);
        self.conclude(&machine, &pass, explanation, checked);
        Ok(())
    }

    fn guess(
        &mut self,
        (system, roles): (&HornSystem, &[Role]),
        domain: &mut Merged,
        aim: Aim,
        most_work: u64,
    ) -> Result<Certificate, Unproved> {
        let options = Options {
            most_work,
            is_thorough: aim == Aim::Count,
            seed: self.subject.seed(),
            hints: &domain.notes.hints,
            shuns_wrapping: self.subject.task.semantics.policies.excludes_unchecked_faults,
            tactic: if let Aim::Proof(tactic) = aim { tactic } else { Tactic::Houdini },
            goes_on: &mut |work| self.goes_on(work),
        };
        let (outcome, work) = cinch_guess::certify(
            system,
            roles,
            (&mut domain.terms, &mut Prover::new(self.options.clone())),
            options,
        );
        self.work += work;
        outcome
    }

    /// Makes passes until one learns nothing.
    fn cut(
        &self,
        machine: &mut Machine<Merged>,
        strategy: Strategy,
        most_work: u64,
    ) -> Result<(CutProgram, Pass), GiveUp> {
        let (mut refinements, bounds) = (Refinements::default(), Bounds::new());
        for _ in 0..MOST_PASSES {
            let mut program = CutProgram::default();
            // Each pass numbers its choices anew.
            machine.domain.notes = Default::default();
            program.system.must_end = self.subject.task.semantics.checks(Kind::Nontermination);
            let unrolling =
                Unrolling::new(machine, &bounds).cutting_into(&mut program, strategy, &mut refinements);
            let pass = unrolling
                .run(|work, _| self.goes_on(work) && work <= most_work)
                .ok_or_else(|| self.give_up(machine.work()))?;
            if !program.has_learnt {
                return Ok((program, pass));
            }
        }
        Err(GiveUp::Failed)
    }

    fn give_up(&self, work: u64) -> GiveUp {
        if self.goes_on(work) { GiveUp::RanOut } else { GiveUp::Interrupted }
    }

    fn note(&self, program: &CutProgram, unproved: &Unproved) -> GiveUp {
        self.subject.results.note_obstacle(explanation::obstacle(program, unproved));
        if unproved.ran_out { self.give_up(0) } else { GiveUp::Failed }
    }

    fn check(
        &mut self,
        system: &HornSystem,
        certificate: &Certificate,
        terms: &mut Terms,
        most_work: u64,
    ) -> Result<Checked, GiveUp> {
        let mut prover = Prover::new(self.options.clone());
        let checked = cinch_proof::check(system, certificate, terms, |terms, conditions| {
            self.goes_on(prover.statistics().work);
            prover.decide(terms, conditions, self.subject.task.tuning.prover_growth * most_work)
        });
        self.work += prover.statistics().work;
        checked.map_err(|flaw| {
            debug_assert!(matches!(flaw, Flaw::Undecided(_)), "a guessed proof has a flaw: {flaw:?}");
            self.give_up(0)
        })
    }

    fn conclude(&self, machine: &Machine<Merged>, pass: &Pass, cycles: Vec<Cycle>, checked: Checked) {
        let mut reached = Reached { assertion: !pass.assertions.is_empty(), ..Reached::default() };
        pass.endings.iter().for_each(|end| reached.note(end.0));
        self.subject.publish(&machine.observations, |_| {});
        let assumptions = Assumptions::of(&machine.observations);
        self.subject.prove(Proof::inductive(self.subject.task, assumptions, checked, cycles, reached));
    }
}
