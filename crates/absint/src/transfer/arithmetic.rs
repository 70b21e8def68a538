//! Operations on integers and addresses. A form stands for its low bits, so that only an operation that depends on the
//! sign or the width has to find the window in which it lies.

use std::rc::Rc;

use cinch_domains::{Interval, Lattice};
use cinch_ir::{BinaryOp, CastOp, Operand, OverflowOp, Signedness, Type, UnaryOp, ValueId};
use cinch_polyhedra::{Affine, Polyhedron, Range};
use cinch_smt::eval;

use super::Cursor;
use crate::halt::Step;
use crate::state::value::{Base, Member, Target, Test, Value};

/// No object lies this close to either end of the address space, so a smaller mask leaves no way back to one.
pub const GUARD_BYTES: i128 = 4096;

pub fn lowest(signedness: Signedness, width: u32) -> i128 {
    if signedness == Signedness::Signed { -1 << (width - 1) } else { 0 }
}

/// The least number of all ones that is at least this.
fn ones_up_to(high: i128) -> i128 {
    (1 << (128 - high.leading_zeros())) - 1
}

/// Integer arithmetic of one width, on forms.
struct Numbers<'p> {
    all: &'p mut Polyhedron,
    width: u32,
}

impl Numbers<'_> {
    fn read(&mut self, form: &Affine, signedness: Signedness) -> Affine {
        self.all.wrapped(form, self.width, lowest(signedness, self.width))
    }

    fn unsigned(&mut self, form: &Affine) -> Affine {
        self.read(form, Signedness::Unsigned)
    }

    fn any(&mut self) -> Affine {
        self.all.any(self.width)
    }

    /// Whether it may be a count or an offset. A hash takes all its values, and is not worth relating to anything.
    fn is_narrow(&self, form: &Affine) -> bool {
        let Interval { low, high } = self.all.rough_bounds(form);
        high - low < 1 << self.width.max(32).saturating_sub(1).min(48)
            || form.symbols().any(|symbol| self.all.is_constrained(symbol))
    }

    /// The unsigned bounds, with no new symbol.
    fn unsigned_bounds(&self, form: &Affine) -> Interval {
        let all = Interval::up_to((1 << self.width) - 1);
        self.all
            .shifted_into(form, self.width, 0)
            .and_then(|form| self.all.bounds(&form).meet(&all))
            .unwrap_or(all)
    }

    /// A number between the ends, and if it is worth saying so, at most each of the limits.
    fn bounded(&mut self, low: i128, high: i128, limits: &[&Affine]) -> Affine {
        // The tableau may have shown an operand to lie in its window, and yet not find its bounds again.
        let result = if (high - low) >> self.width == 0 && low.abs() >> self.width == 0 {
            self.all.fresh(Range::between(low, high.max(low)))
        } else {
            return self.any();
        };
        for limit in
            limits.iter().filter_map(|limit| self.all.shifted_into(limit, self.width, 0)).collect::<Vec<_>>()
        {
            if self.is_narrow(&limit) && !self.all.is_from_byte(&limit) {
                let _ = self.all.assume(&(&limit - &result));
            }
        }
        result
    }

    /// By trying each value of the one operand that is no constant.
    fn tabulate(&mut self, op: BinaryOp, left: &Affine, right: &Affine) -> Option<Affine> {
        let width = self.width;
        let compute = |left: i128, right: i128| {
            let [left, right] = [left, right].map(|side| side as u128 & eval::mask(width));
            let is_defined = match op {
                BinaryOp::Shl | BinaryOp::LShr | BinaryOp::AShr => right < width.into(),
                BinaryOp::UDiv | BinaryOp::SDiv | BinaryOp::URem | BinaryOp::SRem => right != 0,
                BinaryOp::Add
                | BinaryOp::Sub
                | BinaryOp::Mul
                | BinaryOp::And
                | BinaryOp::Or
                | BinaryOp::Xor => true,
            };
            is_defined.then(|| Value::constant(width, eval::binary(op, width, left, right)).bits.constant)
        };
        match (left.as_constant(), right.as_constant()) {
            (Some(left), Some(right)) => compute(left, right).map(Affine::from),
            (None, Some(right)) => self.all.tabulate(left, |left| compute(left, right)),
            (Some(left), None) => self.all.tabulate(right, |right| compute(left, right)),
            (None, None) => None,
        }
    }

    fn quotient(&mut self, form: &Affine, divisor: i128) -> Affine {
        let relates = self.is_narrow(form) && divisor <= 1 << 20;
        self.all.quotient(form, divisor, relates)
    }

    /// For a form that is not negative, unless the divisor is a power of two.
    fn remainder(&mut self, form: &Affine, divisor: i128) -> Affine {
        if self.is_narrow(form)
            && divisor <= 1 << 20
            && self.all.rough_bounds(form).high.abs() < 1 << 70
            && self.all.rough_bounds(form).low.abs() < 1 << 70
        {
            let quotient = self.quotient(form, divisor);
            if let Some(rest) = form.combined(1, -divisor, &quotient) {
                return rest;
            }
        }
        match divisor.count_ones() {
            1 => self.all.wrapped(form, divisor.trailing_zeros(), 0),
            _ => self.bounded(0, divisor - 1, &[form]),
        }
    }

    fn divide(&mut self, op: BinaryOp, left: &Affine, right: &Affine) -> Affine {
        let signedness = if matches!(op, BinaryOp::SDiv | BinaryOp::SRem) {
            Signedness::Signed
        } else {
            Signedness::Unsigned
        };
        let (left, right, wants_rest) = (
            self.read(left, signedness),
            self.read(right, signedness),
            matches!(op, BinaryOp::URem | BinaryOp::SRem),
        );
        let (a, b) = (self.all.bounds(&left), self.all.bounds(&right));
        // A check has ruled out zero.
        let (least, most) = (if b.low > 0 { b.low } else { 1 }, b.low.abs().max(b.high.abs()).max(1));
        match right.as_constant() {
            Some(divisor @ 1..) if a.low >= 0 || a.high <= 0 || left.divided(divisor).is_some() => {
                let magnitude = if a.low >= 0 { left } else { -&left };
                let result = if wants_rest {
                    self.remainder(&magnitude, divisor)
                } else {
                    self.quotient(&magnitude, divisor)
                };
                if a.low >= 0 { result } else { -&result }
            }
            _ if a.low >= 0 && b.low >= 0 && wants_rest => {
                self.bounded(0, a.high.min(most - 1), &[&left, &(&right - 1)])
            }
            _ if a.low >= 0 && b.low >= 0 => self.bounded(a.low / most, a.high / least, &[&left]),
            _ if wants_rest => self.bounded(a.low.clamp(1 - most, 0), a.high.clamp(0, most - 1), &[]),
            _ if b.low >= 0 => self.bounded(a.low.min(0) / least, a.high.max(0) / least, &[]),
            _ => self.bounded(a.low.min(-a.high), a.high.max(-a.low), &[]),
        }
    }

    fn shift(&mut self, op: BinaryOp, left: &Affine, amount: Interval) -> Affine {
        let signedness = if op == BinaryOp::AShr { Signedness::Signed } else { Signedness::Unsigned };
        match op {
            BinaryOp::Shl if amount.low == amount.high => {
                left.times(1 << amount.low).unwrap_or_else(|| self.any())
            }
            BinaryOp::Shl => match self.unsigned_bounds(left) {
                own if own.high < 1 << (i128::from(self.width) - amount.high) => {
                    self.bounded(own.low << amount.low, own.high << amount.high, &[])
                }
                _ => self.any(),
            },
            _ if amount.low == amount.high => {
                let left = self.read(left, signedness);
                self.quotient(&left, 1 << amount.low)
            }
            _ => {
                let left = self.read(left, signedness);
                let Interval { low, high } = self.all.bounds(&left);
                let limits: &[&Affine] = if low >= 0 { &[&left] } else { &[] };
                self.bounded(
                    (low >> amount.low).min(low >> amount.high),
                    (high >> amount.low).max(high >> amount.high),
                    limits,
                )
            }
        }
    }

    fn and(&mut self, left: &Affine, right: &Affine) -> Affine {
        let (left, right) = if left.as_constant().is_some() { (right, left) } else { (left, right) };
        let (own, all) = (self.unsigned_bounds(left), (1 << self.width) - 1);
        if let Some(mask) = right.as_constant().map(|mask| mask & all) {
            let (used, cleared) = (ones_up_to(own.high), !mask & all);
            match mask & used {
                0 => return Affine::default(),
                kept if kept == used => return left.clone(),
                kept if kept & (kept + 1) == 0 => return self.remainder(left, kept + 1),
                _ if cleared & used & ((cleared & used) + 1) == 0 && self.is_narrow(left) => {
                    let rest = self.remainder(left, (cleared & used) + 1);
                    return left - &rest;
                }
                _ => {}
            }
            let steps = self.tabulate(BinaryOp::And, left, right);
            return steps.unwrap_or_else(|| {
                let zeros = mask.trailing_zeros().min(16);
                self.bounded(0, (mask & used).min(own.high) >> zeros, &[])
                    .times(1 << zeros)
                    .expect("it is small")
            });
        }
        let other = self.unsigned_bounds(right);
        self.bounded(0, own.high.min(other.high), &[left, right])
    }

    fn or(&mut self, op: BinaryOp, left: &Affine, right: &Affine) -> Affine {
        let (a, b, all) =
            (self.unsigned_bounds(left), self.unsigned_bounds(right), (1i128 << self.width) - 1);
        let zeros = |form: &Affine| (form.stride() | form.constant | 1 << 100).trailing_zeros();
        if a.high >> zeros(right) == 0 || b.high >> zeros(left) == 0 {
            return left + right;
        }
        if let Some((_, other)) =
            [(a, right), (b, left)].into_iter().find(|side| side.0.low == all && op == BinaryOp::Xor)
        {
            return -other - 1;
        }
        let (low, high) =
            (if op == BinaryOp::Or { a.low.max(b.low) } else { 0 }, ones_up_to(a.high.max(b.high)));
        self.tabulate(op, left, right).unwrap_or_else(|| {
            if high - low == all { self.any() } else { self.bounded(low, high.min(a.high + b.high), &[]) }
        })
    }

    fn binary(&mut self, op: BinaryOp, left: &Affine, right: &Affine) -> Affine {
        let is_linear = matches!(op, BinaryOp::Add | BinaryOp::Sub | BinaryOp::Mul | BinaryOp::Shl);
        let is_data = !is_linear && (self.all.is_from_byte(left) || self.all.is_from_byte(right));
        if let Some(result) =
            (is_data || left.as_constant().is_some()).then(|| self.tabulate(op, left, right)).flatten()
        {
            return result;
        }
        match op {
            BinaryOp::Add => left + right,
            BinaryOp::Sub => left - right,
            BinaryOp::Mul => {
                let is_worthwhile = left.as_constant().is_some()
                    || right.as_constant().is_some()
                    || self.is_narrow(left) && self.is_narrow(right);
                is_worthwhile.then(|| self.all.product(left, right)).flatten().unwrap_or_else(|| self.any())
            }
            BinaryOp::UDiv | BinaryOp::SDiv | BinaryOp::URem | BinaryOp::SRem => self.divide(op, left, right),
            BinaryOp::And => self.and(left, right),
            BinaryOp::Or | BinaryOp::Xor => self.or(op, left, right),
            BinaryOp::Shl | BinaryOp::LShr | BinaryOp::AShr => self.shift(
                op,
                left,
                self.all.bounds(right).map(|end| end.clamp(0, i128::from(self.width) - 1)),
            ),
        }
    }
}

impl<'s> Cursor<'_, 's> {
    /// The integer that a number's bits stand for.
    pub fn read_as(&mut self, value: &Value, signedness: Signedness) -> Affine {
        self.state.numbers.wrapped(&value.bits, value.width(), lowest(signedness, value.width()))
    }

    pub fn binary(&mut self, op: BinaryOp, left: Operand, right: Operand) -> Step<'s, Value> {
        if let Some(test) = self.combined_test(op, left, right) {
            return Ok(test);
        }
        let (mut left, mut right) = (self.value(left)?, self.value(right)?);
        let (width, may_be_unwritten) = (left.width(), left.may_be_unwritten || right.may_be_unwritten);
        if let Some(address) = (left.is_pointer() || right.is_pointer())
            .then(|| self.on_address(op, &left, &right))
            .transpose()?
            .flatten()
        {
            return Ok(address.unwritten_if(may_be_unwritten));
        }
        [&mut left, &mut right].into_iter().for_each(|side| self.state.as_number(side));
        if left.base != Base::Number || right.base != Base::Number {
            return Ok(Value::any(width).unwritten_if(may_be_unwritten));
        }
        if matches!(op, BinaryOp::Shl | BinaryOp::LShr | BinaryOp::AShr) {
            right.bits = self.read_as(&right, Signedness::Unsigned);
            if !self.state.numbers.is_within(&right.bits, 0, i128::from(width) - 1) {
                return Ok(Value::any(width).unwritten_if(may_be_unwritten));
            }
        }
        let bits = Numbers { all: &mut self.state.numbers, width }.binary(op, &left.bits, &right.bits);
        Ok(Value::number(width, bits).unwritten_if(may_be_unwritten))
    }

    fn combined_test(&self, op: BinaryOp, left: Operand, right: Operand) -> Option<Value> {
        if !matches!(op, BinaryOp::And | BinaryOp::Or | BinaryOp::Xor) {
            return None;
        }
        let (left, right) = (self.raw(left), self.raw(right));
        let test = match (op, &left.base, &right.base) {
            (BinaryOp::And, Base::Test(a), Base::Test(b)) => Test::And(a.clone(), b.clone()),
            (BinaryOp::Or, Base::Test(a), Base::Test(b)) => Test::Or(a.clone(), b.clone()),
            (BinaryOp::Xor, Base::Test(own), _) if right.as_constant() == Some(1) => Test::Not(own.clone()),
            _ => return None,
        };
        Some(
            Value::test(left.width(), Rc::new(test))
                .unwritten_if(left.may_be_unwritten || right.may_be_unwritten),
        )
    }

    /// Absent if the result is no offset into the operand's object, nor a number that does not lead back to it.
    fn on_address(&mut self, op: BinaryOp, left: &Value, right: &Value) -> Step<'s, Option<Value>> {
        let (left, right) = if op.commutes() && !left.is_pointer() { (right, left) } else { (left, right) };
        let width = left.width();
        if right.is_pointer() {
            let is_difference =
                op == BinaryOp::Sub && left.is_pointer() && self.are_in_one_object(left, right)?;
            self.note_comparison(left, right, false);
            return Ok(is_difference.then(|| Value::number(width, &left.bits - &right.bits)));
        }
        let low_bits = match (op, right.as_constant().map(|bits| bits as i128)) {
            (BinaryOp::Add, _) => return Ok(Some(moved(left, &right.bits))),
            (BinaryOp::Sub, _) => return Ok(Some(moved(left, &-&right.bits))),
            (BinaryOp::And, Some(mask)) => mask.min((1 << width) - 1 - mask),
            (BinaryOp::URem, Some(modulus)) if modulus.count_ones() == 1 => modulus - 1,
            _ => return Ok(None),
        };
        if low_bits >= GUARD_BYTES {
            return Ok(None);
        }
        let is_aligned = |target: &Target| matches!(*target, Target::Object(id) if i128::from(self.state.object(id).nature.align_bytes) > low_bits);
        let rest = match left.pointees().iter().all(is_aligned) {
            true => Numbers { all: &mut self.state.numbers, width }.and(&left.bits, &low_bits.into()),
            false => self.state.numbers.fresh(Range::between(0, low_bits)),
        };
        let clears = op == BinaryOp::And && right.as_constant() != Some(low_bits as u128);
        Ok(Some(if clears { moved(left, &-&rest) } else { Value::number(width, rest) }))
    }

    pub fn unary(&mut self, op: UnaryOp, operand: Operand) -> Step<'s, Value> {
        let value = self.number(operand)?;
        let width = value.width();
        let compute = |bits: i128| {
            let bits = bits as u128 & eval::mask(width);
            Some(match op {
                UnaryOp::CountOnes => bits.count_ones().into(),
                UnaryOp::LeadingZeros => (bits.leading_zeros() - (128 - width)).into(),
                UnaryOp::TrailingZeros => bits.trailing_zeros().min(width).into(),
                UnaryOp::SwapBytes => (bits.swap_bytes() >> (128 - width)) as i128,
            })
        };
        let numbers = &mut self.state.numbers;
        let result = match (op, value.bits.as_constant()) {
            _ if width > 64 => Value::any(width),
            (_, Some(bits)) => Value::number(width, compute(bits).expect("it is total")),
            (UnaryOp::SwapBytes, None) => Value::any(width),
            (UnaryOp::CountOnes | UnaryOp::LeadingZeros | UnaryOp::TrailingZeros, None) => {
                let own = Numbers { all: numbers, width }.unsigned(&value.bits);
                let (Interval { low, high }, is_nonzero) = (numbers.bounds(&own), numbers.is_nonzero(&own));
                let (length, all) = (|bits: i128| i128::from(128 - bits.leading_zeros()), i128::from(width));
                let (least, most) = match op {
                    UnaryOp::LeadingZeros => (all - length(high), all - length(low.max(is_nonzero.into()))),
                    UnaryOp::TrailingZeros if is_nonzero => (0, length(high) - 1),
                    UnaryOp::TrailingZeros => (0, all),
                    UnaryOp::CountOnes | UnaryOp::SwapBytes => (is_nonzero.into(), length(high)),
                };
                Value::number(width, numbers.fresh(Range::between(least, most.max(least))))
            }
        };
        Ok(result.unwritten_if(value.may_be_unwritten))
    }

    /// The mathematical result, unless it is too large to follow.
    pub fn exactly(
        &mut self,
        op: OverflowOp,
        signedness: Signedness,
        left: &Value,
        right: &Value,
    ) -> Option<Affine> {
        if left.base != Base::Number || right.base != Base::Number {
            return None;
        }
        let (left, right) = (self.read_as(left, signedness), self.read_as(right, signedness));
        match op {
            OverflowOp::Add => Some(&left + &right),
            OverflowOp::Sub => Some(&left - &right),
            OverflowOp::Mul => self.state.numbers.product(&left, &right),
        }
    }

    pub fn overflows(
        &mut self,
        op: OverflowOp,
        signedness: Signedness,
        left: Operand,
        right: Operand,
    ) -> Step<'s, Value> {
        let (left, right) = (self.number(left)?, self.number(right)?);
        let result = match self
            .exactly(op, signedness, &left, &right)
            .filter(|exact| exact.is_tame() && exact.terms().len() <= 4)
        {
            Some(exact) => {
                let low = lowest(signedness, left.width());
                let fits = self.decide(&(&exact - low))?
                    && self.decide(&(-&exact + (low + (1 << left.width()) - 1)))?;
                Value::constant(1, (!fits).into())
            }
            None => Value::any(1),
        };
        Ok(result.unwritten_if(left.may_be_unwritten || right.may_be_unwritten))
    }

    pub fn cast(&mut self, result: ValueId, op: CastOp, operand: Operand) -> Step<'s, Value> {
        let (width, raw) = (self.width_of(result), self.raw(operand));
        let signedness = match op {
            CastOp::Reinterpret if self.layout.body.values[result] == Type::Pointer => {
                return self.value(operand);
            }
            CastOp::Reinterpret => {
                return Ok(Value { member: Member::Whole, is_member_exact: false, ..self.value(operand)? });
            }
            CastOp::FloatToFloat | CastOp::FloatToInt(_) | CastOp::IntToFloat(_) => {
                return Ok(self.any_from(result, &[operand]));
            }
            CastOp::Truncate | CastOp::ZeroExtend if matches!(raw.base, Base::Test(_)) && width <= 64 => {
                return Ok(Value { width: width as u8, ..raw });
            }
            CastOp::Truncate => None,
            CastOp::ZeroExtend => Some(Signedness::Unsigned),
            CastOp::SignExtend => Some(Signedness::Signed),
        };
        let value = self.number(operand)?;
        let resized = match signedness {
            _ if value.base != Base::Number || width > 64 => Value::any(width),
            Some(signedness) => Value::number(width, self.read_as(&value, signedness)),
            None => Value::number(width, value.bits),
        };
        Ok(resized.unwritten_if(value.may_be_unwritten))
    }

    pub fn index(&mut self, base: Operand, index: Operand, scale_bytes: u64) -> Step<'s, Value> {
        let (base, raw) = (self.value(base)?, self.value(index)?);
        if !base.is_pointer() && raw.is_pointer() && scale_bytes == 1 {
            return Ok(moved(&raw, &base.bits).unwritten_if(base.may_be_unwritten));
        }
        let index = self.number(index)?;
        let distance =
            index.bits.times(scale_bytes.into()).unwrap_or_else(|| self.state.numbers.any(index.width()));
        Ok(moved(&base, &distance).unwritten_if(index.may_be_unwritten))
    }

    pub fn member(&mut self, base: Operand, offset_bytes: u64, record_bytes: u64) -> Step<'s, Value> {
        let mut base = self.value(base)?;
        if let Member::Within(bounds) = &base.member
            && bounds.1 < record_bytes
        {
            if self.state.numbers.is_within(&(&bounds.0 - &base.bits), 0, (record_bytes - bounds.1).into()) {
                base.member = Member::Whole;
            }
            base.is_member_exact = false;
        }
        Ok(moved(&base, &i128::from(offset_bytes).into()))
    }

    pub fn narrow(&mut self, base: Operand, size_bytes: u64) -> Step<'s, Value> {
        let mut base = self.value(base)?;
        let is_inside = |outer: &(Affine, u64)| {
            self.state.numbers.is_within(
                &(&base.bits - &outer.0),
                0,
                i128::from(outer.1) - i128::from(size_bytes),
            )
        };
        base.member = match &base.member {
            _ if !base.has_target(Target::has_offset) => Member::Whole,
            Member::Within(outer) if !is_inside(outer) => Member::Unknown,
            Member::Whole | Member::Within(_) => Member::Within(Rc::new((base.bits.clone(), size_bytes))),
            Member::Unknown => Member::Unknown,
        };
        base.is_member_exact = matches!(base.member, Member::Within(_));
        Ok(base)
    }
}

pub fn moved(pointer: &Value, distance: &Affine) -> Value {
    let is_moved = pointer.is_moved
        || distance.as_constant() != Some(0) && pointer.has_target(|target| target == Target::Null);
    let has_offset = !pointer.is_pointer() || pointer.has_target(Target::has_offset);
    Value {
        bits: if has_offset { &pointer.bits + distance } else { Affine::default() },
        is_moved,
        ..pointer.clone()
    }
}
