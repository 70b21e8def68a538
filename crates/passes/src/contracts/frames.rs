//! Checks each write that can happen while a frame is armed.

use std::collections::BTreeSet;

use cinch_ir::uses::{address_taken_functions, calls, reached_functions};
use cinch_ir::{Body, Constant, EntityRef, FunctionId, GlobalId, Module, Op, Operand, Symbol, Type};
use cinch_semantics::Semantics;
use rustc_hash::{FxHashMap, FxHashSet};

use super::writes::{Analysis, Base, Scope, Write, Writes};
use super::{Unlinked, ghost};
use crate::emit::rewrite_operations;

/// What an operation needs.
enum Need {
    Checks(Vec<Write>),
    /// It calls a function that writes only this one's variables. The frames could tell that only from the numbers of
    /// objects, which the provers do not follow.
    Suspension,
}

fn needs_of(analysis: &Analysis, body: &Body, has_armed_loop: bool) -> Vec<Need> {
    // A loop's frame is about this function's variables too, and only those that an operation names are seen to.
    let is_live = |_| has_armed_loop;
    let scope = Scope::new(analysis, body, body.blocks.keys().collect(), &is_live);
    let need = |op: &Op| {
        let mut writes = Writes { regions: BTreeSet::new(), is_complete: true };
        scope.add_all(op, &mut writes);
        let is_own =
            writes.is_complete && writes.regions.iter().all(|region| matches!(region.base, Base::Local(_)));
        let callee = if let Op::Call(call) = op { call.direct_callee() } else { None };
        match callee
            .filter(|id| analysis.module.functions[*id].body.is_some() && !analysis.ghosts.contains(id))
        {
            Some(_) if is_own => Need::Suspension,
            _ if is_own => Need::Checks(Vec::new()),
            _ => Need::Checks(analysis.own_writes(body, op)),
        }
    };
    body.ops().map(need).collect()
}

pub fn check_writes(
    module: &mut Module,
    replaced: &FxHashSet<FunctionId>,
    unlinked: &Unlinked,
    semantics: &Semantics,
) {
    let names =
        ["arm", "cut", "suspend", "resume", "check_write", "check_library", "check_object", "check_free"];
    let [arm, cut, suspend, resume, write, library, object, free] =
        names.map(|name| ghost::function(module, &format!("__cinch_{name}")));
    let (analysis, indirect) = (Analysis::new(module, replaced, semantics), address_taken_functions(module));
    let has = |id: FunctionId, callee| {
        module.functions[id].body.iter().flat_map(calls).any(|call| call.callee == callee)
    };
    let (mut pending, mut all): (Vec<_>, _) =
        (module.functions.keys().filter(|&id| has(id, arm)).collect(), FxHashMap::default());
    while let Some(id) = pending.pop() {
        let Some(body) = module.functions[id]
            .body
            .as_ref()
            .filter(|_| !all.contains_key(&id) && !analysis.ghosts.contains(&id))
        else {
            continue;
        };
        let needs = needs_of(&analysis, body, has(id, arm) && has(id, cut));
        for (op, need) in body.ops().zip(&needs) {
            if let (Op::Call(call), Need::Checks(_)) = (op, need) {
                pending.extend(
                    call.direct_callee()
                        .map_or_else(|| Vec::from_iter(indirect.iter().copied()), |callee| vec![callee]),
                );
            }
        }
        all.insert(id, needs);
    }
    let global = |index| {
        Operand::Constant(Constant::Address { symbol: Symbol::Global(GlobalId::new(index)), offset: 0 })
    };
    let own_variables = [global(unlinked.global_count - 1), global(module.globals.len() - 1)];
    let has_checks = |id: &FunctionId| all.contains_key(id) || replaced.contains(id);
    let users = module
        .functions
        .keys()
        .filter(|&id| !all.is_empty() && reached_functions(module, [id]).iter().any(has_checks));
    let leads_to_checks: FxHashSet<FunctionId> = users.collect();
    for (id, needs) in all {
        let (function, mut needs) = (&mut module.functions[id], needs.into_iter());
        let in_runtime = function.in_runtime;
        rewrite_operations(function.body.as_mut().expect("it has needs"), |out, op| {
            match needs.next().expect("each operation has one") {
                Need::Suspension if matches!(&op, Op::Call(call) if call.direct_callee().is_some_and(|callee| leads_to_checks.contains(&callee))) =>
                {
                    let saved = out.call(suspend, Vec::new(), &[Type::Pointer]);
                    out.emit(op);
                    out.call(resume, saved, &[]);
                }
                Need::Suspension => out.emit(op),
                Need::Checks(writes) => {
                    for own in writes {
                        let (callee, arguments) = match own {
                            Write::Range { start, size, .. } if in_runtime => {
                                (library, [[start, size], own_variables].concat())
                            }
                            Write::Range { start, size, .. } => (write, vec![start, size]),
                            Write::Object(pointer) => (object, vec![pointer]),
                            Write::Free(block) => (free, vec![block]),
                        };
                        out.call(callee, arguments, &[]);
                    }
                    out.emit(op);
                }
            }
        });
    }
}
