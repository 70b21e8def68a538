//! The explicit checks on arithmetic, subscripts and alignment.

use cinch_ir::{Check, Kind, Op, Operand, Signedness};
use cinch_polyhedra::Affine;

use super::Cursor;
use super::arithmetic::lowest;
use crate::halt::{Halt, Step};
use crate::log::Event;
use crate::state::value::{Base, Target};

impl<'s> Cursor<'_, 's> {
    /// Checks that none of the forms is negative, and then assumes it. Without forms the check is open.
    pub fn require(&mut self, kind: Kind, forms: Option<&[Affine]>) -> Step<'s> {
        let is_proved = forms.is_some_and(|forms| forms.iter().all(|form| self.state.numbers.entails(form)));
        self.check(kind, is_proved);
        Ok(forms
            .into_iter()
            .flatten()
            .filter(|_| !is_proved)
            .try_for_each(|form| self.state.numbers.assume(form))?)
    }

    fn require_within(&mut self, kind: Kind, form: Option<Affine>, low: i128, high: i128) -> Step<'s> {
        self.require(kind, form.map(|form| [&form - low, -&form + high]).as_ref().map(|forms| &forms[..]))
    }

    fn require_signed(&mut self, form: Option<Affine>, width: u32) -> Step<'s> {
        let low = lowest(Signedness::Signed, width.min(64));
        self.require_within(Kind::Overflow, form, low, !low)
    }

    /// Absent if it is too wide.
    fn integer(&mut self, operand: Operand, signedness: Signedness) -> Step<'s, Option<Affine>> {
        let value = self.number(operand)?;
        Ok((value.base == Base::Number).then(|| self.read_as(&value, signedness)))
    }

    /// Checks that the operand is not zero, and goes on with the states in which it is not.
    pub fn require_true(&mut self, kind: Option<Kind>, condition: Operand) -> Step<'s> {
        let test = self.truth_of(condition)?;
        let [holds, mut fails] = self.split(&test);
        // A block that is lost before a run ends this way counts.
        fails.iter_mut().for_each(|state| state.look_for_leaks());
        self.state.may_have_leaked |= fails.iter().any(|state| state.may_have_leaked);
        kind.into_iter().for_each(|kind| self.check(kind, fails.is_empty()));
        Err(Halt::Done(holds))
    }

    pub fn pass_check(&mut self, op: &Op, check: &Check) -> Step<'s> {
        let mut may_be_unwritten = false;
        op.for_each_operand(|&operand| may_be_unwritten |= self.raw(operand).may_be_unwritten);
        let mark = self.interpreter.log.len();
        let outcome = self.test_check(check);
        // A check that fails on an operand that was never written is that operand's fault.
        if may_be_unwritten
            && self.interpreter.log[mark..]
                .iter()
                .any(|event| !matches!(event, Event::Check { is_proved: true, .. }))
        {
            self.check(Kind::Uninitialized, false);
        }
        outcome
    }

    fn test_check(&mut self, check: &Check) -> Step<'s> {
        let kind = check.kind();
        match *check {
            Check::NoOverflow { op, left, right } => {
                let (left, right) = (self.number(left)?, self.number(right)?);
                let exact = self.exactly(op, Signedness::Signed, &left, &right);
                self.require_signed(exact, left.width())
            }
            Check::QuotientFits { left, right } => {
                let least = lowest(Signedness::Signed, self.raw(left).width().min(64));
                let operands =
                    self.integer(left, Signedness::Signed)?.zip(self.integer(right, Signedness::Signed)?);
                let numbers = &self.state.numbers;
                self.check(
                    kind,
                    operands.is_some_and(|(left, right)| {
                        numbers.is_nonzero(&(left - least)) || numbers.is_nonzero(&(right + 1))
                    }),
                );
                Ok(())
            }
            Check::ShiftFits { left, amount } => {
                let width = self.raw(left).width();
                let operands =
                    self.integer(left, Signedness::Signed)?.zip(self.integer(amount, Signedness::Unsigned)?);
                let fits = operands.is_some_and(|(left, amount)| {
                    let room = i128::from(width)
                        - 1
                        - self.state.numbers.bounds(&amount).high.min(i128::from(width) - 1);
                    self.state.numbers.is_within(&left, -1 << room, (1 << room) - 1)
                });
                self.check(kind, fits);
                Ok(())
            }
            Check::FloatFits { .. } => self.require(kind, None),
            Check::NonZeroDivisor { divisor } => self.require_true(Some(kind), divisor),
            Check::ShiftAmount { amount, width_bits, signedness: _ } => {
                let amount = self.integer(amount, Signedness::Unsigned)?;
                self.require_within(kind, amount, 0, i128::from(width_bits) - 1)
            }
            Check::InBounds { index, length } => {
                let operands = self
                    .integer(index, Signedness::Unsigned)?
                    .zip(self.integer(length, Signedness::Unsigned)?);
                self.require(
                    kind,
                    operands.map(|(index, length)| [&length - &index - 1]).as_ref().map(|forms| &forms[..]),
                )
            }
            Check::Aligned { address, align_bytes } => {
                let pointer = self.value(address)?;
                let range = self.state.numbers.range(&pointer.bits);
                let step = (1 << range.known_low_bits() | range.low())
                    .trailing_zeros()
                    .max((pointer.bits.stride() | pointer.bits.constant).trailing_zeros());
                // The access before it has failed for any other target.
                let is_aligned = |target: &Target| match *target {
                    Target::Object(id) => {
                        self.state.object(id).nature.align_bytes >= align_bytes
                            && step >= align_bytes.trailing_zeros()
                    }
                    Target::Number | Target::Forgotten => false,
                    _ => true,
                };
                self.check(kind, pointer.targets().iter().all(is_aligned));
                Ok(())
            }
            Check::Holds { condition, .. } => self.require_true(Some(kind), condition),
            Check::Folded { .. } => {
                self.check(kind, false);
                Err(Halt::Empty)
            }
        }
    }
}
