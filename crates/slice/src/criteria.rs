//! What stays whether or not anything uses it: whatever can fail, end the run, or read an input.

use cinch_analysis::points_to::{Class, PointsTo};
use cinch_analysis::{Program, Spot};
use cinch_ir::{
    Call, Check, Constant, Effect, FunctionId, Kind, Op, Operand, Terminator, Type, VarArgSource,
};
use cinch_semantics::DataEffect;

#[derive(Clone, Copy)]
pub struct Criteria<'a> {
    pub program: &'a Program<'a>,
    pub points_to: &'a PointsTo,
}

impl Criteria<'_> {
    /// Whether the verdict depends on how long loops and recursions go on.
    pub fn keeps_every_loop(self) -> bool {
        self.program.semantics.checks(Kind::Nontermination) || self.program.semantics.unwind.is_some()
    }

    /// Whether deciding on the operand may be a violation.
    fn may_be_unwritten(self, function: FunctionId, operand: Operand) -> bool {
        self.program.semantics.checks(Kind::Uninitialized)
            && self.points_to.traits(function, operand).is_unwritten
    }

    /// Where `va_arg` was expanded, storing a list's cursor is checked.
    pub fn may_be_cursor(self, function: FunctionId, value: Operand) -> bool {
        self.points_to
            .spans(function, value, 1)
            .any(|(object, _)| matches!(self.points_to.class(object), Class::Arguments(_)))
    }

    fn may_be_given(self, function: FunctionId, operand: Operand) -> bool {
        self.program.body(function).type_of(operand) == Type::Pointer
            && self.program.semantics.policies.entry_pointers_may_alias
            && self
                .points_to
                .spans(function, operand, 1)
                .any(|(object, _)| self.points_to.class(object) == Class::Given)
    }

    /// `is_proved` says that the operation cannot fail on written operands.
    pub fn includes(self, spot: Spot, op: &Op, is_proved: bool) -> bool {
        let (semantics, function) = (self.program.semantics, spot.function);
        match op.effect() {
            Effect::Store { value, .. } if self.may_be_cursor(function, value) => true,
            // A property's rules promise that an access is valid, but not that we know where it goes.
            Effect::Load { address, .. } | Effect::Store { address, .. }
                if semantics.excludes(Kind::InvalidDeref) =>
            {
                self.points_to.traits(function, address).is_number
            }
            Effect::Load { address, .. } | Effect::Store { address, .. } => {
                !is_proved || self.may_be_unwritten(function, address)
            }
            Effect::Check(&Check::Aligned { address, align_bytes }) => {
                !self.points_to.is_aligned(function, address, align_bytes)
            }
            Effect::Check(_) => !is_proved,
            Effect::Pure => {
                if let Op::Select { condition, .. } = *op {
                    return self.may_be_unwritten(function, condition);
                }
                let Op::Compare { left, right, .. } = *op else { return false };
                // It tells the machine that the pointers can be equal.
                !self.program.module.functions[function].in_runtime
                    && [left, right].into_iter().any(|side| self.may_be_given(function, side))
            }
            Effect::Call(call) if is_proved && matches!(call.callee, Operand::Constant(_)) => {
                call.actuals().into_iter().any(|actual| self.may_be_unwritten(function, actual))
            }
            Effect::Call(call) => self.includes_call(spot, call),
            Effect::Copy { .. } | Effect::Opaque { .. } => true,
            Effect::Local(..) => false,
        }
    }

    /// Whether a criterion can be a violation, or lead to a leak. The others only read input or make room.
    pub fn can_fail(self, spot: Spot) -> bool {
        let op = self.program.op(spot);
        if let Some(&Op::StackAllocate { count, .. }) = op {
            return self.may_be_unwritten(spot.function, count);
        }
        let is_direct = matches!(op, Some(Op::Call(call)) if matches!(call.callee, Operand::Constant(_)));
        let is_arbitrary = |callee| self.program.callees[callee].data == DataEffect::Arbitrary;
        !(is_direct && matches!(self.points_to.callees(spot), &[callee] if is_arbitrary(callee)))
    }

    fn includes_call(self, spot: Spot, call: &Call) -> bool {
        let is_direct = matches!(call.callee, Operand::Constant(Constant::Address { offset: 0, .. }));
        let (true, &[callee]) = (is_direct, self.points_to.callees(spot)) else { return true };
        match self.program.callees[callee].data {
            DataEffect::Body => {
                call.variadic.iter().any(|argument| matches!(argument.source, VarArgSource::Memory(_)))
            }
            DataEffect::Outputs | DataEffect::Selects => {
                call.actuals().into_iter().any(|actual| self.may_be_unwritten(spot.function, actual))
            }
            _ => true,
        }
    }

    pub fn includes_terminator(self, function: FunctionId, terminator: &Terminator) -> bool {
        match *terminator {
            Terminator::Unreachable | Terminator::Unsupported(_) => true,
            Terminator::Branch { condition: operand, .. } | Terminator::Switch { operand, .. } => {
                self.may_be_unwritten(function, operand)
            }
            Terminator::Return(ref values) => {
                self.program.module.functions[function].name == "main"
                    && values.iter().any(|&value| self.may_be_unwritten(function, value))
            }
            Terminator::Jump(_) => false,
        }
    }
}
