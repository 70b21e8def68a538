//! By SV-COMP's convention, no other thread runs during a function named `__VERIFIER_atomic_*`.

use cinch_ir::{Function, Instruction, Module, Terminator};

use crate::start::{address_of, call_of, declaration};

fn is_atomic(function: &Function) -> bool {
    function.body.is_some() && function.name.starts_with("__VERIFIER_atomic_")
}

pub fn bracket_atomic_functions(module: &mut Module) {
    if !module.functions.values().any(is_atomic) {
        return;
    }
    let [begin, end] =
        ["__cinch_atomic_begin", "__cinch_atomic_end"].map(|name| module.functions.push(declaration(name)));
    let call = |callee, place| Instruction { place, ..call_of(address_of(callee), Vec::new(), Vec::new()) };
    for function in module.functions.values_mut().filter(|function| is_atomic(function)) {
        for (index, block) in function.body.iter_mut().flat_map(|body| body.blocks.values_mut()).enumerate() {
            if index == 0 {
                block.instructions.insert(0, call(begin, function.place));
            }
            if let Terminator::Return(_) = block.terminator {
                block.instructions.push(call(end, block.terminator_place));
            }
        }
    }
}
