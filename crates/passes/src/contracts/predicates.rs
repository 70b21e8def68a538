//! Passes pointers by reference to the predicates that set them when they are assumed, such as `is_fresh`.
//!
//! A user's function that hands its parameter to one becomes such a predicate itself, as in CBMC.

use cinch_ir::uses::{address_taken_functions, calls};
use cinch_ir::{
    BinaryOp, Body, CastOp, CompareOp, FunctionId, Local, LocalAddresses, LocalId, Module, Op, Operand,
    Storage, Terminator, Type, ValueId,
};
use rustc_hash::{FxHashMap, FxHashSet};

use super::ghost::{self, PREDICATES};
use crate::emit::{bits, rewrite_operations};

/// A function, and the position of a parameter.
type Parameter = (FunctionId, usize);

/// The address from which the argument was loaded.
pub fn lvalue_of(definitions: &ghost::Definitions, argument: Operand) -> Option<Operand> {
    if let Op::Load { address, .. } = *ghost::uncast(definitions, argument)? { Some(address) } else { None }
}

/// The parameter that a variable holds, and whether it holds nothing else.
fn parameter_in(
    body: &Body,
    addresses: &LocalAddresses,
    local: LocalId,
    count: usize,
) -> Option<(usize, bool)> {
    let mut stored = body.ops().filter_map(|op| match *op {
        Op::Store { address, value, .. } if addresses.local_at(address) == Some(local) => Some(value),
        _ => None,
    });
    let Operand::Value(first) = stored.next()? else { return None };
    Some((first.as_u32() as usize, stored.next().is_none())).filter(|own| own.0 < count)
}

pub fn pass_by_reference(module: &mut Module) {
    let found = module
        .functions
        .iter()
        .filter_map(|(id, function)| Some((id, PREDICATES.iter().find(|own| own.0 == function.name)?)));
    let builtins: FxHashMap<FunctionId, _> = found.collect();
    let [open, broken, refuse] = ["__cinch_open_frame", "__cinch_broken", "__cinch_require_checked"]
        .map(|name| ghost::function(module, name));
    let (mut lifted, indirect): (FxHashMap<Parameter, Option<LocalId>>, _) =
        (builtins.iter().map(|(&id, own)| ((id, own.1), None)).collect(), address_taken_functions(module));
    // The arguments whose new value would not reach the clause's own variable.
    let mut lost = FxHashSet::default();
    let mut pending: Vec<Parameter> = lifted.keys().copied().collect();
    while let Some((callee, position)) = pending.pop() {
        for (id, function) in &module.functions {
            let Some(body) =
                function.body.as_ref().filter(|body| calls(body).all(|call| call.callee != open))
            else {
                continue;
            };
            for call in calls(body).filter(|call| call.direct_callee() == Some(callee)) {
                let addresses = LocalAddresses::of(body);
                let local = call
                    .arguments
                    .get(position)
                    .and_then(|&own| addresses.local_at(lvalue_of(&ghost::definitions(body), own)?));
                match local.and_then(|local| parameter_in(body, &addresses, local, function.parameters.len()))
                {
                    Some((own, true)) if !indirect.contains(&id) => {
                        pending.extend(lifted.insert((id, own), local).is_none().then_some((id, own)))
                    }
                    _ => lost.extend(local.map(|local| (id, local))),
                }
            }
        }
    }
    for id in module.functions.keys().collect::<Vec<_>>() {
        let is_user = |body: &&Body| {
            calls(body)
                .filter_map(|call| call.direct_callee())
                .any(|callee| lifted.keys().any(|own| own.0 == callee))
        };
        let Some(mut body) = module.functions[id].body.as_ref().filter(is_user).cloned() else { continue };
        let (original, size_bytes) = (body.clone(), u64::from(module.target.pointer_bits() / 8));
        let (definitions, addresses) = (ghost::definitions(&original), LocalAddresses::of(&original));
        let parameter_at = |local| {
            lifted.iter().find(|(own, home)| own.0 == id && **home == Some(local)).map(|(own, _)| own.1)
        };
        let mut temporaries = Vec::new();
        rewrite_operations(&mut body, |out, mut op| {
            match &mut op {
                &mut Op::AddressOf { result, local } => {
                    if let Some(position) = parameter_at(local) {
                        op = Op::Cast {
                            result,
                            op: CastOp::Reinterpret,
                            operand: Operand::Value(ValueId::from_u32(position as u32)),
                        };
                    }
                }
                Op::Store { address, .. }
                    if addresses.local_at(*address).and_then(parameter_at).is_some() =>
                {
                    return;
                }
                Op::Call(call) => {
                    let (callee, mut name) = (call.direct_callee(), None);
                    for (_, argument) in call
                        .arguments
                        .iter_mut()
                        .enumerate()
                        .filter(|own| callee.is_some_and(|callee| lifted.contains_key(&(callee, own.0))))
                    {
                        let lvalue = lvalue_of(&definitions, *argument);
                        let local = lvalue.and_then(|address| addresses.local_at(address));
                        name = local.and_then(|local| original.locals[local].name.as_deref());
                        if lvalue.is_none() || local.is_some_and(|local| lost.contains(&(id, local))) {
                            out.call(refuse, Vec::new(), &[]);
                        }
                        *argument = lvalue.unwrap_or_else(|| {
                            let local = LocalId::from_u32((original.locals.len() + temporaries.len()) as u32);
                            temporaries.push(Storage::Memory { size_bytes, align_bytes: size_bytes as u32 });
                            out.emit(Op::Enter(local));
                            let address = out.define(Type::Pointer, |result| Op::AddressOf { result, local });
                            out.store(address, *argument);
                            address
                        });
                    }
                    if let Some(builtin) = callee.and_then(|callee| builtins.get(&callee)) {
                        let may_fail =
                            call.results.iter().any(|&result| !is_needed(module, broken, (id, result), 0));
                        let name = name
                            .filter(|name| !name.starts_with("__cinch_"))
                            .map_or("a fresh object".into(), |name| format!("*{name}"));
                        call.arguments
                            .extend([bits(Type::BOOL, may_fail.into()), ghost::text(module, &name)]);
                        call.callee = ghost::function(module, builtin.2);
                    }
                }
                _ => {}
            }
            out.emit(op);
        });
        temporaries
            .into_iter()
            .for_each(|storage| _ = body.locals.push(Local { name: None, storage, ty: None, place: None }));
        module.functions[id].body = Some(body);
    }
}

/// Whether the clause is certainly false if this value is.
fn is_needed(
    module: &Module,
    broken: Operand,
    (function, value): (FunctionId, ValueId),
    depth: usize,
) -> bool {
    const MOST_STEPS: usize = 64;
    let Some(body) = module.functions[function].body.as_ref().filter(|_| depth < MOST_STEPS) else {
        return false;
    };
    let (own, mut holds) = (Operand::Value(value), true);
    let passes_to = |result: ValueId| is_needed(module, broken, (function, result), depth + 1);
    for op in body.ops() {
        let mut is_used = false;
        op.for_each_operand(|&operand| is_used |= operand == own);
        holds &= !is_used
            || match *op {
                Op::Cast { result, .. } | Op::Binary { result, op: BinaryOp::And, .. } => passes_to(result),
                Op::Compare { result, op: CompareOp::Ne, right, .. } => {
                    right == bits(body.type_of(own), 0) && passes_to(result)
                }
                _ => false,
            };
    }
    for (id, block) in &body.blocks {
        let mut users = block.phis.iter().filter(|phi| phi.incoming.iter().any(|incoming| incoming.1 == own));
        holds &= users.all(|phi| passes_to(phi.result));
        holds &= match &block.terminator {
            &Terminator::Branch { condition, if_false, .. } if condition == own => {
                let next = &body.blocks[if_false];
                next.instructions.iter().any(|own| ghost::call_of(&own.op, broken).is_some())
                    || next
                        .phis
                        .iter()
                        .any(|phi| phi.incoming.contains(&(id, bits(Type::BOOL, 0))) && passes_to(phi.result))
            }
            Terminator::Return(results) if results.contains(&own) => {
                module.functions.iter().all(|(caller, own)| {
                    let sites =
                        own.body.iter().flat_map(calls).filter(|call| call.direct_callee() == Some(function));
                    sites
                        .flat_map(|call| &call.results)
                        .all(|&result| is_needed(module, broken, (caller, result), depth + 1))
                })
            }
            Terminator::Switch { operand, .. } => *operand != own,
            _ => true,
        };
    }
    holds
}
