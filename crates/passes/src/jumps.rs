//! Checks that no local is read which `longjmp` has left indeterminate (C11 7.13.2.1).
//!
//! Only locals in registers are checked. A `volatile` one stays in memory. So does one whose address escapes,
//! under every compiler, and real code relies on that.

use cinch_ir::{
    BinaryOp, Body, Call, CompareOp, FunctionId, Kind, LocalId, Module, Op, Operand, SecondaryMap, Storage,
    Type,
};

use crate::emit::{add_ghost_local, bits, prepend, rewrite_operations};
use cinch_ir::uses::calls;

pub fn sets_jump(module: &Module) -> impl Fn(&Call) -> bool + use<> {
    let all: Vec<FunctionId> = module
        .functions
        .iter()
        .filter(|(_, function)| cinch_semantics::returns_twice(&function.name))
        .map(|(id, _)| id)
        .collect();
    move |call| call.direct_callee().is_some_and(|callee| all.contains(&callee))
}

pub fn check_clobbered_locals(module: &mut Module) {
    let sets_jump = sets_jump(module);
    let users = module.functions.values_mut().filter(|function| !function.in_runtime);
    for body in users.flat_map(|function| &mut function.body).filter(|body| calls(body).any(&sets_jump)) {
        check_body(body, &sets_jump);
    }
}

#[derive(Clone)]
struct Flags {
    name: String,
    is_clobbered: LocalId,
    /// For each call of `setjmp`, whether the variable was assigned since.
    has_changed: Vec<LocalId>,
}

fn check_body(body: &mut Body, sets_jump: &impl Fn(&Call) -> bool) {
    let (site_count, (no, yes)) =
        (calls(body).filter(|call| sets_jump(call)).count(), (bits(Type::BOOL, 0), bits(Type::BOOL, 1)));
    let mut flags: SecondaryMap<LocalId, Option<Flags>> = SecondaryMap::new();
    for local in body.locals.keys() {
        if let (Storage::Register(_), Some(name)) =
            (body.locals[local].storage, body.locals[local].name.clone())
        {
            let has_changed = (0..site_count).map(|_| add_ghost_local(body, Type::BOOL)).collect();
            flags[local] = Some(Flags { name, is_clobbered: add_ghost_local(body, Type::BOOL), has_changed });
        }
    }
    let mut site = 0;
    rewrite_operations(body, |out, op| {
        out.emit(op.clone());
        if let Op::Get { local, .. } = op
            && let Some(Flags { name, is_clobbered, .. }) = &flags[local]
        {
            let is_clobbered = out.get(*is_clobbered, Type::BOOL);
            let is_intact = out.compare_with_zero(CompareOp::Eq, is_clobbered);
            let message = format!(
                "`{name}` was changed after `setjmp` and is not `volatile`, so `longjmp` left it indeterminate"
            );
            out.require(is_intact, Kind::InvalidValue, message);
        } else if let Op::Set { local, .. } = op
            && let Some(Flags { is_clobbered, has_changed, .. }) = &flags[local]
        {
            out.set(*is_clobbered, no);
            has_changed.iter().for_each(|&flag| out.set(flag, yes));
        } else if let Op::Call(call) = op
            && sets_jump(&call)
        {
            let has_jumped = call
                .results
                .first()
                .map_or(no, |&result| out.compare_with_zero(CompareOp::Ne, Operand::Value(result)));
            for Flags { is_clobbered, has_changed, .. } in flags.values().flatten() {
                let (was_clobbered, changed) =
                    (out.get(*is_clobbered, Type::BOOL), out.get(has_changed[site], Type::BOOL));
                let changed = out.binary(BinaryOp::And, changed, has_jumped);
                let clobbered = out.binary(BinaryOp::Or, was_clobbered, changed);
                out.set(has_changed[site], changed);
                out.set(*is_clobbered, clobbered);
            }
            site += 1;
        }
    });
    prepend(body, None, |out| {
        for Flags { is_clobbered, has_changed, .. } in flags.values().flatten() {
            has_changed.iter().chain([is_clobbered]).for_each(|&flag| out.set(flag, no));
        }
    });
}
