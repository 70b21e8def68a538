//! Reaching the definitions, uses and jumps of a block in order to renumber them.

use crate::{Block, BlockId, LocalId, Op, Operand, Terminator, ValueId};

impl Op {
    /// The counterpart of [`Op::results`].
    pub fn results_mut(&mut self) -> &mut [ValueId] {
        match self {
            Self::Binary { result, .. }
            | Self::Unary { result, .. }
            | Self::Compare { result, .. }
            | Self::Overflows { result, .. }
            | Self::Float { result, .. }
            | Self::FloatUnary { result, .. }
            | Self::FloatCompare { result, .. }
            | Self::Cast { result, .. }
            | Self::Select { result, .. }
            | Self::Index { result, .. }
            | Self::Member { result, .. }
            | Self::Narrow { result, .. }
            | Self::Load { result, .. }
            | Self::AddressOf { result, .. }
            | Self::Get { result, .. }
            | Self::StackAllocate { result, .. }
            | Self::StackSave { result }
            | Self::VaArg { result, .. } => std::slice::from_mut(result),
            Self::Call(call) => &mut call.results,
            Self::Store { .. }
            | Self::Copy { .. }
            | Self::Move { .. }
            | Self::Fill { .. }
            | Self::Enter(_)
            | Self::Resume(_)
            | Self::Leave(_)
            | Self::Set { .. }
            | Self::StackRestore { .. }
            | Self::VaStart { .. }
            | Self::VaEnd { .. }
            | Self::VaCopy { .. }
            | Self::Check(_) => &mut [],
        }
    }

    /// The local that the operation names, if any.
    pub fn local_mut(&mut self) -> Option<&mut LocalId> {
        if let Self::Enter(local)
        | Self::Resume(local)
        | Self::Leave(local)
        | Self::AddressOf { local, .. }
        | Self::Get { local, .. }
        | Self::Set { local, .. } = self
        {
            Some(local)
        } else {
            None
        }
    }
}

impl Terminator {
    pub fn for_each_successor_mut(&mut self, mut visit: impl FnMut(&mut BlockId)) {
        match self {
            Self::Jump(target) => visit(target),
            Self::Branch { if_true, if_false, .. } => [if_true, if_false].into_iter().for_each(visit),
            Self::Switch { cases, default, .. } => {
                cases.iter_mut().map(|case| &mut case.1).chain([default]).for_each(visit);
            }
            Self::Return(_) | Self::Unreachable | Self::Unsupported(_) => {}
        }
    }
}

impl Block {
    /// The results of the phis and then of the instructions.
    pub fn defined_values(&self) -> impl Iterator<Item = ValueId> {
        let instructions = self.instructions.iter().flat_map(|instruction| instruction.op.results());
        self.phis.iter().map(|phi| phi.result).chain(instructions.copied())
    }

    /// Visits the operands of the phis, the instructions and the terminator.
    pub fn for_each_operand_mut(&mut self, mut visit: impl FnMut(&mut Operand)) {
        for phi in &mut self.phis {
            phi.incoming.iter_mut().for_each(|(_, operand)| visit(operand));
        }
        for instruction in &mut self.instructions {
            instruction.op.for_each_operand_mut(&mut visit);
        }
        self.terminator.for_each_operand_mut(visit);
    }
}
