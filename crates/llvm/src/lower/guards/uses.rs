//! What a function does with each address that it computes.

use std::ops::Range;

use cinch_ir::{CastOp, Type};

use super::callee_name;
use crate::read::{Body, Conversion, Operation, Reader, Typed, Value};

/// The tables are by the position of an instruction.
#[derive(Default)]
pub struct Uses {
    /// Read or written through, as a whole or in a member.
    pub accessed: Vec<bool>,
    /// Used other than to load, or to store a `_Bool`.
    escapes: Vec<bool>,
}

impl Uses {
    pub fn find<'t>(body: &Body<'t>, reader: &Reader<'t>) -> Self {
        let count = body.instructions.len();
        let (mut accessed, mut escapes) = (vec![false; count], vec![false; count]);
        let mark = |table: &mut [bool], operand: &Typed| {
            if let Some(position) = body.position_of(operand) {
                table[position] = true;
            }
        };
        for (position, instruction) in body.instructions.iter().enumerate().rev() {
            let mut escaping = Some(&instruction.operation);
            match &instruction.operation {
                Operation::Load { address, .. } => {
                    mark(&mut accessed, address);
                    escaping = None;
                }
                Operation::Store { address, value, .. } => {
                    mark(&mut accessed, address);
                    if matches!(value.value, Value::Bits(0 | 1)) || is_widened(value, body, reader) {
                        escaping = None;
                    }
                }
                Operation::Convert { conversion: Conversion::Bits, operand, .. } if accessed[position] => {
                    mark(&mut accessed, operand);
                }
                Operation::ElementAddress { base, indices, .. }
                    if accessed[position]
                        && indices.first().is_some_and(|first| first.value == Value::Bits(0)) =>
                {
                    mark(&mut accessed, base);
                }
                Operation::Call(call) => {
                    let name = callee_name(call, body, reader).unwrap_or("");
                    let copies = name.starts_with("llvm.mem")
                        && call
                            .arguments
                            .get(2)
                            .is_some_and(|length| matches!(length.operand.value, Value::Bits(1..)));
                    for argument in &call.arguments {
                        if copies || argument.attributes.by_value.is_some() || argument.attributes.is_result {
                            mark(&mut accessed, &argument.operand);
                        }
                    }
                    escaping = escaping.filter(|_| !name.starts_with("llvm.lifetime."));
                }
                _ => {}
            }
            if let Some(operation) = escaping {
                operation.for_each_operand(|operand| mark(&mut escapes, operand));
            }
        }
        Self { accessed, escapes }
    }

    /// Of the address that these instructions compute first, if they start with nothing but its index.
    pub fn is_accessed(&self, positions: Range<usize>, body: &Body) -> bool {
        let is_index = |&position: &usize| {
            matches!(
                body.instructions[position].operation,
                Operation::Convert { conversion: Conversion::Numeric(_), .. } | Operation::Binary { .. }
            )
        };
        positions.into_iter().find(|position| !is_index(position)).is_some_and(|position| {
            matches!(body.instructions[position].operation, Operation::ElementAddress { .. })
                && self.accessed[position]
        })
    }

    /// Whether the value comes from a local that only ever gets a `_Bool`.
    pub fn is_read_from_plain_local<'t>(&self, value: &Typed<'t>, body: &Body<'t>) -> bool {
        let Some(Operation::Load { address, .. }) = body.operation_of(value) else { return false };
        matches!(body.operation_of(address), Some(Operation::Allocate { .. }))
            && body.position_of(address).is_some_and(|local| !self.escapes[local])
    }
}

fn is_widened<'t>(value: &Typed<'t>, body: &Body<'t>, reader: &Reader<'t>) -> bool {
    matches!(body.operation_of(value), Some(Operation::Convert { conversion: Conversion::Numeric(CastOp::ZeroExtend), operand, .. })
        if reader.types.scalar(operand.ty) == Some(Type::BOOL))
}
