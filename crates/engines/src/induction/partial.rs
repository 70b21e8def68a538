//! Shares the table of checks: assumes those that are proved, and enters what an attempt has shown though others have resisted.

use cinch_guess::Unproved;
use cinch_ir::Kind;
use cinch_machine::Machine;
use cinch_proof::Event;
use cinch_values::Merged;
use cinch_verdict::Checks;
use rustc_hash::FxHashSet;

use super::Induction;
use crate::unroll::{CutProgram, Failure};

impl Induction<'_> {
    pub(super) fn lemma_count(&self) -> usize {
        self.subject.results.lemmas().map_or(0, |lemmas| lemmas.checks.proved_count())
    }

    /// None of them is the first to fail in any execution, so each is a fact that the others may need.
    pub(super) fn assume_proved_checks(&self, machine: &mut Machine<Merged>, program: &mut CutProgram) {
        let Some(lemmas) = self.subject.results.lemmas() else { return };
        program.checks.retain(|&event, (failure, location)| {
            match (&*failure, &program.system.events[event]) {
                (&Failure::Fault(kind), &Event::Check(guard)) if lemmas.checks.is_proved(kind, *location) => {
                    program.system.events[event] = Event::Assumed(guard);
                    false
                }
                _ => true,
            }
        });
        machine.observations.include(&lemmas.observations);
    }

    /// The checker confirms it as a proof of the system in which the other checks are assumptions.
    pub(super) fn note_passed_checks(
        &mut self,
        machine: &mut Machine<Merged>,
        program: &mut CutProgram,
        unproved: &Unproved,
        most_work: u64,
    ) {
        let results = self.subject.results;
        // The system lacks the checks that the slice or a constant has decided, so the table starts from the first.
        let Some(mut checks) = results.discharged().filter(|_| machine.observations.gaps.is_empty()) else {
            return;
        };
        let (passed, mut open) = (FxHashSet::from_iter(&unproved.passed), Checks::default());
        for (&event, failure) in program.checks.iter().filter(|(event, _)| !passed.contains(event)) {
            // Nothing is known of the executions that go on past a stop.
            let &(Failure::Fault(kind), location) = failure else { return };
            open.note(kind, location, false);
            if let Event::Check(guard) = program.system.events[event] {
                program.system.events[event] = Event::Assumed(guard);
            }
        }
        program.system.must_end = false;
        if self.check(&program.system, &unproved.certificate, &mut machine.domain.terms, most_work).is_ok() {
            checks
                .prove_where(|kind, location| kind != Kind::Nontermination && !open.may_fail(kind, location));
            open.iter().for_each(|(kind, location, _)| checks.note(kind, location, false));
            self.subject.publish(&machine.observations, |_| {});
            results.note_checks(checks);
        }
    }
}
