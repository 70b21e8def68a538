//! Gives variables of static storage any value: all of them under `--nondet-static`, and for the proof of a contract.

use cinch_ir::uses::symbol_of;
use cinch_ir::{
    Block, Body, Constant, Function, FunctionId, GlobalId, Module, Operand, Root, Roots, Symbol, Terminator,
};
use rustc_hash::FxHashSet;

use super::{Unlinked, ghost};
use crate::emit::{bits, prepend};
use crate::primitives::declaration;

/// Before the C library is linked.
pub fn variables(module: &Module) -> Vec<GlobalId> {
    let is_reserved =
        |name: &String| ["__cinch_", "__CPROVER_", "__SMACK_"].iter().any(|start| name.starts_with(start));
    let own = module.globals.iter().filter(|(_, global)| {
        global.initializer.is_some()
            && !global.read_only
            && global.source_name.as_ref().is_some_and(|name| !is_reserved(name))
    });
    own.map(|(id, _)| id).collect()
}

/// In a closed program, one that nothing can write keeps its first value.
pub fn that_may_differ(module: &Module, unlinked: &Unlinked, is_closed: bool) -> Vec<GlobalId> {
    let mut exposed: FxHashSet<Symbol> =
        module.globals.values().flat_map(|global| global.initial_symbols()).collect();
    for body in module.functions.values().flat_map(|function| &function.body).filter(|_| is_closed) {
        let roots = Roots::of(body);
        let mut expose = |operand| {
            exposed.extend(if let Root::Global(id) = roots.root_of(operand) {
                Some(Symbol::Global(id))
            } else {
                symbol_of(operand)
            });
        };
        for op in body.ops() {
            op.for_each_escaping_operand(&mut expose);
            op.accesses().filter(|access| access.writes).for_each(|access| expose(access.address));
        }
        body.blocks.values().for_each(|block| block.for_each_edge_operand(|&operand| expose(operand)));
    }
    unlinked
        .variables
        .iter()
        .copied()
        .filter(|&id| !is_closed || exposed.contains(&Symbol::Global(id)))
        .collect()
}

pub fn make_arbitrary_in(module: &mut Module, function: FunctionId, variables: &[GlobalId]) {
    // A function that called `__cinch_make_input` itself would pass for a test's set-up.
    let (make, size_type) = (ghost::function(module, "__cinch_make_input"), module.target.size_type());
    let mut body = Body::default();
    body.blocks.push(Block {
        phis: Vec::new(),
        instructions: Vec::new(),
        terminator: Terminator::Return(Vec::new()),
        terminator_place: None,
    });
    for &id in variables.iter().rev() {
        let global = &module.globals[id];
        let (name, size, place) =
            (global.source_name.clone().unwrap_or_default(), global.size_bytes.unwrap_or(0), global.place);
        let address = Operand::Constant(Constant::Address { symbol: Symbol::Global(id), offset: 0 });
        let arguments = vec![address, bits(size_type, size), ghost::text(module, &name)];
        prepend(&mut body, place, |out| drop(out.call(make, arguments, &[])));
    }
    let head = Function { in_runtime: false, ..declaration("<static initializer>") };
    let initializer = crate::emit::address_of(module.functions.push(Function { body: Some(body), ..head }));
    let Function { body, place, .. } = &mut module.functions[function];
    body.iter_mut()
        .for_each(|body| prepend(body, *place, |out| drop(out.call(initializer, Vec::new(), &[]))));
}

/// Before the C library is linked.
pub fn make_statics_arbitrary(module: &mut Module, entries: &[FunctionId]) {
    let variables = variables(module);
    entries.iter().for_each(|&entry| make_arbitrary_in(module, entry, &variables));
}
