//! The checks of the kinds that are off by default, and that no guard of clang stands for.

use cinch_ir::{BinaryOp, CompareOp, FloatCompareOp, FloatOp, Kind, Op, Operand, Type};

use super::Lower;
use super::function::{Builder, constant};
use crate::read::{Conversion, Instruction, Operation, Typed, Value};

impl<'t> Builder<'_, 't> {
    pub fn is_strict_about(&self, kind: Kind) -> bool {
        self.translator.context.strict.contains(kind)
    }

    /// Follows the instruction, whose result is given.
    pub fn check_strictly(&mut self, instruction: &Instruction<'t>, result: Operand) -> Lower<()> {
        let is_difference =
            instruction.result.is_some_and(|name| self.source.spellings[name.0].starts_with("sub.ptr.sub"));
        match &instruction.operation {
            _ if instruction.is_instrumentation() => {}
            Operation::ElementAddress { indices, .. } if self.is_strict_about(Kind::PointerArithmetic) => {
                let name = instruction.result.map_or("", |name| self.source.spellings[name.0]);
                let is_written_out =
                    ["add.ptr", "incdec.ptr", "arrayidx"].iter().any(|start| name.starts_with(start));
                let moves = indices.iter().any(|index| index.value != Value::Bits(0));
                // The check of an access says the same.
                if is_written_out && moves && !self.instrumentation.is_accessed(self.position) {
                    self.require_of(
                        "__cinch_can_read",
                        [result, self.size(0)],
                        Kind::PointerArithmetic,
                        "the pointer that is computed lies outside its object",
                    )?;
                }
            }
            Operation::Compare { predicate, left, right } if !matches!(*predicate, "eq" | "ne") => {
                self.require_one_object(left, right, "ordered")?
            }
            Operation::Binary { left, right, .. } if is_difference => {
                let pointer = |side: &Typed<'t>| match (self.source.operation_of(side), &side.value) {
                    (Some(Operation::Convert { conversion: Conversion::Address, operand, .. }), _) => {
                        Some(operand.clone())
                    }
                    (_, Value::Expression(operation)) => {
                        if let Operation::Convert { operand, .. } = &**operation {
                            Some(operand.clone())
                        } else {
                            None
                        }
                    }
                    _ => None,
                };
                if let Some((left, right)) = pointer(left).zip(pointer(right)) {
                    self.require_one_object(&left, &right, "subtracted")?;
                }
            }
            Operation::Float { left, right, .. } => self.check_float(result, &[left, right])?,
            Operation::Convert { operand, .. }
                if matches!(self.types().scalar(operand.ty), Some(Type::Float(_))) =>
            {
                self.check_float(result, &[operand])?
            }
            _ => {}
        }
        Ok(())
    }

    fn require_of(
        &mut self,
        primitive: &str,
        arguments: [Operand; 2],
        kind: Kind,
        message: &str,
    ) -> Lower<()> {
        let answer = self.call_library(primitive, &arguments, &[Type::Int(32)])?[0];
        let condition = self.compare(CompareOp::Ne, answer, constant(Type::Int(32), 0));
        self.require(condition, kind, message);
        Ok(())
    }

    fn require_one_object(&mut self, left: &Typed<'t>, right: &Typed<'t>, how: &str) -> Lower<()> {
        let is_wanted =
            self.is_strict_about(Kind::UnrelatedPointers) || self.is_strict_about(Kind::PointerArithmetic);
        if !is_wanted || self.types().scalar(left.ty) != Some(Type::Pointer) {
            return Ok(());
        }
        let (pointers, message) =
            ([self.scalar(left)?, self.scalar(right)?], format!("pointers to different objects are {how}"));
        self.require_of("__cinch_same_object", pointers, Kind::UnrelatedPointers, &message)
    }

    fn is_nan(&mut self, operand: Operand) -> Operand {
        self.define(Type::BOOL, |result| Op::FloatCompare {
            result,
            op: FloatCompareOp::Unordered,
            left: operand,
            right: operand,
        })
    }

    /// An infinity less itself is NaN.
    fn is_not_finite(&mut self, operand: Operand) -> Operand {
        let difference = self.float(FloatOp::Sub, operand, operand);
        self.is_nan(difference)
    }

    fn check_float(&mut self, result: Operand, operands: &[&Typed<'t>]) -> Lower<()> {
        let checks =
            [(Kind::Nan, "the result is not a number"), (Kind::FloatOverflow, "the result is infinite")];
        for (kind, message) in checks {
            if !self.is_strict_about(kind) || !matches!(self.type_of(result), Type::Float(_)) {
                continue;
            }
            let is_bad = |builder: &mut Self, operand| {
                if kind == Kind::Nan { builder.is_nan(operand) } else { builder.is_not_finite(operand) }
            };
            let is_faulty = is_bad(self, result);
            let mut holds = self.not(is_faulty);
            let mut excuses: Vec<Operand> = self
                .each_scalar(operands.iter().copied())?
                .into_iter()
                .map(|operand| is_bad(self, operand))
                .collect();
            excuses.extend((kind == Kind::FloatOverflow).then(|| self.is_nan(result)));
            excuses.into_iter().for_each(|excuse| holds = self.binary(BinaryOp::Or, holds, excuse));
            self.require(holds, kind, message);
        }
        Ok(())
    }
}
