//! Shares the table of checks: assumes those that are proved, and enters what an attempt has shown though others have resisted.

use cinch_guess::Unproved;
use cinch_ir::Kind;
use cinch_machine::Machine;
use cinch_proof::{Certificate, Event};
use cinch_semantics::AddressReuse;
use cinch_values::Merged;
use cinch_verdict::{Checks, Location};
use rustc_hash::FxHashSet;

use super::Induction;
use crate::unroll::{CutProgram, Failure};

/// Turns the checks that pass the test into assumptions.
pub(super) fn assume_checks(program: &mut CutProgram, has_passed: impl Fn(Kind, Location) -> bool) {
    program.checks.retain(|&event, (failure, location)| match (&*failure, &program.system.events[event]) {
        (&Failure::Fault(kind), &Event::Check(guard)) if has_passed(kind, *location) => {
            program.system.events[event] = Event::Assumed(guard);
            false
        }
        _ => true,
    });
}

impl Induction<'_> {
    pub(super) fn lemma_count(&self) -> usize {
        self.subject.results.lemmas().map_or(0, |lemmas| lemmas.checks.proved_count())
    }

    /// None of them is the first to fail in any execution, so each is a fact that the others may need.
    pub(super) fn assume_proved_checks(&self, machine: &mut Machine<Merged>, program: &mut CutProgram) {
        let Some(lemmas) = self.subject.results.lemmas() else { return };
        assume_checks(program, |kind, location| lemmas.checks.is_proved(kind, location));
        machine.observations.include(&lemmas.observations);
    }

    /// Those that a guess has left. The checker confirms it as a proof of the system in which they are assumptions.
    pub(super) fn open_checks(
        &mut self,
        machine: &mut Machine<Merged>,
        program: &mut CutProgram,
        outcome: Result<Certificate, Unproved>,
        most_work: u64,
    ) -> Option<Checks> {
        let (certificate, passed) = match outcome {
            Ok(certificate) => (certificate, program.checks.keys().copied().collect()),
            Err(unproved) => (*unproved.certificate, FxHashSet::from_iter(unproved.passed)),
        };
        let mut open = Checks::default();
        for (&event, failure) in program.checks.iter().filter(|(event, _)| !passed.contains(event)) {
            // Nothing is known of the executions that go on past a stop.
            let &(Failure::Fault(kind), location) = failure else { return None };
            open.note(kind, location, false);
            if let Event::Check(guard) = program.system.events[event] {
                program.system.events[event] = Event::Assumed(guard);
            }
        }
        program.system.must_end = false;
        let terms = &mut machine.domain.terms;
        (machine.observations.gaps.is_empty()
            && self.check(&program.system, &certificate, terms, most_work).is_ok())
        .then_some(open)
    }

    pub(super) fn note_passed_checks(
        &mut self,
        machine: &mut Machine<Merged>,
        program: &mut CutProgram,
        unproved: &Unproved,
        most_work: u64,
    ) {
        // A table must also hold where an address comes again, as that of abstract interpretation does.
        if machine.observations.compared_addresses
            && self.subject.task.semantics.address_reuse == AddressReuse::Never
        {
            return;
        }
        // The system lacks the checks that the slice or a constant has decided, so the table starts from the first.
        if let Some(mut checks) = self.subject.results.discharged()
            && let Some(open) = self.open_checks(machine, program, Err(unproved.clone()), most_work)
        {
            checks
                .prove_where(|kind, location| kind != Kind::Nontermination && !open.may_fail(kind, location));
            open.iter().for_each(|(kind, location, _)| checks.note(kind, location, false));
            self.subject.publish(&machine.observations, |_| {});
            self.subject.results.note_checks(checks);
        }
    }
}
