//! Finds the numbers that a function leaves to its caller.
//!
//! The test is an experiment. If the fault goes away with a modest number and comes with a large one too, the function
//! does not validate that number, and so leaves it to its caller. If a large one is rejected, it has tried and failed.

use cinch_ir::Kind;

use super::{AMPLE_ROOM, Argument, Trial};
use crate::model::{Number, Purpose, Role, Slot};

/// Far beyond what a validation lets through, and far from wrapping.
const LARGE: i64 = 1 << 20;
/// A number beyond this is there to wrap.
const EXTREME: i128 = 1 << 24;
/// An array for a key or a name is shorter.
const FIXED_LENGTH: i64 = 1024;

impl Trial<'_> {
    /// For a number that the code asserts to be large, or a length that it copies into an array with no test.
    fn bound_of(&mut self, argument: Argument) -> Option<String> {
        let (knob, is_asserted) = (self.knob_of(argument), self.fault.is_stated());
        let mut knobs = self.plain_knobs(argument.call, None, 0, &|_, _| 0);
        let mut outcome_at = |length: i64| {
            knobs[knob..knob + 2].copy_from_slice(&[1, length]);
            self.probe.run(&knobs)
        };
        let (good, bad) = if is_asserted { (FIXED_LENGTH, 0) } else { (0, FIXED_LENGTH) };
        let is_bounded = outcome_at(bad) == Some(true)
            && outcome_at(good).is_none()
            && (is_asserted || outcome_at(64 * FIXED_LENGTH) == Some(true));
        is_bounded.then(|| match is_asserted {
            true => format!("@ >= {}", first_where(0, FIXED_LENGTH, |length| outcome_at(length).is_none())),
            false => {
                format!("@ <= {}", first_where(0, FIXED_LENGTH, |length| outcome_at(length).is_some()) - 1)
            }
        })
    }

    /// A condition, or else a need in words. In both, `@` stands for the number.
    pub(super) fn number(
        &mut self,
        argument: Argument,
        number: Number,
        value: i128,
        is_last: bool,
    ) -> Option<Result<String, String>> {
        let (knob, kind) = (self.knob_of(argument), self.fault.kind);
        match number.purpose {
            Purpose::Answer => return None,
            Purpose::Flag => {
                let is_any = self.simplify(knob, &[1, 0]) || self.simplify(knob, &[1, 1]);
                return (!is_any).then(|| Ok("@ == 0 || @ == 1".to_owned()));
            }
            Purpose::Room => {
                let is_overrun = self
                    .fault
                    .object_bytes
                    .is_some_and(|size| i128::from(size) % value.max(1) == 0 && (size == 0) == (value == 0));
                return (is_overrun || !self.simplify(knob, &[1, AMPLE_ROOM]))
                    .then(|| self.least_room(argument, value));
            }
            // A size that an earlier call has stored on trust must be the true one.
            Purpose::UncheckedSize if !is_last && self.function_of(argument.call).is_setter() => {
                let bounds =
                    self.api.bounds_of(self.scenario.calls[argument.call].function, argument.slot).len()
                        as i64;
                let mut others = (1..=bounds + 1).map(|bound| [bound, 0]).chain([[1, 1]]);
                return others
                    .any(|turns| self.run_with(knob, &turns).is_none())
                    .then(|| Err("`@` to agree with what it holds".to_owned()));
            }
            Purpose::Length if value < 0 => {
                return (!self.simplify(knob, &[1, 0])).then(|| Ok("@ >= 0".to_owned()));
            }
            Purpose::Length => {
                let may_be_bounded = self.fault.is_subscript || self.fault.is_stated();
                let is_parameter = self.function_of(argument.call).slots[argument.slot].owner.is_none();
                if let Some(bound) =
                    (may_be_bounded && is_parameter).then(|| self.bound_of(argument)).flatten()
                {
                    return Some(Ok(bound));
                }
                let shorter = (0..).map(|power| 1 << power).take_while(|&length| i128::from(length) < value);
                shorter.take(8).any(|length| self.simplify(knob, &[1, length]));
                return None;
            }
            Purpose::Checked
            | Purpose::CheckedIndex
            | Purpose::Unchecked
            | Purpose::UncheckedIndex
            | Purpose::UncheckedSize => {}
        }
        if let Some(bound) = (self.fault.is_stated() && number.is_size && !number.is_float)
            .then(|| self.bound_of(argument))
            .flatten()
        {
            return Some(Ok(bound));
        }
        let is_access = matches!(kind, Kind::InvalidDeref | Kind::Uninitialized);
        let is_unchecked = matches!(number.purpose, Purpose::Unchecked | Purpose::UncheckedSize);
        let is_wild = number.purpose == Purpose::UncheckedIndex && is_last && is_access;
        let large = number.greatest().min(LARGE.into()) as i64;
        if is_wild && value >= 0 && self.fails_at(argument, large) && !self.fault.needs_failure {
            return Some(self.greatest(argument, number, value));
        }
        if value == 0 && !number.is_float {
            return (kind == Kind::DivisionByZero && !self.fails_at(argument, 1))
                .then(|| Ok("@ != 0".to_owned()));
        }
        if self.simplify(knob, &[1, 0]) {
            return None;
        }
        // Where a large number ends at another check, the function leaves its limit to the caller.
        let is_asserted =
            number.purpose == Purpose::CheckedIndex && self.run_with(knob, &[1, large]) == Some(false);
        if !is_asserted && (value == 1 && !number.is_float || self.simplify(knob, &[1, 1])) {
            return None;
        }
        if number.is_size && value < 0 && !number.is_float {
            return Some(Ok("@ >= 0".to_owned()));
        }
        // No element and no container has such a size.
        let is_constructor = self.function_of(argument.call).made.is_some();
        if is_constructor && value >= EXTREME && !number.is_float && !self.fault.needs_failure {
            return Some(Ok(format!("@ <= {}", half_of(number))));
        }
        // A large number is a way to a failed allocation, to a path that leaks, or to code that makes room.
        if self.fault.needs_failure
            || kind == Kind::MemoryLeak
            || is_access && number.purpose == Purpose::Checked && !self.fault.is_subscript
        {
            return None;
        }
        if number.is_float {
            return self.fails_at(argument, i64::MAX).then(|| Ok("-1e9 < @ && @ < 1e9".to_owned()));
        }
        let is_to_wrap = value.abs() >= EXTREME && (!is_access || is_unchecked);
        let larger = number.greatest().min(large.max(4 * value.abs().min(EXTREME) as i64).into()) as i64;
        // A mask can turn a round number into zero.
        let mut tries =
            [larger, larger - 1].into_iter().map(|larger| if value < 0 { -larger } else { larger });
        if !is_to_wrap && !tries.any(|larger| self.fails_at(argument, larger)) {
            return None;
        }
        if value < 0 {
            let is_symmetric = is_to_wrap && !self.fails_at(argument, -half_of(number));
            return Some(Ok(if is_symmetric {
                format!("@ >= -{}", half_of(number))
            } else {
                "@ >= 0".to_owned()
            }));
        }
        if is_to_wrap && !self.fails_at(argument, large.min(half_of(number))) && !is_access {
            return Some(Ok(format!("@ <= {}", half_of(number))));
        }
        // A function that fails on all but zero is not waiting for a modest number.
        Some(self.greatest(argument, number, value))
            .filter(|found| is_asserted || found.as_deref() != Ok("@ < 1"))
    }

    /// The bound on a number that is too large.
    fn greatest(&mut self, argument: Argument, number: Number, value: i128) -> Result<String, String> {
        let (knob, kind) = (self.knob_of(argument), self.fault.kind);
        let bounds = self.api.bounds_of(self.scenario.calls[argument.call].function, argument.slot);
        let is_relative = !self.fault.is_subscript && !matches!(kind, Kind::Overflow | Kind::Shift);
        for (bound, index) in bounds.iter().zip(1..).filter(|_| is_relative) {
            for slack in if number.purpose == Purpose::UncheckedIndex { [0, 1] } else { [1, 0] } {
                let values = [[0, 0], [1, 0], [1, 1], [index + 1, -1], [index + 1, 0]];
                if values.iter().all(|&[base, distance]| {
                    self.run_with(knob, &[base, distance, 2 * index + slack]).is_none()
                }) {
                    return Ok(format!("@ {} {bound}", if slack == 0 { "<" } else { "<=" }));
                }
            }
        }
        let high = value.min(i64::MAX.into()) as i64;
        if self.fails_at(argument, 0) && (high < 2 || self.fails_at(argument, 1)) {
            return Err("`@` to be in range".to_owned());
        }
        Ok(format!("@ < {}", first_where(0, high, |middle| self.fails_at(argument, middle))))
    }

    /// The bound on a buffer that is too short.
    fn least_room(&mut self, argument: Argument, value: i128) -> Result<String, String> {
        let knob = self.knob_of(argument);
        let bounds = self.api.bounds_of(self.scenario.calls[argument.call].function, argument.slot);
        for (bound, index) in bounds.iter().zip(2..) {
            if self.run_with(knob, &[index, 0]).is_none() && self.run_with(knob, &[index, -1]).is_some() {
                return Ok(format!("@ >= {bound}"));
            }
        }
        let slots = &self.function_of(argument.call).slots;
        let is_varying = |slot: &Slot| {
            matches!(slot.role, Role::Handle(_) | Role::Number(Number { purpose: Purpose::Length, .. }))
        };
        if slots.iter().any(is_varying) || self.fails_at(argument, AMPLE_ROOM) {
            return Err("`@` to be large enough".to_owned());
        }
        Ok(format!(
            "@ >= {}",
            first_where(value as i64, AMPLE_ROOM, |middle| !self.fails_at(argument, middle))
        ))
    }
}

/// By bisection, for a test that is false of `low` and true of `high`.
fn first_where(mut low: i64, mut high: i64, mut holds: impl FnMut(i64) -> bool) -> i64 {
    while high - low > 1 {
        let middle = low + (high - low) / 2;
        *(if holds(middle) { &mut high } else { &mut low }) = middle;
    }
    high
}

/// The product of two such numbers still fits.
fn half_of(number: Number) -> i64 {
    (1 << (number.width_bits.clamp(2, 64) / 2 - 1)) - 1
}
