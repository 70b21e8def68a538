//! Calls of functions with a body: finds the callee, passes the arguments, and inlines it or applies its summary.

use std::rc::Rc;

use cinch_ir::{Call, FunctionId, Kind, Type};
use cinch_semantics::Behaviour;
use cinch_verdict::Location;

use super::blocks::drop_spent_pointers;
use crate::fixpoint::summary::Outcome;
use crate::halt::{Halt, Step};
use crate::state::State;
use crate::state::value::{Base, ObjectId, Target, Value};
use crate::survey::argument_count;
use crate::transfer::{Cursor, settle_tests, unwritten};

impl<'s> Cursor<'_, 's> {
    pub fn call(&mut self, call: &Call) -> Step<'s> {
        if let Some(callee) = call
            .direct_callee()
            .filter(|&callee| self.statics().object_of(cinch_ir::Symbol::Function(callee)).is_some())
        {
            return self.call_function(call, callee);
        }
        let pointer = self.value(call.callee)?;
        self.require_written(&pointer);
        let is_function = |target: Target| matches!(target, Target::Object(ObjectId::Function(_)));
        let (targets, is_at_start) = (pointer.targets(), self.state.numbers.is_within(&pointer.bits, 0, 0));
        self.check(Kind::InvalidDeref, is_at_start && targets.iter().all(|&target| is_function(target)));
        let (mut callees, mut results) = (Vec::new(), Vec::new());
        for &target in &targets {
            match target {
                Target::Object(ObjectId::Function(callee)) => callees.push((callee, target)),
                Target::Forgotten => self.statics().lose_track(),
                Target::Number => {
                    let escaped = self.statics().escaped_functions.borrow().clone();
                    self.interpreter.escaped_at_first_call.get_or_insert(escaped.len());
                    callees.extend(
                        escaped
                            .into_iter()
                            .filter(|&callee| self.fits(call, callee))
                            .map(|callee| (callee, target)),
                    );
                    results.extend(self.in_case(self.state.fork(), |cursor| cursor.call_unknown(call))?);
                }
                _ => {}
            }
        }
        for (callee, target) in callees {
            let mut state = self.state.fork();
            if !self.interpreter.survey.takes(callee, argument_count(call)) {
                self.stop("a call through a pointer with too few or too many arguments");
            } else if state.restrict(&pointer, |own| own == target).is_ok() {
                if !self.is_in_runtime() && self.semantics().checks(Kind::InvalidArgument) {
                    self.check(Kind::InvalidArgument, self.fits(call, callee));
                }
                results.extend(self.in_case(state, |cursor| cursor.call_function(call, callee))?);
            }
        }
        Err(Halt::Done(results))
    }

    /// Whether the compiled code cannot tell the function's type from that of the call.
    fn fits(&self, call: &Call, callee: FunctionId) -> bool {
        let (function, body) = (&self.statics().module.functions[callee], self.layout.body);
        let arguments = if function.variadic { call.arguments.clone() } else { call.actuals() };
        arguments
            .into_iter()
            .map(|argument| body.type_of(argument))
            .eq(function.parameters.iter().map(|parameter| parameter.ty))
            && call.results.iter().map(|&result| body.values[result]).eq(function.results.iter().copied())
    }

    fn call_function(&mut self, call: &Call, callee: FunctionId) -> Step<'s> {
        let (statics, operands) = (self.statics(), call.actuals());
        let (behaviour, function) =
            (self.interpreter.survey.callees[callee].behaviour, &statics.module.functions[callee]);
        if behaviour != Behaviour::Body {
            return self.call_builtin(call, callee, &operands);
        }
        let mut given = operands.iter().map(|&operand| self.passed(operand)).collect::<Step<Vec<Value>>>()?;
        let is_inlined = self.interpreter.survey.size_of(callee) <= self.interpreter.precision.inlined_size;
        for value in given.iter_mut().filter(|_| !is_inlined && !function.in_runtime) {
            // It may be a format.
            if !matches!(value.base, Base::Object(id) if self.state.object(id).nature.is_read_only) {
                self.forget_if_coarse(value);
            }
            if self.interpreter.level.is_rough && value.base == Base::Number {
                *value = Value::any(value.width()).unwritten_if(value.may_be_unwritten);
            }
        }
        let rest = function.variadic.then(|| self.pass_variadic(call, callee)).transpose()?;
        let parameters = function.parameters.iter().enumerate();
        self.state.carried = parameters
            .map(|(position, parameter)| passed_as(self.state, parameter.ty, given.get(position)))
            .collect();
        self.state.carried.extend(rest);
        let (layout, index) = (self.layout, self.entry.1);
        self.state.frame_mut().retain(|slot| layout.is_needed_after(slot.0, index));
        drop_spent_pointers(layout, self.state, (self.entry.0, index + 1));
        settle_tests(self.state);
        let outer = self.interpreter.caller;
        let caller = (self.location, self.may_fail());
        let wrapper = call
            .results
            .first()
            .filter(|_| function.results[..] == [Type::Pointer])
            .map(|&result| (layout.function, result));
        let state = self.take_state();
        let Outcome { returns, jumps } = if is_inlined {
            let wrappers = match wrapper {
                Some(wrapper) => [&self.interpreter.wrappers[..], &[wrapper]].concat(),
                None => Vec::new(),
            };
            let outer_wrappers = std::mem::replace(&mut self.interpreter.wrappers, wrappers);
            self.interpreter.caller = caller;
            let outcome = self.interpreter.run_function(callee, state)?;
            self.interpreter.wrappers = outer_wrappers;
            outcome
        } else {
            self.interpreter.caller = (Location::NOWHERE, caller.1 && function.in_runtime);
            self.interpreter.call_by_summary(callee, state, caller.0, wrapper)?
        };
        self.interpreter.caller = outer;
        self.interpreter.turn_to(layout.function);
        self.jumps.extend(jumps);
        let results = returns.into_iter().map(|mut state| {
            let given = std::mem::take(&mut state.carried);
            for (position, &result) in call.results.iter().enumerate() {
                let value = passed_as(&mut state, layout.body.values[result], given.get(position));
                state.set_slot(layout.slot(result), value);
            }
            let is_spent = |known: &&(ObjectId, Rc<crate::state::object::Object>)| {
                known.1.nature.frame.is_some_and(|frame| frame.0 == callee)
                    && function.variadic
                    && !known.0.is_outer()
            };
            state
                .objects
                .iter()
                .filter(is_spent)
                .map(|known| known.0)
                .collect::<Vec<_>>()
                .into_iter()
                .for_each(|id| state.remove_object(id));
            state
        });
        Err(Halt::Done(results.collect()))
    }
}

/// What the receiving side finds. The two sides need not agree, because old C calls without a prototype.
fn passed_as(state: &mut State, ty: Type, given: Option<&Value>) -> Value {
    let width = ty.width_bits(state.statics.module.target);
    match given {
        Some(value) => state.resized(value.clone(), width),
        None => unwritten(state.statics, width),
    }
}
