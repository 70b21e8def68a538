//! The instructions that neither jump nor call.

use cinch_ir::{BinaryOp, CastOp, FloatUnaryOp, Op, Operand, Signedness, Type};
use smallvec::smallvec;

use super::function::{Builder, Scalars, Slot, bits_of, constant, unwritten};
use super::{Lower, malformed, unsupported};
use crate::read::{Conversion, Instruction, Operation, TypeId, Typed, Value};

impl<'t> Builder<'_, 't> {
    pub fn translate_instruction(&mut self, instruction: &Instruction<'t>) -> Lower<()> {
        let slot = match (&instruction.operation, instruction.result) {
            (Operation::Phi { .. }, _) => return Ok(()),
            (Operation::Declare { address, .. }, _) => {
                self.local(*address);
                return Ok(());
            }
            (Operation::Allocate { ty, count: None }, Some(name)) if self.block.as_u32() == 0 => {
                self.reserve(name, *ty, instruction.annotations.align_bytes);
                return Ok(());
            }
            (Operation::Allocate { ty, count }, Some(name)) => {
                let count = count.as_ref().map_or(Ok(self.size(1)), |count| self.scalar(count))?;
                let count = self.resize(count, self.size_type(), Signedness::Unsigned);
                let variable = self.description(name);
                let types = self.types();
                let element_bytes = types.size_bytes(*ty);
                let align_bytes = instruction.annotations.align_bytes.unwrap_or(types.align_bytes(*ty));
                let (name, ty) = (variable.name, variable.ty);
                let allocate =
                    |result| Op::StackAllocate { result, count, element_bytes, align_bytes, name, ty };
                Slot::Scalars(smallvec![self.define(Type::Pointer, allocate)])
            }
            (
                &Operation::Convert {
                    conversion: Conversion::Bits,
                    operand: Typed { value: Value::Local(name), .. },
                    to: TypeId::POINTER,
                },
                _,
            ) if self.local(name).is_some() => self.slots[name.0].clone(),
            (operation, _) => match self.compute_wide(operation)? {
                Some(slot) => slot,
                None => Slot::Scalars(self.compute(operation, Some(self.position))?),
            },
        };
        if let Slot::Scalars(scalars) = &slot
            && let [result] = scalars[..]
            && self.translator.context.strict != Default::default()
        {
            self.check_strictly(instruction, result)?;
        }
        if let Some(name) = instruction.result {
            self.slots[name.0] = slot;
        }
        Ok(())
    }

    /// `position` is that of the instruction; a constant expression has none.
    pub fn compute(&mut self, operation: &Operation<'t>, position: Option<usize>) -> Lower<Scalars> {
        match operation {
            &Operation::Binary { op, no_signed_wrap, ref left, ref right } => {
                let checks = self.implied_checks(op, no_signed_wrap, (left, right), position)?;
                self.lanes(left, right, |builder, left, right| Ok(builder.checked(op, checks, left, right)))
            }
            &Operation::Float { op, ref left, ref right } => {
                self.lanes(left, right, |builder, left, right| Ok(builder.float(op, left, right)))
            }
            Operation::FloatRemainder { left, right } => self.lanes(left, right, |builder, left, right| {
                builder.call_math("fmod", &[left, right], builder.type_of(left))
            }),
            Operation::FloatNegate(operand) => {
                let operands = self.scalars(operand)?.into_iter();
                Ok(operands.map(|operand| self.float_unary(FloatUnaryOp::Negate, operand)).collect())
            }
            Operation::Compare { predicate, left, right } => {
                self.lanes(left, right, |builder, left, right| builder.compare_by(predicate, left, right))
            }
            Operation::FloatCompare { predicate, left, right } => {
                self.lanes(left, right, |builder, left, right| {
                    builder.compare_floats_by(predicate, left, right)
                })
            }
            Operation::Convert { conversion, operand, to } => self.convert(*conversion, operand, *to),
            Operation::Freeze(operand) => self.scalars(operand),
            Operation::Select(operands) => {
                let mut conditions = self.scalars(&operands[0])?.into_iter().cycle();
                self.lanes(&operands[1], &operands[2], |builder, if_true, if_false| match conditions.next() {
                    Some(condition) => Ok(builder.select(condition, if_true, if_false)),
                    None => malformed("a selection has no condition"),
                })
            }
            Operation::ElementAddress { source, base, indices } => {
                Ok(smallvec![self.element_address(*source, base, indices)?])
            }
            Operation::ExtractValue { aggregate, path } => self.extract(aggregate, path),
            Operation::InsertValue { aggregate, element, path } => self.insert(aggregate, element, path),
            Operation::ExtractElement(operands) => {
                let lane = self.lane(&operands[0], &operands[1])?;
                self.extract(&operands[0], &[lane])
            }
            Operation::InsertElement(operands) => {
                let lane = self.lane(&operands[0], &operands[2])?;
                self.insert(&operands[0], &operands[1], &[lane])
            }
            Operation::Shuffle(operands) => self.shuffle(operands),
            Operation::Load { ty, address } => self.load_value(*ty, address),
            Operation::Store { value, address } => self.store_value(value, address),
            Operation::AtomicUpdate { op, address, operand } => self.atomic_update(op, address, operand),
            Operation::CompareExchange { operands, is_weak } => self.compare_exchange(operands, *is_weak),
            &Operation::Fence(scope) => {
                self.emit(Op::Fence { ordering: self.ordering(0)?, scope });
                Ok(Scalars::new())
            }
            Operation::VaArg { list, ty } => self.va_arg_instruction(list, *ty),
            Operation::Call(call) => self.call(call),
            Operation::Unsupported(what) => unsupported(*what),
            Operation::Allocate { .. }
            | Operation::Phi { .. }
            | Operation::Declare { .. }
            | Operation::Jump(_)
            | Operation::Branch { .. }
            | Operation::Switch { .. }
            | Operation::IndirectJump { .. }
            | Operation::Return(_)
            | Operation::Unreachable => malformed("an instruction is out of place"),
        }
    }

    /// Applies an operation to two scalars, or to each pair of elements of two vectors.
    fn lanes(
        &mut self,
        left: &Typed<'t>,
        right: &Typed<'t>,
        mut apply: impl FnMut(&mut Self, Operand, Operand) -> Lower<Operand>,
    ) -> Lower<Scalars> {
        let (left, right) = (self.scalars(left)?, self.scalars(right)?);
        left.into_iter().zip(right).map(|(left, right)| apply(self, left, right)).collect()
    }

    fn convert(&mut self, conversion: Conversion, operand: &Typed<'t>, to: TypeId) -> Lower<Scalars> {
        let (operands, types) = (self.scalars(operand)?, self.translator.scalar_types(to)?);
        if operands.len() != types.len() {
            return self.regroup(&operands, types);
        }
        let convert = |(operand, ty)| match conversion {
            Conversion::Bits => self.cast(CastOp::Reinterpret, operand, ty),
            Conversion::Address => self.resize(operand, ty, Signedness::Unsigned),
            Conversion::Numeric(op) => {
                self.check_conversion(op, operand, ty);
                self.cast(op, operand, ty)
            }
        };
        Ok(operands.into_iter().zip(types).map(convert).collect())
    }

    /// The same bits, cut into other scalars.
    fn regroup(&mut self, operands: &[Operand], types: impl Iterator<Item = Type>) -> Lower<Scalars> {
        let total_bits: u32 = operands.iter().map(|&operand| self.width_bits(self.type_of(operand))).sum();
        if !(1..=128).contains(&total_bits) {
            return unsupported("a cast of a wide vector");
        }
        let whole_type = Type::Int(total_bits as u8);
        let (mut whole, mut start_bits) = (constant(whole_type, 0), 0);
        for &operand in operands {
            let part = self.resize(operand, whole_type, Signedness::Unsigned);
            let placed = self.binary(BinaryOp::Shl, part, constant(whole_type, start_bits.into()));
            whole = self.binary(BinaryOp::Or, whole, placed);
            start_bits += self.width_bits(self.type_of(operand));
        }
        let mut start_bits = 0;
        let cut = |ty| {
            let part = self.binary(BinaryOp::LShr, whole, constant(whole_type, start_bits.into()));
            start_bits += self.width_bits(ty);
            self.resize(part, ty, Signedness::Unsigned)
        };
        Ok(types.map(cut).collect())
    }

    /// Which of an aggregate's scalars belong to the element at `path`.
    fn span(&self, mut ty: TypeId, path: &[u64]) -> Lower<std::ops::Range<usize>> {
        let types = self.types();
        let mut start = 0;
        for &index in path {
            let Some((_, element)) = types.element(ty, index) else { return malformed("no such element") };
            for (_, earlier) in (0..index).filter_map(|earlier| types.element(ty, earlier)) {
                start += self.translator.scalars(earlier)?.len();
            }
            ty = element;
        }
        Ok(start..start + self.translator.scalars(ty)?.len())
    }

    fn extract(&mut self, aggregate: &Typed<'t>, path: &[u64]) -> Lower<Scalars> {
        Ok(self.scalars(aggregate)?[self.span(aggregate.ty, path)?].into())
    }

    fn insert(&mut self, aggregate: &Typed<'t>, element: &Typed<'t>, path: &[u64]) -> Lower<Scalars> {
        let mut scalars = self.scalars(aggregate)?.into_vec();
        scalars.splice(self.span(aggregate.ty, path)?, self.scalars(element)?);
        Ok(scalars.into())
    }

    fn lane(&mut self, vector: &Typed<'t>, index: &Typed<'t>) -> Lower<u64> {
        let length = self.types().element_count(vector.ty);
        match bits_of(self.scalar(index)?) {
            Some(lane) if lane < length.into() => Ok(lane as u64),
            _ => unsupported("a vector subscript that is not a constant in range"),
        }
    }

    fn shuffle(&mut self, operands: &[Typed<'t>]) -> Lower<Scalars> {
        let mut lanes = self.scalars(&operands[0])?;
        lanes.extend(self.scalars(&operands[1])?);
        let Some(&first) = lanes.first() else { return malformed("a vector has no element") };
        let unwritten = unwritten(self.type_of(first));
        let pick =
            |index| bits_of(index).and_then(|index| lanes.get(index as usize).copied()).unwrap_or(unwritten);
        Ok(self.scalars(&operands[2])?.into_iter().map(pick).collect())
    }
}
