//! What a call of each function of a module does: its body runs, or a builtin, or a stub.

use cinch_ir::{Function, FunctionId, Kind, Module, PrimaryMap, Type};

use crate::behaviour::Behaviour;
use crate::builtins::BuiltinSpec;
use crate::options::{Bodyless, Semantics};
use crate::policies::Assertions;

pub type Callees = PrimaryMap<FunctionId, BuiltinSpec>;

pub fn callees(module: &Module, semantics: &Semantics) -> Callees {
    module.functions.values().map(|function| spec_of(function, semantics)).collect()
}

fn spec_of(function: &Function, semantics: &Semantics) -> BuiltinSpec {
    let name = function.name.as_str();
    let is_usual_error = matches!(name, "reach_error" | "__VERIFIER_error");
    let is_error = match &semantics.policies.assertions {
        Assertions::Any => is_usual_error,
        Assertions::CallsOf(error) => {
            error.as_deref().is_some_and(|error| name == error || is_usual_error && error == "reach_error")
        }
    };
    if is_error && semantics.checks(Kind::Assertion) {
        return BuiltinSpec::ERROR;
    }
    // A harness may define these two, so that it also links natively.
    if function.body.is_some() && !matches!(name, "__VERIFIER_atomic_begin" | "__VERIFIER_atomic_end") {
        return BuiltinSpec::BODY;
    }
    let Some(spec) = BuiltinSpec::named(name) else { return spec_of_bodyless(function, semantics) };
    let returns_struct = function.results.is_empty()
        && function.parameters.first().is_some_and(|first| first.ty == Type::Pointer);
    match spec.behaviour {
        Behaviour::Error => BuiltinSpec::ABORT,
        Behaviour::AssertFail(_) if !semantics.checks_any_assertion() => BuiltinSpec::ABORT,
        Behaviour::Nondet if returns_struct => BuiltinSpec::NONDET_STRUCT,
        _ => spec,
    }
}

fn spec_of_bodyless(function: &Function, semantics: &Semantics) -> BuiltinSpec {
    let is_accepted = semantics.accepts_as_stub(&function.name);
    BuiltinSpec::external(match semantics.bodyless {
        Bodyless::Pure if is_accepted => Bodyless::Pure,
        _ if is_accepted => Bodyless::Stub,
        _ if function.is_library => return BuiltinSpec::UNMODELLED,
        _ if semantics.requires_bodies && semantics.checks(Kind::Assertion) => return BuiltinSpec::ERROR,
        _ if function.no_return && !semantics.policies.bodyless_noreturn_aborts => Bodyless::Guarded,
        policy => policy,
    })
}

pub fn may_start_threads(module: &Module) -> bool {
    module.functions.values().any(|function| function.name == "__cinch_spawn")
}

/// Whether it leaves a quantifier to the solver.
pub fn has_quantifiers(module: &Module) -> bool {
    let mut calls =
        module.functions.values().flat_map(|function| &function.body).flat_map(cinch_ir::uses::calls);
    calls.any(|call| {
        call.direct_callee().is_some_and(|callee| module.functions[callee].name == "__cinch_for_all")
    })
}

/// Whether the program can make or be given any number of objects.
pub fn may_link_objects(module: &Module, semantics: &Semantics) -> bool {
    use Behaviour::{AlignedAlloc, Calloc, EntryParameter, Malloc, Realloc};
    let makes_objects =
        |behaviour| matches!(behaviour, Malloc | Calloc | Realloc | AlignedAlloc | EntryParameter);
    module.functions.values().any(|function| makes_objects(spec_of(function, semantics).behaviour))
}
