//! Recognises the sanitizer's instrumentation.
//!
//! A guard is a branch to a block that only reports a fault. It becomes a jump to its continuation, after a
//! `Check` where the guarded instruction does not imply one, and what only served the branch is dropped.

mod uses;

use cinch_ir::BinaryOp;
use rustc_hash::{FxHashMap, FxHashSet};

use self::uses::Uses;
use crate::read::{Body, Call, Instruction, Linkage, Name, Operation, Reader, Typed, Value};

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Fault {
    Overflow,
    Division,
    Shift,
    Conversion,
    Bounds,
    /// For these five, the guard's only operand is its condition.
    NullArgument,
    NullResult,
    Bool,
    ArrayLength,
    Narrowing,
    /// A sanitizer that cinch does not ask for, or the branch inside a shift's guard.
    #[default]
    Other,
}

#[derive(Clone, Copy, PartialEq)]
pub enum ShiftRole {
    /// Its guard has emitted its checks.
    Checked,
    /// Guarded by a trap that also tests the result.
    Signed,
}

#[derive(Default)]
pub struct Guard<'b, 't> {
    pub continuation: Name,
    pub fault: Fault,
    /// The condition, if it is a constant.
    pub holds: Option<bool>,
    /// The handler's static data. A trap has none, and no operands.
    pub data: Option<&'b Typed<'t>>,
    pub operands: Vec<&'b Typed<'t>>,
    /// For a signed left shift, the test of its result.
    pub result_test: Option<&'b Typed<'t>>,
    /// Whether its check comes after the call that it guards.
    pub is_deferred: bool,
    /// Whether the address that follows a subscript's guard is read or written through.
    pub is_accessed: bool,
    /// The operands of the `select` in one of whose arms the guard stands.
    pub choice: Option<&'b [Typed<'t>]>,
}

#[derive(Default)]
pub struct Instrumentation<'b, 't> {
    /// These tables are by the position of an instruction.
    guards: FxHashMap<usize, Guard<'b, 't>>,
    shifts: FxHashMap<usize, ShiftRole>,
    checked_arithmetic: FxHashSet<usize>,
    needed: Vec<bool>,
    /// By a call, the guards that are checked after it.
    deferred: FxHashMap<usize, Vec<usize>>,
    uses: Uses,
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
        Some("nonnull_arg" | "nullability_arg") => Fault::NullArgument,
        Some("nonnull_return_v1" | "nullability_return_v1") => Fault::NullResult,
        Some("load_invalid_value") => Fault::Bool,
        Some("vla_bound_not_positive") => Fault::ArrayLength,
        Some("implicit_conversion") => Fault::Narrowing,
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
    (fault == Fault::Overflow || setup.iter().all(Instruction::is_instrumentation)).then_some((fault, call))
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

/// Such an address is not null.
fn is_in_variable<'t>(address: &Typed<'t>, body: &Body<'t>, reader: &Reader<'t>) -> bool {
    let mut address = body.uncast(address);
    // Bounded, because malformed text can define a value by itself.
    for _ in 0..8 {
        match (&address.value, body.operation_of(address)) {
            (Value::Entity(id), _) => return reader.entities[id.0].linkage != Linkage::Weak,
            (_, Some(Operation::ElementAddress { base, .. })) => address = body.uncast(base),
            (_, operation) => return matches!(operation, Some(Operation::Allocate { .. })),
        }
    }
    false
}

impl<'b, 't> Instrumentation<'b, 't> {
    pub fn find(body: &'b Body<'t>, reader: &Reader<'t>) -> Self {
        let mut found = Self::default();
        if !reader.is_optimized {
            found.uses = Uses::find(body, reader);
            for (_, range) in &body.blocks {
                if let Some(guard) = found.recognize(&body.instructions[range.end - 1], body, reader) {
                    found.guards.insert(range.end - 1, guard);
                }
            }
        }
        found.defer_arguments(body, reader);
        found.mark_choices(body);
        found.mark_needed(body);
        found
    }

    pub fn guard(&self, position: usize) -> Option<&Guard<'b, 't>> {
        self.guards.get(&position)
    }

    pub fn deferred_to(&self, position: usize) -> impl Iterator<Item = &Guard<'b, 't>> {
        self.deferred.get(&position).into_iter().flatten().map(|guard| &self.guards[guard])
    }

    pub fn shift_role(&self, position: usize) -> Option<ShiftRole> {
        self.shifts.get(&position).copied()
    }

    /// Whether a `with.overflow` call is C's arithmetic, not the user's builtin.
    pub fn is_checked_arithmetic(&self, position: usize) -> bool {
        self.checked_arithmetic.contains(&position)
    }

    /// Whether the instruction computes an address that is read or written through.
    pub fn is_accessed(&self, position: usize) -> bool {
        self.uses.accessed.get(position) == Some(&true)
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
        let mut guard = Guard { continuation: if_true, holds, ..Guard::default() };
        let Some((fault, call)) = report(body.block(failing), body, reader) else {
            let is_detour = branch.is_instrumentation()
                && body.block(passing).iter().all(Instruction::is_instrumentation)
                && body.block(passing).last()?.operation == Operation::Jump(if_false)
                && body.block(failing).iter().all(Instruction::is_instrumentation);
            return is_detour.then_some(Guard { continuation: if_false, ..guard });
        };
        if fault == Fault::Other && !branch.is_instrumentation() {
            return None;
        }
        guard.fault = fault;
        if let [data, operands @ ..] = &call.arguments[..]
            && (!operands.is_empty() || fault == Fault::NullArgument)
        {
            guard.data = Some(&data.operand);
            guard.operands =
                operands.iter().map(|argument| unwrap_operand(&argument.operand, failing, body)).collect();
        }
        guard.is_accessed =
            fault == Fault::Bounds && self.uses.is_accessed(body.blocks[passing].1.clone(), body);
        match (fault, body.operation_of(condition)) {
            (Fault::NullArgument | Fault::NullResult, Some(Operation::Compare { left, .. }))
                if is_in_variable(left, body, reader) =>
            {
                guard.fault = Fault::Other;
            }
            (Fault::Bool, Some(Operation::Compare { left, .. }))
                if self.uses.is_read_from_plain_local(left, body) =>
            {
                guard.fault = Fault::Other;
            }
            (
                Fault::NullArgument | Fault::NullResult | Fault::Bool | Fault::ArrayLength | Fault::Narrowing,
                _,
            ) => match holds {
                Some(true) => guard.fault = Fault::Other,
                Some(false) | None => guard.operands = vec![condition],
            },
            (Fault::Overflow, Some(Operation::Binary { left: flag, .. })) => {
                if let Some(Operation::ExtractValue { aggregate, .. }) = body.operation_of(flag) {
                    self.checked_arithmetic.extend(body.position_of(aggregate));
                }
            }
            // `ule` guards an address that clang does not know to be accessed, such as that of a whole struct.
            (Fault::Bounds, Some(Operation::Compare { predicate, left, right }))
                if *predicate == "ult" || guard.is_accessed =>
            {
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
        // A shift of constants is folded, so the next instruction belongs to something else.
        let is_constant = |operand: &Typed| !matches!(operand.value, Value::Local(_));
        let is_folded = match guard.operands[..] {
            [left, amount] => is_constant(left) && is_constant(amount),
            _ => guard.result_test.is_some_and(is_constant) && guard.holds != Some(false),
        };
        let position = body.blocks[passing].1.start;
        let (false, Operation::Binary { op: BinaryOp::Shl | BinaryOp::LShr | BinaryOp::AShr, left, .. }) =
            (is_folded, &body.instructions[position].operation)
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

    /// A function of the C library that reads through null is reported for that, which is what really happens.
    fn defer_arguments(&mut self, body: &'b Body<'t>, reader: &Reader<'t>) {
        let place = |position: usize| {
            let node = reader.metadata.node(body.instructions[position].annotations.debug?);
            node.field("line").zip(node.field("column"))
        };
        for (&position, guard) in self.guards.iter_mut().filter(|guard| guard.1.fault == Fault::NullArgument)
        {
            let mut later = body.instructions.iter().enumerate().skip(position);
            let call = later.find_map(|(position, instruction)| match &instruction.operation {
                Operation::Call(call)
                    if !callee_name(call, body, reader)
                        .is_some_and(|name| name.starts_with("llvm.") || name.starts_with("__ubsan_")) =>
                {
                    Some((position, call))
                }
                _ => None,
            });
            if let Some((end, call)) = call
                && place(end) == place(position)
                && let Value::Entity(id) = body.uncast(&call.callee).value
                && (!reader.entities[id.0].is_defined || reader.entities[id.0].linkage == Linkage::Inline)
                && later.next().is_some_and(|(_, next)| next.operation != Operation::Unreachable)
            {
                guard.is_deferred = true;
                self.deferred.entry(end).or_default().push(position);
            }
        }
        self.deferred.values_mut().for_each(|guards| guards.sort_unstable());
    }

    /// clang evaluates both arms of `x ? 1 << 31 : 0`, with their guards, and then selects one.
    fn mark_choices(&mut self, body: &'b Body<'t>) {
        for (end, instruction) in body.instructions.iter().enumerate() {
            if let Operation::Select(operands) = &instruction.operation
                && operands[1..].iter().all(|arm| !matches!(arm.value, Value::Local(_)))
                && let Some(start) = body.position_of(&operands[0])
            {
                for position in start..end {
                    if let Some(guard) = self.guards.get_mut(&position) {
                        guard.choice = Some(operands);
                    }
                }
            }
        }
    }

    fn mark_needed(&mut self, body: &'b Body<'t>) {
        let has_effect = |instruction: &Instruction| {
            instruction.result.is_none() || matches!(instruction.operation, Operation::Call(_))
        };
        self.needed =
            body.instructions.iter().map(|step| !step.is_instrumentation() || has_effect(step)).collect();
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
