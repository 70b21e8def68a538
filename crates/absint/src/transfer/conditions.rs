//! Comparisons, and the states in which they hold and fail.

use std::rc::Rc;

use cinch_ir::{BlockId, CompareOp, Operand, Signedness, Type, ValueId};
use cinch_polyhedra::{Affine, Empty, Range, usual_window};

use super::Cursor;
use super::arithmetic::{GUARD_BYTES, lowest};
use crate::halt::{Halt, Step};
use crate::state::State;
use crate::state::object::{Class, Life};
use crate::state::value::{Base, ObjectId, Target, Test, Value};

/// A pointer with more targets is not taken apart.
pub const MOST_CASES: usize = 6;
/// Further below its object, a pointer of 64 bits wraps around.
const USUAL_ADDRESS: i128 = 1 << 46;

/// The opposite comparison has its operands swapped.
fn opposite(op: CompareOp) -> CompareOp {
    use CompareOp::*;
    match op {
        Eq => Ne,
        Ne => Eq,
        ULt => ULe,
        ULe => ULt,
        SLt => SLe,
        SLe => SLt,
    }
}

impl State<'_> {
    fn assume_of_numbers(
        &mut self,
        op: CompareOp,
        width: u32,
        left: &Affine,
        right: &Affine,
    ) -> Result<(), Empty> {
        let (numbers, modulus) = (&mut self.numbers, 1i128 << width);
        let signedness = match op {
            CompareOp::SLt | CompareOp::SLe => Signedness::Signed,
            CompareOp::ULt | CompareOp::ULe => Signedness::Unsigned,
            CompareOp::Eq | CompareOp::Ne => {
                let mut distance = numbers.resolve(&(left - right));
                let multiples =
                    |bounds: cinch_domains::Interval| (-(-bounds.low >> width), bounds.high >> width);
                let (mut first, mut last) = multiples(numbers.rough_bounds(&distance));
                if first < last {
                    (first, last) = multiples(numbers.bounds(&distance));
                }
                if first < last {
                    let [left, right] =
                        [left, right].map(|side| numbers.wrapped(side, width, usual_window(width).low()));
                    distance = &left - &right;
                } else {
                    distance.constant -= first * modulus;
                }
                return if op == CompareOp::Eq {
                    numbers.assume_zero(&distance)
                } else {
                    numbers.assume_nonzero(&distance)
                };
            }
        };
        let [left, right] = [left, right].map(|side| numbers.wrapped(side, width, lowest(signedness, width)));
        numbers.assume(&(&right - &left - i128::from(matches!(op, CompareOp::ULt | CompareOp::SLt))))
    }

    /// Whether the address lies among those of objects, and so is neither null nor wraps around.
    fn is_proper(&self, pointer: &Value, id: ObjectId) -> bool {
        let (object, offset) = (self.object(id), &pointer.bits);
        let may_lie_low =
            self.statics.semantics.policies.blocks_may_lie_low && object.nature.class == Class::Heap;
        self.numbers.entails(&(offset + if may_lie_low { 0 } else { GUARD_BYTES - 1 }))
            && (pointer.width() == 64 && self.numbers.entails(&(-offset + (1 << 62)))
                || self.numbers.is_at_most(offset, &(&object.size + (GUARD_BYTES - 1))))
    }

    fn points_inside(&self, pointer: &Value, id: ObjectId) -> bool {
        let object = self.object(id);
        object.life == Life::Alive
            && self.numbers.entails(&pointer.bits)
            && (self.numbers.is_within(&pointer.bits, 0, 0)
                || self.numbers.is_at_most(&(&pointer.bits + 1), &object.size))
    }

    /// Whether the pointer, if it has this target, can be equal to the other value, and whether it can differ.
    fn outcomes(&self, pointer: &Value, target: Target, other: &Value) -> [bool; 2] {
        let is_near_end = |value: &Value| {
            value.base == Base::Number
                && self
                    .numbers
                    .shifted_into(&value.bits, value.width(), 1 - GUARD_BYTES)
                    .is_some_and(|bits| self.numbers.is_within(&bits, 1 - GUARD_BYTES, 0))
        };
        let against = |theirs: Target| match (target, theirs) {
            (Target::Null, Target::Null) if !pointer.is_moved && !other.is_moved => [true, false],
            (Target::Null, Target::Number) if !pointer.is_moved && other.as_constant().is_some() => {
                [false, true]
            }
            (Target::Object(id), Target::Null) if !other.is_moved => [!self.is_proper(pointer, id), true],
            (Target::Null, Target::Object(id)) if !pointer.is_moved => [!self.is_proper(other, id), true],
            (Target::Object(id), Target::Number) if is_near_end(other) => {
                [!self.points_inside(pointer, id), true]
            }
            (Target::Object(own), Target::Object(id)) if own != id => {
                // A constant with no name of its own may be any other.
                let is_constant = |id: ObjectId| self.object(id).nature.is_read_only;
                let may_be_one = is_constant(own) && is_constant(id) && !(own.is_static() && id.is_static());
                [may_be_one || !(self.points_inside(pointer, own) && self.points_inside(other, id)), true]
            }
            (Target::Object(own), Target::Object(_)) if !own.is_summary() => {
                [true, !self.numbers.are_equal(&pointer.bits, &other.bits)]
            }
            _ => [true, true],
        };
        other
            .targets()
            .into_iter()
            .map(against)
            .fold([false; 2], |all, one| [all[0] || one[0], all[1] || one[1]])
    }

    fn assume_of_pointers(
        &mut self,
        op: CompareOp,
        left: &Value,
        right: &Value,
        is_one_object: bool,
    ) -> Result<(), Empty> {
        let width = left.width();
        if matches!(op, CompareOp::Eq | CompareOp::Ne) {
            if is_one_object {
                return self.assume_of_numbers(op, width, &left.bits, &right.bits);
            }
            for (own, other) in
                [(left, right), (right, left)].into_iter().filter(|sides| sides.0.is_pointer())
            {
                let possible: Vec<Target> = own
                    .targets()
                    .into_iter()
                    .filter(|&target| self.outcomes(own, target, other)[usize::from(op == CompareOp::Ne)])
                    .collect();
                self.restrict(own, |target| possible.contains(&target))?;
                // A number that equals an address leads to its object.
                if op == CompareOp::Eq
                    && other.as_constant() != Some(0)
                    && other.targets().contains(&Target::Number)
                {
                    self.lose(possible);
                }
            }
            return Ok(());
        }
        let objects = || left.pointees().into_iter().filter_map(Target::object);
        if is_one_object
            && matches!(op, CompareOp::ULt | CompareOp::ULe)
            && objects().all(|id| self.is_proper(left, id) && self.is_proper(right, id))
        {
            return self.numbers.assume(&(&right.bits - &left.bits - i128::from(op == CompareOp::ULt)));
        }
        // An address is no error code, as kernels return them.
        let is_error_code =
            |value: &Value| value.as_constant().is_some_and(|bits| bits as i128 > (1 << width) - GUARD_BYTES);
        if matches!(op, CompareOp::ULt | CompareOp::ULe) && is_error_code(left) {
            let is_possible: Vec<Target> = right
                .targets()
                .into_iter()
                .filter(|&target| match target {
                    Target::Object(id) => !self.points_inside(right, id),
                    Target::Null => right.is_moved,
                    _ => true,
                })
                .collect();
            return self.restrict(right, |target| is_possible.contains(&target));
        }
        Ok(())
    }

    fn assume_test(mut self, test: &Test, truth: bool, out: &mut Vec<Self>) {
        match (test, truth) {
            (Test::Not(inner), _) => self.assume_test(inner, !truth, out),
            (Test::And(a, b), true) | (Test::Or(a, b), false) => {
                let mut between = Vec::new();
                self.assume_test(a, truth, &mut between);
                between.into_iter().for_each(|state| state.assume_test(b, truth, out));
            }
            (Test::And(a, b), false) | (Test::Or(a, b), true) => {
                let mut between = Vec::new();
                self.fork().assume_test(a, truth, out);
                self.assume_test(a, !truth, &mut between);
                between.into_iter().for_each(|state| state.assume_test(b, truth, out));
            }
            (Test::Compare(op, left, right), _) => {
                let (op, left, right) = if truth { (*op, left, right) } else { (opposite(*op), right, left) };
                let outcome = match (&left.base, &right.base) {
                    (Base::Number, Base::Number) => {
                        self.assume_of_numbers(op, left.width(), &left.bits, &right.bits)
                    }
                    _ if left.is_pointer() || right.is_pointer() => {
                        self.assume_of_pointers(op, left, right, have_one_object(left, right))
                    }
                    _ => Ok(()),
                };
                out.extend(outcome.ok().map(|()| self));
            }
        }
    }
}

fn have_one_object(left: &Value, right: &Value) -> bool {
    match (&left.base, &right.base) {
        (Base::Object(own), Base::Object(other)) => own == other,
        (Base::Choice(own), Base::Choice(other)) => {
            own.number == other.number && own.targets.iter().all(|target| matches!(target, Target::Object(_)))
        }
        _ => false,
    }
}

fn size_of(test: &Test) -> usize {
    match test {
        Test::Compare(..) => 1,
        Test::Not(inner) => size_of(inner),
        Test::And(a, b) | Test::Or(a, b) => size_of(a) + size_of(b),
    }
}

impl<'s> Cursor<'_, 's> {
    /// Forks on the target of a pointer that has a few.
    pub fn single_out(&mut self, pointer: &Value) -> Step<'s> {
        let targets = pointer.pointees();
        let case = |&target: &Target| {
            let mut state = self.state.fork();
            state.restrict(pointer, |own| own == target).ok().map(|()| state)
        };
        if (2..=MOST_CASES).contains(&targets.len()) {
            Err(Halt::Fork(targets.iter().filter_map(case).collect()))
        } else {
            Ok(())
        }
    }

    /// It forks to find out.
    pub fn are_in_one_object(&mut self, left: &Value, right: &Value) -> Step<'s, bool> {
        if !have_one_object(left, right)
            && left
                .has_target(|own| matches!(own, Target::Object(_)) && right.has_target(|other| own == other))
        {
            [left, right].into_iter().try_for_each(|side| self.single_out(side))?;
        }
        Ok(have_one_object(left, right))
    }

    pub fn compare(
        &mut self,
        result: ValueId,
        op: CompareOp,
        left: Operand,
        right: Operand,
    ) -> Step<'s, Value> {
        let (raw, other) = (self.raw(left), self.raw(right));
        if let (Base::Test(test), CompareOp::Eq | CompareOp::Ne, Some(truth @ (0 | 1))) =
            (&raw.base, op, other.as_constant())
        {
            let test = if (op == CompareOp::Eq) == (truth == 1) {
                test.clone()
            } else {
                Rc::new(Test::Not(test.clone()))
            };
            return Ok(Value::test(1, test).unwritten_if(raw.may_be_unwritten || other.may_be_unwritten));
        }
        let is_of_pointers = self.layout.body.type_of(left) == Type::Pointer;
        let (mut left, mut right, mut op) = (self.value(left)?, self.value(right)?, op);
        let (width, may_be_unwritten) = (left.width(), left.may_be_unwritten || right.may_be_unwritten);
        if let (Some(left), Some(right)) = (left.as_constant(), right.as_constant()) {
            return Ok(Value::constant(1, cinch_smt::eval::compare(op, width, left, right).into())
                .unwritten_if(may_be_unwritten));
        }
        let is_one_object =
            left.is_pointer() && right.is_pointer() && self.are_in_one_object(&left, &right)?;
        if !is_one_object && self.layout.is_used(result) {
            self.note_comparison(&left, &right, matches!(op, CompareOp::Eq | CompareOp::Ne));
        }
        // Two pointers into one object are ordered as their signed offsets, even outside it.
        if is_one_object && is_of_pointers && matches!(op, CompareOp::ULt | CompareOp::ULe) {
            let wraps = width == 64 && self.semantics().policies.far_pointers_wrap;
            let (numbers, half) = (&self.state.numbers, 1i128 << (width - 1));
            let is_plain = |side: &&Value| !wraps || numbers.is_within(&side.bits, -USUAL_ADDRESS, half - 1);
            let is_small = |id: ObjectId| {
                !id.is_summary() && numbers.entails(&(-&self.state.object(id).size + (half - 1)))
            };
            if [&left, &right].iter().all(is_plain)
                && left.pointees().into_iter().filter_map(Target::object).all(is_small)
            {
                op = if op == CompareOp::ULt { CompareOp::SLt } else { CompareOp::SLe };
                [left, right] = [left, right].map(|side| Value::number(width, side.bits));
            }
        }
        Ok(Value::test(1, Rc::new(Test::Compare(op, left, right))).unwritten_if(may_be_unwritten))
    }

    /// That the operand is not zero.
    pub fn truth_of(&mut self, operand: Operand) -> Step<'s, Rc<Test>> {
        const LARGEST: usize = 12;
        match self.raw(operand) {
            Value { base: Base::Test(test), .. } if size_of(&test) <= LARGEST => Ok(test),
            Value { base: Base::Test(_), .. } => {
                Ok(Rc::new(Test::Compare(CompareOp::Ne, Value::any(1), Value::any(1))))
            }
            raw => Ok(Rc::new(Test::Compare(
                CompareOp::Ne,
                self.value(operand)?,
                Value::constant(raw.width(), 0),
            ))),
        }
    }

    /// The same, for something that depends on it.
    pub fn condition(&mut self, operand: Operand) -> Step<'s, Rc<Test>> {
        self.require_written(&self.raw(operand));
        self.truth_of(operand)
    }

    /// The states in which the test holds, and those in which it fails. It takes the cursor's.
    pub fn split(&mut self, test: &Test) -> [Vec<State<'s>>; 2] {
        self.note_thresholds(test);
        let (state, [mut holds, mut fails]) = (self.take_state(), [Vec::new(), Vec::new()]);
        match test {
            Test::Compare(op, left, right)
                if left.as_constant().is_some() && right.as_constant().is_some() =>
            {
                let [a, b] = [left, right].map(|side| side.as_constant().expect("it is one"));
                if cinch_smt::eval::compare(*op, left.width(), a, b) { &mut holds } else { &mut fails }
                    .push(state);
            }
            _ => {
                state.fork().assume_test(test, true, &mut holds);
                state.assume_test(test, false, &mut fails);
            }
        }
        [holds, fails]
    }

    pub fn select(&mut self, condition: Operand, if_true: Operand, if_false: Operand) -> Step<'s, Value> {
        let value = self.value(condition)?;
        self.require_written(&value);
        if let Some(bits) = value.as_constant() {
            return Ok(self.raw(if bits != 0 { if_true } else { if_false }));
        }
        let (test, mut cases) = (self.truth_of(condition)?, Vec::new());
        let chosen = [if_true, if_false].map(|operand| self.raw(operand));
        let result = self.result_here();
        for (states, value) in self.split(&test).into_iter().zip(chosen) {
            cases.extend(states.into_iter().map(|mut state| {
                result.into_iter().for_each(|result| state.set_slot(self.layout.slot(result), value.clone()));
                state
            }));
        }
        Err(Halt::Done(cases))
    }

    /// The first value that the running instruction defines.
    pub fn result_here(&self) -> Option<ValueId> {
        self.layout.body.blocks[self.layout.blocks[self.entry.0]].instructions[self.entry.1]
            .op
            .results()
            .first()
            .copied()
    }

    /// A loop's bounds are among the constants that it compares with.
    fn note_thresholds(&mut self, test: &Test) {
        let Test::Compare(_, left, right) = test else { return };
        for (own, other) in [(left, right), (right, left)] {
            if let Some(bound) = own.bits.as_constant().filter(|_| {
                other.bits.as_constant().is_none() && !self.state.numbers.is_from_byte(&other.bits)
            }) && bound.abs() > 1
            {
                self.interpreter.note_thresholds(&[bound]);
            }
        }
    }

    pub fn switch(
        &mut self,
        operand: Operand,
        cases: &[(u128, BlockId)],
        default: BlockId,
    ) -> Step<'s, Vec<(BlockId, State<'s>)>> {
        const MOST_EXCLUDED: usize = 16;
        let value = self.number(operand)?;
        self.require_written(&value);
        let mut targets: Vec<BlockId> = cases.iter().map(|case| case.1).collect();
        targets.sort_unstable();
        targets.dedup();
        if value.base != Base::Number {
            return Ok(targets.into_iter().chain([default]).map(|next| (next, self.state.fork())).collect());
        }
        let (width, numbers) = (value.width(), &mut self.state.numbers);
        let low = [0, -1 << (width - 1)]
            .into_iter()
            .find(|&low| numbers.shifted_into(&value.bits, width, low).is_some())
            .unwrap_or(usual_window(width).low());
        let form = numbers.wrapped(&value.bits, width, low);
        let range = numbers.range(&form);
        let mut labels: Vec<(i128, BlockId)> =
            cases.iter().map(|case| ((case.0 as i128 - low).rem_euclid(1 << width) + low, case.1)).collect();
        labels.retain(|label| range.contains(label.0));
        labels.sort_unstable();
        let mut edges = Vec::new();
        for next in targets {
            let Some(members) =
                Range::of_members(labels.iter().filter(|label| label.1 == next).map(|label| label.0))
            else {
                continue;
            };
            let mut state = self.state.fork();
            edges.extend(state.numbers.assume_within(&form, &members).ok().map(|()| (next, state)));
        }
        let (mut state, labels) = (self.take_state(), labels.iter().map(|label| label.0));
        let rest =
            labels.clone().chain(labels.clone().rev()).try_fold(range, |rest, label| rest.without(label));
        let is_possible = rest.is_some_and(|rest| {
            state.numbers.assume_within(&form, &rest).is_ok()
                && labels
                    .filter(|&label| rest.contains(label))
                    .take(MOST_EXCLUDED)
                    .all(|label| state.numbers.assume_nonzero(&(&form - label)).is_ok())
        });
        edges.extend(is_possible.then_some((default, state)));
        Ok(edges)
    }
}
