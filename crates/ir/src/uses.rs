//! Which functions and globals a body calls and names.

use crate::{Body, Call, Constant, Function, FunctionId, Module, Op, Operand, Symbol};
use rustc_hash::FxHashSet;

pub fn calls(body: &Body) -> impl Iterator<Item = &Call> {
    body.ops().filter_map(|op| if let Op::Call(call) = op { Some(&**call) } else { None })
}

pub fn symbol_of(operand: Operand) -> Option<Symbol> {
    match operand {
        Operand::Constant(Constant::Address { symbol, .. }) => Some(symbol),
        Operand::Constant(_) | Operand::Value(_) => None,
    }
}

/// Those that a call through a pointer may reach.
pub fn address_taken_functions(module: &Module) -> FxHashSet<FunctionId> {
    let mut symbols: FxHashSet<Symbol> =
        module.globals.values().flat_map(|global| global.initial_symbols()).collect();
    for body in module.functions.values().flat_map(|function| &function.body) {
        for op in body.ops() {
            // A call's first operand is its callee.
            let mut is_callee = matches!(op, Op::Call(_));
            op.for_each_operand(|&operand| {
                symbols.extend(symbol_of(operand).filter(|_| !is_callee));
                is_callee = false;
            });
        }
        body.blocks
            .values()
            .for_each(|block| block.for_each_edge_operand(|&operand| symbols.extend(symbol_of(operand))));
    }
    symbols
        .into_iter()
        .filter_map(|symbol| if let Symbol::Function(id) = symbol { Some(id) } else { None })
        .collect()
}

pub fn function_named(module: &Module, name: &str) -> Option<FunctionId> {
    module.functions.iter().find(|(_, function)| function.name == name).map(|(id, _)| id)
}

/// These functions, and all that they name themselves or through the first values of globals.
pub fn reached_functions(
    module: &Module,
    roots: impl IntoIterator<Item = FunctionId>,
) -> FxHashSet<FunctionId> {
    let (mut pending, mut reached): (Vec<Symbol>, _) =
        (roots.into_iter().map(Symbol::Function).collect(), FxHashSet::default());
    while let Some(symbol) = pending.pop() {
        match symbol {
            _ if !reached.insert(symbol) => {}
            Symbol::Global(id) => pending.extend(module.globals[id].initial_symbols()),
            Symbol::Function(id) => {
                for block in module.functions[id].body.iter().flat_map(|body| body.blocks.values()) {
                    let mut note = |&operand: &Operand| pending.extend(symbol_of(operand));
                    block
                        .instructions
                        .iter()
                        .for_each(|instruction| instruction.op.for_each_operand(&mut note));
                    block.for_each_edge_operand(note);
                }
            }
        }
    }
    reached
        .into_iter()
        .filter_map(|symbol| if let Symbol::Function(id) = symbol { Some(id) } else { None })
        .collect()
}

/// For the harness that is generated from a contract: the function that has the contract, and its wrapper.
pub fn subject_of_contract(harness: &Function) -> Option<(FunctionId, FunctionId)> {
    let body = harness.body.as_ref().filter(|_| harness.name.starts_with("__cinch_prove_"))?;
    match calls(body).next()?.arguments.iter().map(|&argument| symbol_of(argument)).collect::<Vec<_>>()[..] {
        [Some(Symbol::Function(subject)), Some(Symbol::Function(wrapper))] => Some((subject, wrapper)),
        _ => None,
    }
}
