//! Induction on one function's integers at a time, under the invariants of abstract interpretation.

use std::collections::BTreeSet;
use std::rc::Rc;

use cinch_ir::invariants::Invariants;
use cinch_ir::{FunctionId, Kind, Place};
use cinch_passes::{INTEGER_KINDS, IntegerProgram};
use cinch_semantics::{Callees, Semantics};
use cinch_smt::Incremental;
use cinch_values::Merged;
use cinch_verdict::{Checks, Location};

use super::{Aim, Induction, PLAIN, partial};
use crate::Task;
use crate::cores::CpuLease;
use crate::subject::Subject;
use crate::unroll::Strategy;

/// Most loops over the bits or the bytes of a word then end.
const STRATEGY: Strategy = Strategy { most_iterations: 65, most_open_iterations: 8, ..PLAIN };

/// The functions with open checks that this can take on.
pub fn functions_to_try(checks: &Checks) -> BTreeSet<FunctionId> {
    let open = checks.iter().filter(|(kind, _, is_proved)| !is_proved && INTEGER_KINDS.contains(kind));
    open.filter_map(|check| check.1.function).collect()
}

/// Enters in the table what it proves of the function within `most_work`. Adds its work to the engine's.
pub fn prove_in_function(
    (subject, lease, work): (Subject, &Rc<CpuLease>, &mut u64),
    (callees, function, invariants): (&Callees, FunctionId, &Invariants),
    checks: &mut Checks,
    most_work: u64,
) {
    let whole = subject.task;
    let Some(IntegerProgram { module, start, function: copy, incomplete }) =
        IntegerProgram::of((&whole.module, callees), &whole.semantics, function, invariants)
    else {
        return;
    };
    let is_wanted = |kind: Kind, place: Option<Place>| {
        INTEGER_KINDS.contains(&kind)
            && place.is_some()
            && !incomplete.contains(&place)
            && checks.may_fail(kind, Location { function: Some(function), place })
    };
    if !checks
        .iter()
        .any(|(kind, location, _)| location.function == Some(function) && is_wanted(kind, location.place))
    {
        return;
    }
    let unchecked = [Kind::Uninitialized, Kind::Nontermination, Kind::StackOverflow];
    let checked = unchecked.into_iter().fold(whole.semantics.checked, |kinds, kind| kinds.without(kind));
    let task = Task {
        tuning: whole.tuning,
        ..Task::new(module, start, Semantics { checked, ..whole.semantics.clone() })
    };
    let subject = Subject { task: &task, slice: None, ..subject };
    let mut induction =
        Induction { subject, lease: lease.clone(), options: subject.yielding_options(lease), work: *work };
    let mut machine = subject.machine(Merged::new(Incremental::new(induction.options.clone())));
    let cut = induction.cut(&mut machine, STRATEGY, most_work);
    induction.work += machine.work();
    let open = cut.ok().and_then(|(mut program, _)| {
        // Only a check that is the first to fail counts, so every other one has passed.
        partial::assume_checks(&mut program, |kind, at| {
            at.function != Some(copy) || !is_wanted(kind, at.place)
        });
        let outcome =
            induction.guess((&program.system, &program.roles), &mut machine.domain, Aim::Count, most_work);
        induction.open_checks(&mut machine, &mut program, outcome, most_work)
    });
    *work = induction.work;
    if let Some(open) = open {
        let is_shown = |kind: Kind, Location { function: own, place }: Location| {
            own == Some(function)
                && is_wanted(kind, place)
                && !open.may_fail(kind, Location { function: Some(copy), place })
        };
        let shown: BTreeSet<_> = checks
            .iter()
            .filter(|check| is_shown(check.0, check.1))
            .map(|check| (check.0, check.1))
            .collect();
        checks.prove_where(|kind, location| shown.contains(&(kind, location)));
    }
}
