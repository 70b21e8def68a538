//! What sets a harness apart from the code under test.
//!
//! A proof harness builds its inputs on the heap and never frees them. It therefore ends as `exit` does,
//! with its variables still holding their blocks, while a block that the code under test loses is a leak.

use cinch_ir::{BlockId, Body, FunctionId, Instruction, Module, Op, Operand, SecondaryMap, Terminator};

use crate::emit::{call_of, int};
use cinch_ir::uses::calls;

pub fn mark_set_up_functions(module: &mut Module) {
    for id in module.functions.keys() {
        let is_marker = |callee: FunctionId| module.functions[callee].is_of_cinch_h();
        let function = &module.functions[id];
        module.functions[id].is_set_up = !function.in_runtime
            && function.body.iter().flat_map(calls).filter_map(cinch_ir::Call::direct_callee).any(is_marker);
    }
}

pub fn exit_in_place_of_return(body: &mut Body, exit: Operand) {
    // The blocks from whose start the function can only return without touching memory.
    let mut only_returns: SecondaryMap<BlockId, bool> = SecondaryMap::new();
    let is_leaving = |body: &Body, only_returns: &SecondaryMap<BlockId, bool>, block: BlockId| {
        body.blocks[block].terminator.successors().into_iter().all(|next| only_returns[next])
    };
    while let Some(block) = body.blocks.keys().rev().find(|&block| {
        !only_returns[block]
            && is_leaving(body, &only_returns, block)
            && body.blocks[block].instructions.iter().all(is_quiet)
    }) {
        only_returns[block] = true;
    }
    for id in body.blocks.keys() {
        if !is_leaving(body, &only_returns, id) {
            continue;
        }
        let block = &mut body.blocks[id];
        let quiet_from = block
            .instructions
            .iter()
            .rposition(|instruction| !is_quiet(instruction))
            .map_or(0, |last| last + 1);
        let tail = block.instructions.split_off(quiet_from);
        block
            .instructions
            .extend(tail.into_iter().filter(|instruction| !matches!(instruction.op, Op::Leave(_))));
        if let Terminator::Return(_) = block.terminator {
            block.instructions.push(Instruction {
                place: block.terminator_place,
                ..call_of(exit, vec![int(0)], Vec::new())
            });
            block.terminator = Terminator::Unreachable;
        }
    }
}

fn is_quiet(instruction: &Instruction) -> bool {
    matches!(instruction.op, Op::Leave(_) | Op::Get { .. } | Op::Set { .. } | Op::Compare { .. })
}
