//! What a call hands to a function, and what it learns from the function's exit.

use cinch_domains::Interval;
use cinch_ir::{Call, FunctionId, Operand, OverflowOp, Type, ValueId};
use cinch_semantics::ControlEffect;

use super::cursor::{Abstract, Cursor};
use super::state::{Impossible, Life, Possible, State};
use super::variable::{Holder, Part, Sum, Variable};
use crate::Program;

impl Cursor<'_> {
    /// Gives a new temporary for each argument that has its parameter's type.
    pub fn bind_arguments(&mut self, call: &Call, callee: FunctionId) -> Possible<Vec<Holder>> {
        let mut holders = Vec::new();
        for (position, parameter) in
            self.survey.program.module.functions[callee].parameters.iter().enumerate()
        {
            holders.push(self.temporary());
            if let Some(&argument) =
                call.arguments.get(position).filter(|&&argument| self.body.type_of(argument) == parameter.ty)
            {
                self.assign(holders[position], parameter.ty, self.operand(argument))?;
            }
        }
        Ok(holders)
    }

    /// The state in which the callee starts.
    pub fn entry_of(&self, callee: FunctionId, arguments: &[Holder]) -> State {
        let (mut entry, uses) = (self.state.copy(), &self.survey.effects[callee].uses);
        entry.forget_all(|holder| {
            !arguments.contains(&holder) && !matches!(holder, Holder::Global(global) if uses.has(global))
        });
        entry.rename(|holder| {
            arguments
                .iter()
                .position(|&own| own == holder)
                .map_or(holder, |position| Holder::Value(ValueId::from_u32(position as u32)))
        });
        for (_, life) in &mut entry.lives {
            life.may_be_outer |= life.local.take().is_some() | std::mem::take(&mut life.may_be_allocated);
        }
        relate_lengths(&mut entry);
        entry
    }

    /// The state that the callers get. It speaks of the parameters, the result and the globals that may have changed.
    pub fn exit(mut self, function: FunctionId, results: &[Operand]) -> Possible<State> {
        if let &[result] = results {
            self.assign(Holder::Result, self.body.type_of(result), self.operand(result))?;
        }
        // A caller cannot tell whose stack an object is on.
        self.end_lives(|life| life.may_be_outer || life.may_be_allocated || life.local.is_some())?;
        let (count, writes) = (
            self.survey.program.module.functions[function].parameters.len(),
            &self.survey.effects[function].writes,
        );
        self.state.forget_all(|holder| match holder {
            Holder::Value(value) => value.as_u32() as usize >= count,
            Holder::Global(global) => !writes.has(global),
            other => other != Holder::Result,
        });
        Ok(self.state)
    }

    /// For a call of which no more is known than what it may change.
    pub fn pass_effects(&mut self, callee: FunctionId) -> Possible {
        let effects = &self.survey.effects[callee];
        self.overwrite(|holder| matches!(holder, Holder::Global(global) if effects.writes.has(global)))?;
        self.end_lives(|life| effects.frees && life.may_be_block)
    }

    /// Yields the result.
    pub fn return_from(
        &mut self,
        call: &Call,
        callee: FunctionId,
        arguments: &[Holder],
        exit: &State,
    ) -> Possible<Abstract> {
        self.pass_effects(callee)?;
        let (mut exit, result) = (exit.copy(), self.temporary());
        exit.rename(|holder| match holder {
            Holder::Value(parameter) => arguments[parameter.as_u32() as usize],
            Holder::Result => result,
            global => global,
        });
        // The distances of an argument were lower bounds, which the callee may have chosen otherwise.
        exit.forget_pointers(|holder| holder != result);
        self.state.assume_all(&exit)?;
        for (&argument, &holder) in call.arguments.iter().zip(arguments) {
            let Type::Int(bits @ ..=64) = self.body.type_of(argument) else { continue };
            let number = self.state.number(Variable { holder, part: Part::Bits(bits) });
            if let (Abstract::Test(test), None) = (self.operand(argument), number.within(Interval::single(0)))
            {
                test.assume_in(&mut self.state)?;
            }
        }
        Ok(match (&call.results[..], &self.survey.program.module.functions[callee].results[..]) {
            (&[own], &[ty]) if self.body.values[own] == ty => self.held_by(result, ty),
            _ => Abstract::Unknown,
        })
    }

    /// For a function that the machine implements. Yields the result.
    pub fn call_built_in(
        &mut self,
        call: &Call,
        effect: ControlEffect,
        caller: FunctionId,
    ) -> Possible<Abstract> {
        match effect {
            ControlEffect::NeverReturns => return Err(Impossible),
            ControlEffect::Asserts | ControlEffect::Assumes => call
                .arguments
                .first()
                .and_then(|&condition| self.truth_of(condition))
                .map_or(Ok(()), |test| test.assume_in(&mut self.state))?,
            ControlEffect::Frees => self.end_lives(|life| life.may_be_block)?,
            ControlEffect::ReturnsAgain => self.forget_everything(),
            ControlEffect::Allocates { factors } => {
                let Program { module, semantics, .. } = self.survey.program;
                // Even in a round that spares failures, since what is proved here is reported for all rounds.
                let may_fail = semantics.may_fail_in(&module.functions[caller]);
                let (mut size, size_type) =
                    (Some(Sum::constant(1)), self.survey.program.module.target.size_type());
                for position in 0..factors {
                    let argument = call
                        .arguments
                        .get(position)
                        .filter(|&&argument| self.body.type_of(argument) == size_type);
                    let factor = argument
                        .map(|&argument| self.integer(argument))
                        .transpose()?
                        .flatten()
                        .filter(|factor| self.state.entails(factor));
                    size = size
                        .zip(factor)
                        .and_then(|(size, factor)| self.exactly(OverflowOp::Mul, &size, &factor));
                }
                let block = size.and_then(|size| {
                    self.new_object(
                        size,
                        Life { may_be_block: true, may_be_null: may_fail, ..Life::default() },
                    )
                });
                if let (Some(block), &[result]) = (block, &call.results[..])
                    && self.body.values[result] == Type::Pointer
                {
                    return Ok(block);
                }
            }
            ControlEffect::Body | ControlEffect::Other => {}
        }
        Ok(Abstract::Unknown)
    }
}

/// Says of a buffer and a count, both constant, how they are related. That may hold in other calls too.
fn relate_lengths(entry: &mut State) {
    let singles = entry.numbers().iter().filter(|known| matches!(known.0.holder, Holder::Value(_)));
    let singles: Vec<(Variable, i128)> = singles
        .filter_map(|&(variable, number)| Some((variable, number.as_single().filter(|&value| value > 0)?)))
        .collect();
    for &(room, bytes) in singles.iter().filter(|single| single.0.part == Part::After) {
        for &(count, length) in
            singles.iter().filter(|single| matches!(single.0.part, Part::Bits(_)) && single.1 <= bytes)
        {
            // It holds, so it cannot be impossible.
            let _ = Sum::of(room).plus(-(bytes / length), &Sum::of(count)).map(|fact| entry.assume(fact));
        }
    }
}
