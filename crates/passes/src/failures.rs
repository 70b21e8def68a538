//! What follows from a failed allocation or system call: `errno`, and that `abort` is then no violation.
//!
//! Both are variables of the C library, so that every analysis follows them. A program that cannot observe one does
//! not pay for it.

use cinch_ir::{BinaryOp, Call, CompareOp, Function, FunctionId, Kind, KindSet, Module, Op, Operand, Type};

use crate::emit::{Emitter, address_of, rewrite_operations};
use cinch_ir::uses::{address_taken_functions, function_named};

/// These are in `runtime/aborts.c`. The last two are told whether a call has failed.
const CHECKED_ABORT: &str = "__cinch_abort";
const RECORD_FAILURE: &str = "__cinch_record_failure";
const SET_NO_MEMORY: &str = "__cinch_set_no_memory";

#[derive(Clone, Copy)]
enum Failing {
    /// It fails if it gives null.
    Allocator,
    /// It also gives null when it frees.
    Realloc,
    /// Its result tells.
    Resource,
    /// Its first argument tells.
    Note,
}

fn how_it_fails(function: &Function) -> Option<Failing> {
    match function.name.as_str() {
        _ if function.body.is_some() => None,
        "malloc" | "calloc" | "__cinch_allocate_aligned" => Some(Failing::Allocator),
        "realloc" => Some(Failing::Realloc),
        "__cinch_resource_fails" => Some(Failing::Resource),
        "__cinch_note_failure" => Some(Failing::Note),
        _ => None,
    }
}

/// Asks for what [`track_failures`] needs of the C library, before that is linked.
pub fn declare_failure_hooks(module: &mut Module, checked: KindSet) {
    let mut hooks = Vec::from_iter(function_named(module, "__errno_location").map(|_| SET_NO_MEMORY));
    if checked.contains(Kind::Abort) {
        for function in module
            .functions
            .values_mut()
            .filter(|function| function.name == "abort" && function.body.is_none())
        {
            function.name = CHECKED_ABORT.to_owned();
        }
        hooks.extend(
            [CHECKED_ABORT, "__cinch_trap"]
                .iter()
                .find_map(|name| function_named(module, name))
                .map(|_| RECORD_FAILURE),
        );
    }
    for name in hooks {
        module.functions.push(Function::declaration(name.to_owned(), [Type::BOOL], Vec::new()));
    }
}

pub fn track_failures(module: &mut Module) {
    let [record, set_errno] = [RECORD_FAILURE, SET_NO_MEMORY].map(|name| function_named(module, name));
    if record.or(set_errno).is_none() {
        return;
    }
    let failing: Vec<(FunctionId, Failing)> =
        module.functions.iter().filter_map(|(id, function)| Some((id, how_it_fails(function)?))).collect();
    let address_taken = address_taken_functions(module);
    for body in module.functions.values_mut().flat_map(|function| &mut function.body) {
        rewrite_operations(body, |out, op| {
            let Op::Call(call) = op else { return out.emit(op) };
            out.emit(Op::Call(call.clone()));
            let direct = call.direct_callee();
            let may_be_called =
                |id: &FunctionId| direct.map_or(address_taken.contains(id), |callee| callee == *id);
            for &(callee, how) in failing.iter().filter(|(id, _)| may_be_called(id)) {
                let hooks =
                    [record, set_errno.filter(|_| matches!(how, Failing::Allocator | Failing::Realloc))];
                let Some(mut fails) = hooks.iter().flatten().next().and_then(|_| has_failed(out, &call, how))
                else {
                    continue;
                };
                if direct.is_none() {
                    let is_called = out.compare(CompareOp::Eq, call.callee, address_of(callee));
                    fails = out.binary(BinaryOp::And, is_called, fails);
                }
                for hook in hooks.into_iter().flatten() {
                    out.call(address_of(hook), vec![fails], &[]);
                }
            }
        });
    }
}

/// Absent if the call does not have the function's shape.
fn has_failed(out: &mut Emitter, call: &Call, how: Failing) -> Option<Operand> {
    let result = call.results.first().map(|&result| Operand::Value(result));
    let block = result.filter(|&result| out.type_of(result) == Type::Pointer);
    Some(match (how, &call.arguments[..]) {
        (Failing::Allocator, _) => out.compare_with_zero(CompareOp::Eq, block?),
        (Failing::Realloc, &[old, size])
            if out.type_of(old) == Type::Pointer && matches!(out.type_of(size), Type::Int(_)) =>
        {
            let is_null = out.compare_with_zero(CompareOp::Eq, block?);
            let (is_new, has_bytes) =
                (out.compare_with_zero(CompareOp::Eq, old), out.compare_with_zero(CompareOp::Ne, size));
            let allocates = out.binary(BinaryOp::Or, is_new, has_bytes);
            out.binary(BinaryOp::And, is_null, allocates)
        }
        (Failing::Realloc, _) => return None,
        (Failing::Resource, _) => out.compare_with_zero(CompareOp::Ne, result?),
        (Failing::Note, arguments) => out.compare_with_zero(CompareOp::Ne, *arguments.first()?),
    })
}
