//! Turns the sanitizer's instrumentation into checks.
//!
//! A guard is a branch to a block that only reports a fault. It becomes a jump to its continuation, after a
//! `Check` where the guarded instruction does not imply one, and what only served the branch is dropped.

use cinch_ir::{CastOp, Check, FloatFormat, Kind, Operand, Signedness, Type};
use rustc_hash::{FxHashMap, FxHashSet};

use super::Lower;
use super::function::{Builder, bits_of, constant};
use crate::llvm::{Body, Call, Conversion, Instruction, Name, Operation, Reader, Typed, Value, unescape};

#[derive(Clone, Copy, PartialEq)]
enum Fault {
    Overflow,
    Division,
    Shift,
    Conversion,
    Bounds,
    /// A sanitizer that cinch does not ask for, or the branch inside a shift's guard.
    Other,
}

#[derive(Clone, Copy, PartialEq)]
pub enum ShiftRole {
    /// Its guard has emitted its checks.
    Checked,
    /// Guarded by a trap that also tests the result.
    Signed,
}

pub struct Guard<'b, 't> {
    pub continuation: Name,
    fault: Fault,
    /// The condition, if it is a constant.
    holds: Option<bool>,
    /// The handler's static data. A trap has none, and no operands.
    data: Option<&'b Typed<'t>>,
    operands: Vec<&'b Typed<'t>>,
    /// For a signed left shift, the test of its result.
    result_test: Option<&'b Typed<'t>>,
}

#[derive(Default)]
pub struct Instrumentation<'b, 't> {
    /// These tables are by the position of an instruction.
    guards: FxHashMap<usize, Guard<'b, 't>>,
    shifts: FxHashMap<usize, ShiftRole>,
    checked_arithmetic: FxHashSet<usize>,
    needed: Vec<bool>,
}

fn callee_name<'t>(call: &Call<'t>, body: &Body<'t>, reader: &Reader<'t>) -> Option<&'t str> {
    match body.uncast(&call.callee).value {
        Value::Entity(id) => Some(reader.entities[id.0].name),
        _ => None,
    }
}

/// The fault that a block reports, and the call that does so.
fn report<'b, 't>(
    block: &'b [Instruction<'t>],
    body: &Body<'t>,
    reader: &Reader<'t>,
) -> Option<(Fault, &'b Call<'t>)> {
    let [setup @ .., Instruction { operation: Operation::Call(call), .. }, _] = block else { return None };
    let name = callee_name(call, body, reader)?;
    let fault = match name.strip_prefix("__ubsan_handle_").map(|name| name.trim_end_matches("_abort")) {
        Some("add_overflow" | "sub_overflow" | "mul_overflow" | "negate_overflow") => Fault::Overflow,
        Some("divrem_overflow") => Fault::Division,
        Some("shift_out_of_bounds") => Fault::Shift,
        Some("float_cast_overflow") => Fault::Conversion,
        Some("out_of_bounds") => Fault::Bounds,
        Some("builtin_unreachable") => return None,
        Some(_) => Fault::Other,
        None if name == "llvm.ubsantrap" => match call.arguments.first()?.operand.value {
            Value::Bits(0 | 12 | 13 | 21) => Fault::Overflow,
            Value::Bits(3) => Fault::Division,
            Value::Bits(5) => Fault::Conversion,
            Value::Bits(18) => Fault::Bounds,
            Value::Bits(20) => Fault::Shift,
            _ => Fault::Other,
        },
        None => return None,
    };
    (fault == Fault::Overflow || setup.iter().all(|step| step.is_instrumentation)).then_some((fault, call))
}

/// A handler takes each value as one word: extended to it, or through a temporary if it is wider.
fn unwrap_operand<'b, 't>(mut operand: &'b Typed<'t>, handler: usize, body: &'b Body<'t>) -> &'b Typed<'t> {
    for (position, instruction) in body.blocks[handler].1.clone().zip(body.block(handler)).rev() {
        match &instruction.operation {
            Operation::Convert { operand: inner, .. } if body.position_of(operand) == Some(position) => {
                operand = inner
            }
            Operation::Store { value, address } if address == operand => operand = value,
            _ => {}
        }
    }
    operand
}

impl<'b, 't> Instrumentation<'b, 't> {
    pub fn find(body: &'b Body<'t>, reader: &Reader<'t>) -> Self {
        let mut found = Self::default();
        if !reader.is_optimized {
            for (_, range) in &body.blocks {
                if let Some(guard) = found.recognize(&body.instructions[range.end - 1], body, reader) {
                    found.guards.insert(range.end - 1, guard);
                }
            }
        }
        found.mark_needed(body);
        found
    }

    pub fn guard(&self, position: usize) -> Option<&Guard<'b, 't>> {
        self.guards.get(&position)
    }

    pub fn shift_role(&self, position: usize) -> Option<ShiftRole> {
        self.shifts.get(&position).copied()
    }

    /// Whether a `with.overflow` call is C's arithmetic, not the user's builtin.
    pub fn is_checked_arithmetic(&self, position: usize) -> bool {
        self.checked_arithmetic.contains(&position)
    }

    pub fn is_needed(&self, position: usize) -> bool {
        self.needed[position]
    }

    fn recognize(
        &mut self,
        branch: &'b Instruction<'t>,
        body: &'b Body<'t>,
        reader: &Reader<'t>,
    ) -> Option<Guard<'b, 't>> {
        let &Operation::Branch { ref condition, if_true, if_false } = &branch.operation else { return None };
        let (passing, failing) = (body.block_named(if_true)?, body.block_named(if_false)?);
        let holds = if let Value::Bits(bit) = condition.value { Some(bit == 1) } else { None };
        let mut guard = Guard {
            continuation: if_true,
            fault: Fault::Other,
            holds,
            data: None,
            operands: Vec::new(),
            result_test: None,
        };
        let Some((fault, call)) = report(body.block(failing), body, reader) else {
            let is_detour = branch.is_instrumentation
                && body.block(passing).iter().all(|step| step.is_instrumentation)
                && body.block(passing).last()?.operation == Operation::Jump(if_false)
                && body.block(failing).iter().all(|step| step.is_instrumentation);
            return is_detour.then_some(Guard { continuation: if_false, ..guard });
        };
        if fault == Fault::Other && !branch.is_instrumentation {
            return None;
        }
        guard.fault = fault;
        if let [data, operands @ ..] = &call.arguments[..]
            && !operands.is_empty()
        {
            guard.data = Some(&data.operand);
            guard.operands =
                operands.iter().map(|argument| unwrap_operand(&argument.operand, failing, body)).collect();
        }
        match (fault, body.operation_of(condition)) {
            (Fault::Overflow, Some(Operation::Binary { left: flag, .. })) => {
                if let Some(Operation::ExtractValue { aggregate, .. }) = body.operation_of(flag) {
                    self.checked_arithmetic.extend(body.position_of(aggregate));
                }
            }
            // `ule` guards an address that is computed but not accessed, which no kind of violation covers.
            (Fault::Bounds, Some(Operation::Compare { predicate: "ult", left, right })) => {
                guard.operands = vec![left, right];
            }
            (Fault::Bounds, _) if holds.is_none() => guard.fault = Fault::Other,
            (Fault::Shift, _) => self.recognize_shift(&mut guard, condition, passing, body),
            _ => {}
        }
        Some(guard)
    }

    fn recognize_shift(
        &mut self,
        guard: &mut Guard<'b, 't>,
        condition: &'b Typed<'t>,
        passing: usize,
        body: &'b Body<'t>,
    ) {
        let mut test = condition;
        if let Some(Operation::Binary { left, right, .. }) = body.operation_of(condition) {
            test = right;
            guard.holds = Some(false).filter(|_| left.value == Value::Bits(0));
        }
        if let Some(Operation::Phi { incoming, .. }) = body.operation_of(test) {
            guard.result_test = incoming.last().map(|entry| &entry.1);
        }
        use cinch_ir::BinaryOp::{AShr, LShr, Shl};
        let position = body.blocks[passing].1.start;
        let Operation::Binary { op: Shl | LShr | AShr, left, .. } = &body.instructions[position].operation
        else {
            return;
        };
        if let [shifted, _] = &mut guard.operands[..] {
            *shifted = left;
            self.shifts.insert(position, ShiftRole::Checked);
        } else {
            self.shifts.extend(guard.result_test.map(|_| (position, ShiftRole::Signed)));
            guard.fault = Fault::Other;
        }
    }

    fn mark_needed(&mut self, body: &'b Body<'t>) {
        let has_effect = |instruction: &Instruction| {
            instruction.result.is_none() || matches!(instruction.operation, Operation::Call(_))
        };
        self.needed =
            body.instructions.iter().map(|step| !step.is_instrumentation || has_effect(step)).collect();
        let mut pending: Vec<usize> =
            (0..self.needed.len()).filter(|&position| self.needed[position]).collect();
        while let Some(position) = pending.pop() {
            let need = |operand: &Typed<'t>| {
                if let Some(source) = body.position_of(operand)
                    && !std::mem::replace(&mut self.needed[source], true)
                {
                    pending.push(source);
                }
            };
            match self.guards.get(&position) {
                Some(guard)
                    if guard.fault == Fault::Other
                        || guard.holds.is_some() && guard.fault == Fault::Bounds => {}
                Some(guard) => guard.operands.iter().copied().for_each(need),
                None => body.instructions[position].operation.for_each_operand(need),
            }
        }
    }
}

/// What a handler's static data says of a C type.
struct Descriptor {
    ty: Option<Type>,
    signedness: Signedness,
    name: String,
}

impl<'t> Builder<'_, 't> {
    pub fn check_guard(&mut self, guard: &Guard<'_, 't>) -> Lower<()> {
        let is_constant = |operand: &&Typed| matches!(operand.value, Value::Bits(_));
        let is_folded = guard.holds == Some(false) && guard.operands.iter().all(is_constant);
        match (guard.fault, &guard.operands[..]) {
            (Fault::Shift, &[left, amount]) => {
                let left = if self.source.position_of(left).is_some() || self.is_followed_by_shift(guard) {
                    self.scalar(left)?
                } else {
                    self.handler_operand(guard, left, 0)?.0
                };
                let (amount, signedness) = self.handler_operand(guard, amount, 1)?;
                self.check_shift(left, amount, signedness, guard.result_test.is_some());
            }
            (Fault::Shift, _) if is_folded => {
                self.folded(Kind::Shift, "a constant shift amount is out of range")
            }
            (Fault::Shift, _) if guard.result_test.is_some_and(|test| test.value == Value::Bits(0)) => {
                self.folded(Kind::Overflow, "a left shift of a constant overflows");
            }
            (Fault::Division, &[left, right]) if is_folded => {
                let (left, signedness) = self.handler_operand(guard, left, 0)?;
                let right = self.handler_operand(guard, right, 0)?.0;
                self.check_division(left, right, signedness);
            }
            (Fault::Division, []) if is_folded && !self.is_followed_by_division(guard) => {
                return super::unsupported("a constant division that is by zero or overflows");
            }
            (Fault::Conversion, _) if is_folded => {
                let operand = guard.operands.first().map(|operand| self.handler_operand(guard, operand, 0));
                match (operand.transpose()?, self.descriptor(guard, 1)) {
                    (Some((operand, _)), Some(Descriptor { ty: Some(to), signedness, .. })) => {
                        self.check_conversion(CastOp::FloatToInt(signedness), operand, to);
                    }
                    _ => self.folded(
                        Kind::Overflow,
                        "a constant does not fit the integer type it is converted to",
                    ),
                }
            }
            (Fault::Overflow, _) if is_folded => {
                self.folded(Kind::Overflow, "a constant expression overflows")
            }
            (Fault::Bounds, _) if guard.holds == Some(false) => self.check_constant_subscript(guard)?,
            // An array of no elements marks a place in a struct.
            (Fault::Bounds, &[index, length]) if length.value != Value::Bits(0) => {
                let (index, length) = (self.scalar(index)?, self.scalar(length)?);
                self.check(Check::InBounds { index, length });
            }
            _ => {}
        }
        Ok(())
    }

    fn folded(&mut self, kind: Kind, message: &str) {
        self.check(Check::Folded { kind, message: message.into() });
    }

    fn continuation(&self, guard: &Guard) -> std::ops::Range<usize> {
        self.source.block_named(guard.continuation).map_or(0..0, |block| self.source.blocks[block].1.clone())
    }

    fn is_followed_by_shift(&self, guard: &Guard) -> bool {
        self.instrumentation.shift_role(self.continuation(guard).start).is_some()
    }

    fn is_followed_by_division(&self, guard: &Guard) -> bool {
        use cinch_ir::BinaryOp::{SDiv, SRem, UDiv, URem};
        let next = &self.source.instructions[self.continuation(guard).start];
        matches!(next.operation, Operation::Binary { op: SDiv | SRem | UDiv | URem, .. })
    }

    /// With constant operands the comparison is gone, and with it whether the element is accessed.
    fn check_constant_subscript(&mut self, guard: &Guard<'_, 't>) -> Lower<()> {
        let array = self.descriptor(guard, 0);
        let length = array.and_then(|array| array.name.split(['[', ']']).nth(1)?.parse::<u64>().ok());
        if length == Some(0) || !self.is_followed_by_access(guard) {
            return Ok(());
        }
        let index = match guard.operands.first() {
            Some(index) => {
                let (index, signedness) = self.handler_operand(guard, index, 1)?;
                self.resize(index, self.size_type(), signedness)
            }
            None => self.size(0),
        };
        let length = length.filter(|&length| bits_of(index).is_some_and(|index| index >= length.into()));
        self.check(Check::InBounds { index, length: self.size(length.unwrap_or(0)) });
        Ok(())
    }

    fn is_followed_by_access(&self, guard: &Guard) -> bool {
        let mut computed = None;
        for instruction in &self.source.instructions[self.continuation(guard)] {
            match &instruction.operation {
                Operation::ElementAddress { .. }
                | Operation::Convert { conversion: Conversion::Bits, .. } => {
                    computed = instruction.result;
                }
                Operation::Load { address, .. } | Operation::Store { address, .. } => {
                    return match (computed, &address.value) {
                        (Some(computed), address) => *address == Value::Local(computed),
                        (None, address) => {
                            matches!(address, Value::Expression(_))
                                && !matches!(&instruction.operation, Operation::Store { value, .. } if matches!(value.value, Value::Expression(_)))
                        }
                    };
                }
                // The guard of an inner subscript, which makes this one an access.
                Operation::Branch { .. } => return instruction.is_instrumentation,
                _ => break,
            }
        }
        false
    }

    /// A constant reaches the handler already extended, so its type comes from the descriptor.
    fn handler_operand(
        &mut self,
        guard: &Guard<'_, 't>,
        operand: &Typed<'t>,
        descriptor: usize,
    ) -> Lower<(Operand, Signedness)> {
        let (scalar, descriptor) = (self.scalar(operand)?, self.descriptor(guard, descriptor));
        let signedness = descriptor.as_ref().map_or(Signedness::Signed, |descriptor| descriptor.signedness);
        Ok(match (bits_of(scalar), self.type_of(scalar), descriptor.and_then(|descriptor| descriptor.ty)) {
            (Some(bits), Type::Int(_), Some(ty)) => (constant(ty, bits), signedness),
            _ => (scalar, signedness),
        })
    }

    fn fields_of(&mut self, pointer: &Typed<'t>) -> Option<Vec<Typed<'t>>> {
        let Value::Entity(id) = self.source.uncast(pointer).value else { return None };
        match self.translator.reader.variable(id).ok()?.initializer?.value {
            Value::Aggregate(fields) => Some(fields),
            _ => None,
        }
    }

    /// The data is a source location and then descriptors, each a kind, a word of details and a name.
    fn descriptor(&mut self, guard: &Guard<'_, 't>, index: usize) -> Option<Descriptor> {
        let data = self.fields_of(guard.data?)?;
        let fields = self.fields_of(data.get(index + 1)?)?;
        let [Value::Bits(kind), Value::Bits(details), Value::String(name)] =
            fields.iter().map(|field| &field.value).collect::<Vec<_>>()[..]
        else {
            return None;
        };
        let ty = match (kind, details) {
            (0, 0..16) => Some(Type::Int(1 << (details >> 1))),
            (1, 16) => Some(Type::Float(FloatFormat::Half)),
            (1, 32) => Some(Type::Float(FloatFormat::Single)),
            (1, 64) => Some(Type::Float(FloatFormat::Double)),
            _ => None,
        };
        let signedness = if details & 1 == 1 { Signedness::Signed } else { Signedness::Unsigned };
        Some(Descriptor { ty, signedness, name: String::from_utf8_lossy(&unescape(name)).into_owned() })
    }
}
