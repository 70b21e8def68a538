//! An arbitrary pointer is a number that points to no object. An assumed `p == q` must give it the object of `q`.

use cinch_ir::uses::{calls, reached_functions};
use cinch_ir::{CompareOp, FunctionId, LocalAddresses, Module, Op, Operand, Type};

use super::{ghost, predicates};
use crate::emit::{bits, rewrite_operations};

/// Each wrapper comes with the function that it wraps. The other functions that it calls are predicates.
pub fn bind_equal_pointers(module: &mut Module, wrappers: &[(FunctionId, FunctionId)]) {
    let bind = ghost::function(module, "__cinch_bind");
    let called = wrappers.iter().flat_map(|&(wrapper, subject)| {
        let callees =
            module.functions[wrapper].body.iter().flat_map(calls).filter_map(|call| call.direct_callee());
        callees.filter(move |&callee| callee != subject)
    });
    let mut functions = reached_functions(module, called);
    functions.extend(wrappers.iter().map(|own| own.0));
    for id in functions {
        let (is_wrapper, function) = (wrappers.iter().any(|own| own.0 == id), &mut module.functions[id]);
        let Some(body) = function.body.as_mut().filter(|_| !function.in_runtime) else { continue };
        let original = body.clone();
        let (definitions, addresses) = (ghost::definitions(&original), LocalAddresses::of(&original));
        let is_null = |operand| operand == bits(Type::Pointer, 0);
        rewrite_operations(body, |out, op| {
            if let Op::Compare { op: CompareOp::Eq | CompareOp::Ne, left, right, .. } = op
                && original.type_of(left) == Type::Pointer
                && !is_null(left)
                && !is_null(right)
            {
                for (own, other) in [(left, right), (right, left)] {
                    // A predicate's own variable is only a copy.
                    let is_lasting = |&address: &Operand| is_wrapper || addresses.local_at(address).is_none();
                    let home = predicates::lvalue_of(&definitions, own).filter(is_lasting);
                    out.call(bind, vec![home.unwrap_or(bits(Type::Pointer, 0)), own, other], &[]);
                }
            }
            out.emit(op);
        });
    }
}
