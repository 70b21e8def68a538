//! A module under one semantics, with what several analyses need of it.

use std::cell::OnceCell;

use cinch_ir::{BlockId, Body, ControlFlow, FunctionId, Module, Op, Place, PrimaryMap};
use cinch_semantics::{Callees, Semantics};

/// An instruction, or with the index after the last, a terminator.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Spot {
    pub function: FunctionId,
    pub block: BlockId,
    pub index: usize,
}

pub struct Program<'a> {
    pub module: &'a Module,
    pub semantics: &'a Semantics,
    pub callees: Callees,
    flows: PrimaryMap<FunctionId, OnceCell<ControlFlow>>,
}

impl<'a> Program<'a> {
    pub fn new(module: &'a Module, semantics: &'a Semantics) -> Self {
        let flows = module.functions.keys().map(|_| OnceCell::new()).collect();
        Self { module, semantics, callees: cinch_semantics::callees(module, semantics), flows }
    }

    pub fn body(&self, function: FunctionId) -> &'a Body {
        self.module.functions[function].body.as_ref().expect("only functions with a body are analysed")
    }

    pub fn flow(&self, function: FunctionId) -> &ControlFlow {
        self.flows[function].get_or_init(|| ControlFlow::of(self.body(function)))
    }

    /// Absent for a terminator.
    pub fn op(&self, spot: Spot) -> Option<&'a Op> {
        let instructions = &self.body(spot.function).blocks[spot.block].instructions;
        instructions.get(spot.index).map(|instruction| &instruction.op)
    }

    pub fn place(&self, spot: Spot) -> Option<Place> {
        let block = &self.body(spot.function).blocks[spot.block];
        block.instructions.get(spot.index).map_or(block.terminator_place, |instruction| instruction.place)
    }

    /// Those of the blocks that the function's entry reaches, in reverse postorder.
    pub fn ops(&self, function: FunctionId) -> impl Iterator<Item = (Spot, &'a Op)> {
        let body = self.body(function);
        self.flow(function).order().iter().flat_map(move |&block| {
            let instructions = body.blocks[block].instructions.iter().enumerate();
            instructions.map(move |(index, instruction)| (Spot { function, block, index }, &instruction.op))
        })
    }
}
