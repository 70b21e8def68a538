//! What each instruction does to an abstract state. It restates the interpreter, against which it is tested.
//!
//! As there, an instruction makes its decisions before it changes the state, since it runs again in each case of a fork.
//! Past a check that may fail, a state keeps at least the executions that pass.

mod access;
mod arithmetic;
mod builtins;
mod checks;
mod conditions;
mod given;
mod heap;
mod locals;
mod strings;
mod varargs;

use std::rc::Rc;

use cinch_ir::{BlockId, Constant, Kind, Op, Operand, Place, Terminator, Type, ValueId};
use cinch_polyhedra::{Affine, Range};
use cinch_semantics::{Overlap, Semantics};
use cinch_verdict::{Location, StopReason};

use crate::halt::{Abandoned, Halt, Step};
use crate::interpreter::Interpreter;
use crate::layout::{Layout, Position};
use crate::log::Event;
use crate::state::State;
use crate::state::statics::Statics;
use crate::state::value::{Base, Value};

/// A longer form is replaced by a symbol.
const MOST_TERMS: usize = 8;
const LONG_FORM_TERMS: usize = 5;
const LARGEST_FACTOR: u64 = 1 << 32;

pub enum Exit {
    Return,
    To(BlockId),
}

/// One state at one instruction.
pub struct Cursor<'c, 's> {
    pub interpreter: &'c mut Interpreter<'s>,
    pub state: &'c mut State<'s>,
    pub layout: &'s Layout<'s>,
    pub entry: (Position, usize),
    /// In the user's code.
    pub location: Location,
    /// The states that `longjmp` has sent on their way.
    pub jumps: Vec<State<'s>>,
}

pub fn value_of(state: &State, layout: &Layout, operand: Operand) -> Value {
    let (statics, width) = (state.statics, |ty: Type| ty.width_bits(state.statics.module.target));
    match operand {
        Operand::Value(value) => state
            .slot(layout.slot(value))
            .cloned()
            .unwrap_or_else(|| unwritten(statics, width(layout.body.values[value]))),
        Operand::Constant(Constant::Bits(ty, bits)) => Value::constant(width(ty), bits),
        Operand::Constant(Constant::Unwritten(ty)) => unwritten(statics, width(ty)),
        Operand::Constant(Constant::Address { symbol, offset }) => Value::new(
            statics.pointer_bits,
            statics.object_of(symbol).map_or(Base::Number, Base::Object),
            i128::from(offset).into(),
        ),
    }
}

pub fn unwritten(statics: &Statics, width: u32) -> Value {
    Value::any(width).unwritten_if(statics.unwritten().may_be_unwritten())
}

/// Turns the tests that the running function holds into numbers, of which nothing more is known.
pub fn settle_tests(state: &mut State) {
    for at in 0..state.frame().len() {
        if matches!(state.frame()[at].1.base, Base::Test(_)) {
            let bits = state.numbers.fresh(Range::between(0, 1));
            let value = &mut state.frame_mut()[at].1;
            (value.base, value.bits) = (Base::Number, bits);
        }
    }
}

impl<'c, 's> Cursor<'c, 's> {
    pub fn new(
        interpreter: &'c mut Interpreter<'s>,
        state: &'c mut State<'s>,
        layout: &'s Layout<'s>,
        entry: (Position, usize),
        place: Option<Place>,
    ) -> Self {
        let is_in_runtime = interpreter.statics.module.functions[layout.function].in_runtime;
        let location = if is_in_runtime {
            interpreter.caller.0
        } else {
            Location { function: Some(layout.function), place }
        };
        Self { interpreter, state, layout, entry, location, jumps: Vec::new() }
    }

    pub fn statics(&self) -> &'s Statics<'s> {
        self.state.statics
    }

    pub fn semantics(&self) -> &'s Semantics {
        self.statics().semantics
    }

    pub fn is_in_runtime(&self) -> bool {
        self.statics().module.functions[self.layout.function].in_runtime
    }

    pub fn width_of(&self, value: ValueId) -> u32 {
        self.layout.body.values[value].width_bits(self.statics().module.target)
    }

    /// For an instruction that will end with [`Halt::Done`].
    pub fn take_state(&mut self) -> State<'s> {
        let mut empty = State::new(self.statics(), self.state.numbers.emptied());
        empty.may_have_leaked = self.state.may_have_leaked;
        std::mem::replace(self.state, empty)
    }

    /// Runs part of an instruction on one case of the state, and yields the states after it.
    pub fn in_case(
        &mut self,
        state: State<'s>,
        run: impl Fn(&mut Cursor<'_, 's>) -> Step<'s>,
    ) -> Result<Vec<State<'s>>, Abandoned> {
        const MOST_FORKS: usize = 200;
        let (mut pending, mut results) = (vec![state], Vec::new());
        for _ in 0..MOST_FORKS {
            let Some(mut state) = pending.pop() else { return Ok(results) };
            let mut cursor =
                Cursor { interpreter: self.interpreter, state: &mut state, jumps: Vec::new(), ..*self };
            let outcome = run(&mut cursor);
            self.jumps.append(&mut cursor.jumps);
            match outcome {
                Ok(()) => results.push(state),
                Err(Halt::Empty) => {
                    state.look_for_leaks();
                    self.interpreter.log.extend(state.may_have_leaked.then_some(Event::Leak));
                }
                Err(Halt::Fork(cases)) => pending.extend(cases),
                Err(Halt::Done(states)) => results.extend(states),
                Err(Halt::Abandoned(abandoned)) => return Err(abandoned),
            }
        }
        Err(Abandoned::Lost)
    }

    /// Forks unless it is known whether the form is negative. Tells whether it is not.
    pub fn decide(&mut self, form: &Affine) -> Step<'s, bool> {
        let opposite = -form - 1;
        if let Some(position) =
            [&opposite, form].into_iter().position(|side| self.state.numbers.entails(side))
        {
            return Ok(position == 1);
        }
        let case = |side| {
            let mut state = self.state.fork();
            state.numbers.assume(side).ok().map(|()| state)
        };
        Err(Halt::Fork([form, &opposite].into_iter().filter_map(case).collect()))
    }

    pub fn log(&mut self, event: Event) {
        self.interpreter.log.push(event);
    }

    /// Records a check. One of a kind that is not checked may still rule out a proof.
    pub fn check(&mut self, kind: Kind, is_proved: bool) {
        let (semantics, location) = (self.semantics(), self.location);
        if semantics.checks(kind) {
            self.log(Event::Check { location, kind, is_proved });
        } else if !is_proved && !semantics.excludes(kind) {
            self.log(if kind == Kind::DivisionByZero {
                Event::Abort
            } else {
                Event::Gap(StopReason::UncheckedFault(kind).into(), location)
            });
        }
    }

    pub fn require_written(&mut self, value: &Value) {
        if self.semantics().checks(Kind::Uninitialized) {
            self.check(Kind::Uninitialized, !value.may_be_unwritten);
        }
    }

    /// Drops the path, for something that the analysis has no model of.
    pub fn stop(&mut self, what: &str) -> Halt<'s> {
        self.log(Event::Stop(StopReason::Unsupported(what.to_owned()).into(), self.location));
        Halt::Empty
    }

    pub fn pass_gap(&mut self, reason: StopReason) {
        self.log(Event::Gap(Rc::new(reason), self.location));
    }

    /// It may be a test.
    pub fn raw(&self, operand: Operand) -> Value {
        value_of(self.state, self.layout, operand)
    }

    /// Forks on a test. An integer or a pointer of at most 64 bits has a form, which is resolved.
    pub fn value(&mut self, operand: Operand) -> Step<'s, Value> {
        let mut value = self.raw(operand);
        match (&value.base, operand) {
            (Base::Test(test), Operand::Value(own)) => {
                let (test, slot) = (test.clone(), self.layout.slot(own));
                let mut cases = Vec::new();
                for (states, truth) in self.split(&test).into_iter().zip([1, 0]) {
                    cases.extend(states.into_iter().map(|mut state| {
                        state.set_slot(
                            slot,
                            Value::constant(value.width(), truth).unwritten_if(value.may_be_unwritten),
                        );
                        state
                    }));
                }
                return Err(Halt::Fork(cases));
            }
            (Base::Any, _) if !matches!(self.layout.body.type_of(operand), Type::Float(_)) => {
                self.state.as_number(&mut value);
                if let Operand::Value(own) = operand {
                    self.state.set_slot(self.layout.slot(own), value.clone());
                }
            }
            _ if !self.state.numbers.is_resolved(&value.bits) => {
                value.bits = self.state.numbers.resolve(&value.bits)
            }
            _ => {}
        }
        Ok(value)
    }

    /// The same, for a value that is only handed on, and so needs no symbol yet.
    pub fn passed(&mut self, operand: Operand) -> Step<'s, Value> {
        match (self.raw(operand), operand) {
            (value @ Value { base: Base::Any, .. }, Operand::Value(own)) if self.is_data(own) => Ok(value),
            _ => self.value(operand),
        }
    }

    /// See [`crate::Precision::forgets_pointers`]. The C library keeps its own.
    pub fn forget_if_coarse(&mut self, value: &mut Value) {
        if self.interpreter.precision.forgets_pointers
            && value.is_pointer()
            && self.survives()
            && !self.is_in_runtime()
        {
            self.state.lose(value.pointees().into_vec());
            *value = Value::any(value.width()).unwritten_if(value.may_be_unwritten);
        }
    }

    /// As [`Self::value`], but a pointer becomes a number.
    pub fn number(&mut self, operand: Operand) -> Step<'s, Value> {
        let mut value = self.value(operand)?;
        self.state.as_number(&mut value);
        Ok(value)
    }

    pub fn define(&mut self, result: ValueId, mut value: Value) {
        let (numbers, width) = (&mut self.state.numbers, value.width());
        if let Some(bits) =
            value.bits.as_constant().filter(|bits| width <= 64 && bits.unsigned_abs() >> (width - 1) != 0)
        {
            value.bits = Value::constant(width, bits as u128).bits;
        } else if value.bits.terms().len() > MOST_TERMS
            || value.bits.terms().iter().any(|term| term.1.unsigned_abs() > LARGEST_FACTOR)
            || value.bits.constant.unsigned_abs() > 1 << 80
        {
            let range = crate::state::element::Element::number(width, numbers.rough_range(&value.bits)).range;
            value.bits = numbers.fresh(range.expect("a number has one"));
        }
        self.state.has_long_form |= value.bits.terms().len() >= LONG_FORM_TERMS;
        self.state.set_slot(self.layout.slot(result), value);
    }

    fn is_data(&self, value: ValueId) -> bool {
        self.interpreter.precision.skips_data
            && !self.interpreter.survey.relevance().needs_value(self.layout.function, value)
    }

    /// The result of arithmetic that nothing seems to depend on.
    fn skipped(&self, op: &Op) -> Option<(ValueId, Value)> {
        let (
            &[result],
            Op::Binary { .. }
            | Op::Unary { .. }
            | Op::Compare { .. }
            | Op::Cast { .. }
            | Op::Overflows { .. },
        ) = (op.results(), op)
        else {
            return None;
        };
        let (mut may_be_unwritten, mut is_plain) = (false, self.is_data(result));
        op.for_each_operand(|&operand| {
            if is_plain {
                let value = self.raw(operand);
                (may_be_unwritten, is_plain) =
                    (may_be_unwritten || value.may_be_unwritten, !value.is_pointer());
            }
        });
        is_plain.then(|| (result, Value::any(self.width_of(result)).unwritten_if(may_be_unwritten)))
    }

    pub fn execute(&mut self, op: &Op) -> Step<'s> {
        if let Some((result, value)) = self.skipped(op) {
            self.define(result, value);
            return Ok(());
        }
        let (result, value) = match *op {
            Op::Binary { result, op, left, right } => (result, self.binary(op, left, right)?),
            Op::Unary { result, op, operand } => (result, self.unary(op, operand)?),
            Op::Compare { result, op, left, right } => (result, self.compare(result, op, left, right)?),
            Op::Overflows { result, op, signedness, left, right } => {
                (result, self.overflows(op, signedness, left, right)?)
            }
            Op::Float { result, left, right, .. } | Op::FloatCompare { result, left, right, .. } => {
                (result, self.any_from(result, &[left, right]))
            }
            Op::FloatUnary { result, operand, .. } => (result, self.any_from(result, &[operand])),
            Op::Cast { result, op, operand } => (result, self.cast(result, op, operand)?),
            Op::Select { result, condition, if_true, if_false } => {
                (result, self.select(condition, if_true, if_false)?)
            }
            Op::Index { result, base, index, scale_bytes } => (result, self.index(base, index, scale_bytes)?),
            Op::Member { result, base, offset_bytes, record_bytes } => {
                (result, self.member(base, offset_bytes, record_bytes)?)
            }
            Op::Narrow { result, base, size_bytes } => (result, self.narrow(base, size_bytes)?),
            Op::Load { result, address, .. } => {
                let pointer = self.value(address)?;
                let width = self.width_of(result);
                (
                    result,
                    if self.is_data(result) {
                        self.load_data(&pointer, width)?
                    } else {
                        self.load(&pointer, width).map(|value| self.with_one_string(result, value))?
                    },
                )
            }
            Op::Store { address, value: stored, .. } => {
                let (pointer, mut value) = (self.value(address)?, self.passed(stored)?);
                let (precision, survey) = (self.interpreter.precision, self.interpreter.survey);
                self.forget_if_coarse(&mut value);
                // A constant costs nothing, and may be read in another way.
                if precision.skips_data
                    && value.base == Base::Number
                    && value.as_constant().is_none()
                    && !survey.relevance().needs_store(self.layout, address, self.layout.body.type_of(stored))
                {
                    value = Value::any(value.width()).unwritten_if(value.may_be_unwritten);
                }
                value.is_flag = self.interpreter.precision.has_flags_in_memory
                    && self
                        .layout
                        .field_of(address)
                        .is_some_and(|field| self.interpreter.survey.is_flag(field));
                let stride = self.layout.stride_of(address, value.width().div_ceil(8).into());
                return self.store(&pointer, value, stride);
            }
            Op::Copy { target, source, length, .. } => {
                return self.copy(target, source, length, Overlap::Exactly);
            }
            Op::Move { target, source, length } => return self.copy(target, source, length, Overlap::Freely),
            Op::Fill { target, byte, length } => return self.fill(target, byte, length),
            Op::AtomicRmw { .. } | Op::CmpXchg(_) | Op::Fence { .. } => {
                unreachable!("a pass expands atomic operations")
            }
            Op::Enter(local) => return self.enter(local, false),
            Op::Resume(local) => return self.enter(local, true),
            Op::Leave(local) => return self.leave(local),
            Op::AddressOf { result, local } => (result, self.address_of(local)),
            Op::Get { result, local } => {
                (result, self.get(local, self.layout.body.values[result], self.is_data(result)))
            }
            Op::Set { local, value } => return self.set(local, value),
            Op::StackAllocate { result, count, element_bytes, align_bytes, .. } => {
                (result, self.allocate_on_stack(result, count, element_bytes, align_bytes)?)
            }
            Op::StackSave { result } => (result, self.save_stack()),
            Op::StackRestore { token } => return self.restore_stack(token),
            Op::Call(ref call) => return self.call(call),
            Op::VaStart { list } => return self.start_list(list),
            Op::VaEnd { list } => return self.end_list(list),
            Op::VaCopy { target, source } => return self.copy_list(target, source),
            Op::VaArg { result, list, ty } => (result, self.next_argument(result, list, ty)?),
            Op::Check(ref check) => return self.pass_check(op, check),
            Op::Gap(ref gap) => {
                self.pass_gap(StopReason::Unsupported(gap.what.clone()));
                return Ok(());
            }
        };
        self.define(result, value);
        Ok(())
    }

    /// A result of which nothing is known but whether it is written.
    fn any_from(&mut self, result: ValueId, operands: &[Operand]) -> Value {
        let operands = operands.iter().map(|&operand| self.raw(operand)).collect::<Vec<_>>();
        self.state.lose(operands.iter().flat_map(Value::pointees).collect());
        Value::any(self.width_of(result)).unwritten_if(operands.iter().any(|value| value.may_be_unwritten))
    }

    pub fn terminate(&mut self, terminator: &Terminator, edges: &mut Vec<(Exit, State<'s>)>) -> Step<'s> {
        let (layout, module) = (self.layout, self.statics().module);
        let own = layout.blocks[self.entry.0];
        let successors = terminator.successors();
        // A test that a phi takes is decided first, so that the phi is a flag.
        for (_, operand) in successors
            .iter()
            .flat_map(|&next| &layout.body.blocks[next].phis)
            .flat_map(|phi| &phi.incoming)
            .filter(|incoming| incoming.0 == own)
        {
            self.passed(*operand)?;
        }
        // An assertion is a branch to a call that reports it. It is open if that call is reached.
        let callees = &self.interpreter.survey.callees;
        for &next in successors.iter().filter(|&&next| {
            successors.len() > 1 && cinch_semantics::leads_to_failure(module, callees, layout.body, next)
        }) {
            let call = layout.body.blocks[next].instructions.iter().find(|own| matches!(own.op, Op::Call(_)));
            let location = call
                .filter(|_| !self.is_in_runtime())
                .map_or(self.location, |call| Location { place: call.place, ..self.location });
            self.interpreter.log.extend([
                Event::Assertion,
                Event::Check { location, kind: Kind::Assertion, is_proved: true },
            ]);
        }
        match *terminator {
            Terminator::Jump(next) => edges.push((Exit::To(next), self.take_state())),
            Terminator::Branch { condition, if_true, if_false } => {
                let test = self.condition(condition)?;
                let [holds, fails] = self.split(&test);
                edges.extend(
                    holds
                        .into_iter()
                        .map(|state| (Exit::To(if_true), state))
                        .chain(fails.into_iter().map(|state| (Exit::To(if_false), state))),
                );
            }
            Terminator::Switch { operand, ref cases, default } => edges.extend(
                self.switch(operand, cases, default)?
                    .into_iter()
                    .map(|(next, state)| (Exit::To(next), state)),
            ),
            Terminator::Return(ref results) => {
                let results = results.iter().map(|&result| self.passed(result)).collect::<Step<Vec<_>>>()?;
                if let Some(status) =
                    results.first().filter(|_| module.functions[layout.function].name == "main")
                {
                    self.require_written(status);
                }
                self.state.carried = results;
                edges.push((Exit::Return, self.take_state()));
            }
            Terminator::Unreachable => {
                if !self.semantics().policies.excludes_unchecked_faults {
                    self.check(Kind::Assertion, false);
                }
                self.state.look_for_leaks();
            }
            Terminator::Unsupported(ref what) => return Err(self.stop(what)),
        }
        Err(Halt::Empty)
    }
}
