//! The checks that guards stand for.

use cinch_ir::{BinaryOp, CastOp, Check, CompareOp, FloatFormat, Gap, Kind, Op, Operand, Signedness, Type};

use super::function::{Builder, bits_of, constant};
use super::guards::{Fault, Guard};
use super::{Lower, Origin, mask, unsupported};
use crate::read::{Attributes, Conversion, Name, Operation, Typed, Value, unescape_text};

/// What a handler's static data says of a C type.
struct Descriptor {
    ty: Option<Type>,
    signedness: Signedness,
    name: String,
}

impl Descriptor {
    /// The name is quoted, and that of a `typedef` is followed by what it stands for.
    fn is_plain_integer(&self) -> bool {
        let words = self.name.rsplit('\'').nth(1).unwrap_or_default().split(' ');
        words.into_iter().all(|word| {
            matches!(
                word,
                "const" | "volatile" | "signed" | "unsigned" | "char" | "short" | "int" | "long" | "__int128"
            )
        })
    }
}

impl<'t> Builder<'_, 't> {
    pub fn check_guard(&mut self, guard: &Guard<'_, 't>) -> Lower<()> {
        if guard.is_deferred { Ok(()) } else { self.check_now(guard) }
    }

    /// The checks that follow the instruction.
    pub fn check_after(&mut self) -> Lower<()> {
        self.instrumentation.deferred_to(self.position).try_for_each(|guard| self.check_now(guard))
    }

    /// What `[static N]` and `nonnull` promise. No guard stands for the first, nor for a call through a pointer.
    pub fn check_parameter(&mut self, name: Name, scalars: &[Operand], attributes: Attributes) -> Lower<()> {
        let context = self.translator.context;
        if context.origin != Origin::C || !context.checks_parameter_attributes {
            return Ok(());
        }
        let name = self.source.spellings[name.0];
        let (value, message) = match (scalars, attributes.dereferenceable_bytes) {
            (&[pointer], Some(size_bytes)) => (
                self.call_library("__cinch_can_read", &[pointer, self.size(size_bytes)], &[Type::Int(32)])?
                    [0],
                format!(
                    "`{name}` does not point to the {size_bytes} bytes that its `[static]` length promises"
                ),
            ),
            (&[pointer], None) if attributes.is_nonnull => {
                (pointer, format!("`{name}` is null, and is declared never to be"))
            }
            _ => return Ok(()),
        };
        let condition = self.compare(CompareOp::Ne, value, constant(self.type_of(value), 0));
        self.require(condition, Kind::InvalidArgument, &message);
        Ok(())
    }

    fn check_now(&mut self, guard: &Guard<'_, 't>) -> Lower<()> {
        let is_constant = |operand: &&Typed| matches!(operand.value, Value::Bits(_));
        let is_folded = guard.holds == Some(false) && guard.operands.iter().all(is_constant);
        let overflows = guard.result_test.is_some_and(|test| test.value == Value::Bits(0));
        match (guard.fault, &guard.operands[..]) {
            (Fault::Shift, &[left, amount]) => {
                let left = if self.source.position_of(left).is_some() || self.is_followed_by_shift(guard) {
                    self.scalar(left)?
                } else {
                    self.handler_operand(guard, left, 0)?.0
                };
                let (amount, signedness) = self.handler_operand(guard, amount, 1)?;
                self.check_guarded_shift(guard, left, amount, signedness)?;
            }

            (Fault::Shift, _) if guard.choice.is_some() && (is_folded || overflows) => self.skip_arm(),
            (Fault::Shift, _) if is_folded => {
                self.folded(Kind::Shift, "a constant shift amount is out of range")
            }
            (Fault::Shift, _) if overflows => {
                self.folded(Kind::Overflow, "a left shift of a constant overflows");
            }
            (Fault::Division, &[left, right]) if is_folded => {
                let (left, signedness) = self.handler_operand(guard, left, 0)?;
                let right = self.handler_operand(guard, right, 0)?.0;
                self.check_division(left, right, signedness);
            }
            (Fault::Division, []) if is_folded && !self.is_followed_by_division(guard) => {
                return unsupported("a constant division that is by zero or overflows");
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
                let is_unsigned =
                    self.descriptor(guard, 0).is_some_and(|own| own.signedness == Signedness::Unsigned);
                self.folded(
                    if is_unsigned { Kind::UnsignedOverflow } else { Kind::Overflow },
                    "a constant expression overflows",
                )
            }
            (Fault::Narrowing, &[condition]) if self.is_strict_about(Kind::Conversion) => {
                // As in CBMC, any value may be converted to an enumeration or from one.
                if let [Some(from), Some(to)] =
                    [0, 1].map(|side| self.descriptor(guard, side).filter(Descriptor::is_plain_integer))
                {
                    let [from, to] = [&from, &to].map(|own| own.name.split('\'').nth(1).unwrap_or_default());
                    let condition = self.scalar(condition)?;
                    self.require(
                        condition,
                        Kind::Conversion,
                        &format!("the conversion from `{from}` to `{to}` changes the value"),
                    );
                }
            }
            (Fault::Bounds, _) if guard.holds.is_some() => self.check_constant_subscript(guard)?,
            (Fault::NullArgument | Fault::NullResult, &[condition]) => {
                let data = guard.data.filter(|_| guard.fault == Fault::NullArgument);
                let subject = match data.and_then(|data| self.fields_of(data)?.pop()) {
                    _ if guard.fault == Fault::NullResult => "the result".into(),
                    Some(Typed { value: Value::Bits(number), .. }) => format!("argument {number}"),
                    _ => "an argument".into(),
                };
                let (condition, message) =
                    (self.scalar(condition)?, format!("{subject} is null, and is declared never to be"));
                self.require(condition, Kind::InvalidArgument, &message);
            }
            (Fault::Bool | Fault::ArrayLength, &[condition]) => {
                let message = if guard.fault == Fault::Bool {
                    "a `_Bool` is neither 0 nor 1"
                } else {
                    "the length of a variable-length array is not positive"
                };
                let condition = self.scalar(condition)?;
                self.require(condition, Kind::InvalidValue, message);
            }
            // An array of no elements marks a place in a struct.
            (Fault::Bounds, &[index, length]) if length.value != Value::Bits(0) => {
                let (index, length) = (self.scalar(index)?, self.scalar(length)?);
                self.check(Check::InBounds { index, length });
            }
            _ => {}
        }
        Ok(())
    }

    /// In an arm of a `select`, the shift is checked as `0 << 0` unless that arm is chosen.
    fn check_guarded_shift(
        &mut self,
        guard: &Guard<'_, 't>,
        mut left: Operand,
        mut amount: Operand,
        signedness: Signedness,
    ) -> Lower<()> {
        let is_signed_left = guard.result_test.is_some();
        if let (Some([condition, if_true, if_false]), Some(bits), Some(distance)) =
            (guard.choice, bits_of(left), bits_of(amount))
        {
            let width_bits = self.width_bits(self.type_of(left));
            let result = if distance < width_bits.into() {
                Value::Bits(mask(bits << distance, width_bits))
            } else {
                Value::Undefined
            };
            if result != Value::Undefined && guard.result_test.is_none_or(|test| test.value != Value::Bits(0))
            {
                return Ok(());
            }
            let mut is_chosen = self.scalar(condition)?;
            match (if_true.value == result, if_false.value == result) {
                (true, false) => {}
                (false, true) => is_chosen = self.not(is_chosen),
                _ => {
                    self.skip_arm();
                    return Ok(());
                }
            }
            left = self.select(is_chosen, left, constant(self.type_of(left), 0));
            amount = self.select(is_chosen, amount, constant(self.type_of(amount), 0));
        }
        self.check_shift(left, amount, signedness, is_signed_left);
        Ok(())
    }

    fn skip_arm(&mut self) {
        let what = "a faulty shift of constants in an operand of `?:`".into();
        self.emit(Op::Gap(Gap { what, doubts_violations: false }));
    }

    pub fn require(&mut self, condition: Operand, kind: Kind, message: &str) {
        self.check(Check::Holds { condition, kind, message: message.into() });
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
        use BinaryOp::{SDiv, SRem, UDiv, URem};
        let next = &self.source.instructions[self.continuation(guard).start];
        matches!(next.operation, Operation::Binary { op: SDiv | SRem | UDiv | URem, .. })
    }

    /// With constant operands the comparison is gone, and with it whether the element is accessed.
    fn check_constant_subscript(&mut self, guard: &Guard<'_, 't>) -> Lower<()> {
        if guard.holds == Some(true) && !guard.is_accessed {
            return Ok(());
        }
        let array = self.descriptor(guard, 0);
        let length = array.and_then(|array| array.name.split(['[', ']']).nth(1)?.parse::<u64>().ok());
        if length == Some(0) || !guard.is_accessed && !self.is_followed_by_access(guard) {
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
        // The guard lets pass an index that equals the length, if clang does not know of the access.
        if guard.holds == Some(false) || length.is_some() {
            self.check(Check::InBounds { index, length: self.size(length.unwrap_or(0)) });
        }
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
                // `p = &a[9]` stores the address rather than through it.
                Operation::Store { value: Typed { value: Value::Expression(_), .. }, .. }
                    if computed.is_none() =>
                {
                    break;
                }
                Operation::Load { address, .. } | Operation::Store { address, .. } => {
                    return match computed {
                        Some(computed) => address.value == Value::Local(computed),
                        None => matches!(address.value, Value::Expression(_)),
                    };
                }
                // The guard of an inner subscript, which makes this one an access.
                Operation::Branch { .. } => return instruction.is_instrumentation(),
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
        Some(Descriptor { ty, signedness, name: unescape_text(name) })
    }
}
