//! Andersen's points-to analysis: which objects each value may point into, and which functions each call may reach.
//!
//! Like the default one of DG (`doc/PTA.md`), it is inclusion-based, field-sensitive and flow-insensitive. It is also
//! context-insensitive. Here an offset is known by its low bits, and addresses are followed through integers and bytes.
//! A number that owes nothing to an address points nowhere, so a client must notice a run that reaches an object by
//! one. The slicer keeps such accesses, and the search then gives the slice up.

mod builder;
mod call_graph;
mod calls;
mod constraints;
mod graph;
mod offset;
mod unassigned;

use cinch_ir::{Constant, EntityRef, FunctionId, LocalId, Operand, SecondaryMap};
use rustc_hash::FxHashMap;

pub use graph::{Class, ObjectId, Traits};
pub use offset::{ANY_SIZE, Offset, Span, length_of};

use crate::{Program, Spot};
use builder::Builder;
use graph::{Graph, Node, NodeId};

/// The analysis may take cubic time, so it gives up beyond this much work, and so much for each instruction.
const BASE_WORK: u64 = 300_000;
const WORK_PER_INSTRUCTION: u64 = 50;

/// Why there is no result.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Refusal {
    Threads,
    TooCostly,
}

/// A function's nodes: its values, then its locals, then its results.
#[derive(Clone, Copy, Default)]
struct Layout {
    values: u32,
    locals: u32,
    results: u32,
}

#[derive(Default)]
pub struct PointsTo {
    graph: Graph,
    layouts: SecondaryMap<FunctionId, Option<Layout>>,
    constants: FxHashMap<Constant, NodeId>,
    callees: FxHashMap<Spot, Vec<FunctionId>>,
    callers: SecondaryMap<FunctionId, Vec<Spot>>,
    /// The functions with a body that may run.
    pub reached: Vec<FunctionId>,
    /// Those that may run at the exit.
    pub handlers: Vec<FunctionId>,
}

impl PointsTo {
    pub fn of(program: &Program, start: FunctionId) -> Result<Self, Refusal> {
        let bodies = program.module.functions.values().filter_map(|function| function.body.as_ref());
        let size: usize =
            bodies.flat_map(|body| body.blocks.values()).map(|block| block.instructions.len()).sum();
        let mut points_to =
            Builder::new(program).solve(start, BASE_WORK + WORK_PER_INSTRUCTION * size as u64)?;
        points_to.list_callers(program);
        Ok(points_to)
    }

    fn layout(&self, function: FunctionId) -> Layout {
        self.layouts[function].expect("the function is reached")
    }

    fn node(&self, function: FunctionId, operand: Operand) -> &Node {
        self.graph.node(match operand {
            Operand::Value(value) => NodeId(self.layout(function).values + value.index() as u32),
            Operand::Constant(constant) => self.constants[&constant],
        })
    }

    pub fn traits(&self, function: FunctionId, operand: Operand) -> Traits {
        self.node(function, operand).traits
    }

    /// What an access of `size_bytes` at the address may touch.
    pub fn spans(
        &self,
        function: FunctionId,
        address: Operand,
        size_bytes: u64,
    ) -> impl Iterator<Item = (ObjectId, Span)> {
        self.node(function, address)
            .targets
            .iter()
            .map(move |&(object, start)| (object, Span { start, size_bytes }))
    }

    /// Null passes for aligned, since the access has failed before.
    pub fn is_aligned(&self, function: FunctionId, address: Operand, align_bytes: u32) -> bool {
        let Node { traits, targets, .. } = self.node(function, address);
        let is_aligned = |&(object, offset): &(ObjectId, Offset)| {
            self.graph.object(object).align_bytes >= align_bytes && offset.is_multiple_of(align_bytes.into())
        };
        !traits.is_number && targets.iter().all(is_aligned)
    }

    pub fn class(&self, object: ObjectId) -> Class {
        self.graph.object(object).class
    }

    fn may_hold_block(&self, node: NodeId) -> bool {
        self.graph.node(node).targets.iter().any(|target| self.class(target.0) == Class::Block)
    }

    /// For a local in a register.
    pub fn local_may_hold_block(&self, function: FunctionId, local: LocalId) -> bool {
        self.may_hold_block(NodeId(self.layout(function).locals + local.index() as u32))
    }

    pub fn spans_that_may_hold_blocks(&self) -> impl Iterator<Item = (ObjectId, Span)> {
        self.graph.objects.iter().enumerate().flat_map(move |(id, object)| {
            let holding = object.cells.iter().filter(|cell| self.may_hold_block(cell.1));
            holding.map(move |cell| (ObjectId(id as u32), cell.0))
        })
    }
}
