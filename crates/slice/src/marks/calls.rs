//! The dependences that cross a call.

use cinch_analysis::Spot;
use cinch_analysis::points_to::ANY_SIZE;
use cinch_ir::{
    Call, Constant, EntityRef, FunctionId, Op, Operand, Symbol, Terminator, ValueId, VarArgSource,
};
use cinch_semantics::DataEffect;

use super::{Demand, Marks};

#[derive(Default)]
pub struct CallMarks {
    /// Whether the slice calls the function.
    pub is_entered: bool,
    do_all_callers_run: bool,
    running_callers: Vec<Spot>,
    are_results_needed: bool,
    are_variadics_needed: bool,
}

impl<'a> Marks<'a> {
    fn call_at(&self, spot: Spot) -> &'a Call {
        let Some(Op::Call(call)) = self.program.op(spot) else { unreachable!("a caller is a call") };
        call
    }

    /// The function does something that matters whoever calls it.
    pub(super) fn run_callers(&mut self, function: FunctionId) {
        if !std::mem::replace(&mut self.function(function).calls.do_all_callers_run, true) {
            self.demands.extend(self.points_to.callers(function).iter().copied().map(Demand::Effect));
        }
    }

    pub(super) fn run_call(&mut self, spot: Spot, call: &Call) {
        let (function, actuals) = (spot.function, call.actuals());
        self.need(function, call.callee);
        for argument in &call.variadic {
            if let VarArgSource::Memory(address) = argument.source {
                self.need(function, address);
            }
        }
        for &callee in self.points_to.callees(spot) {
            match self.program.callees[callee].data {
                DataEffect::Body => {
                    self.run_body(spot, &actuals, callee);
                    continue;
                }
                DataEffect::Arbitrary => continue,
                DataEffect::Opaque { reads: true, .. } => {
                    actuals.iter().for_each(|&actual| self.need_memory(function, actual, ANY_SIZE))
                }
                DataEffect::GivesParameter => self.keep_parameter_names(&actuals),
                // What a copy reads is needed only once what it writes is.
                DataEffect::Copies | DataEffect::Reallocates | DataEffect::Opaque { reads: false, .. } => {}
                DataEffect::Allocates { .. }
                | DataEffect::Fills
                | DataEffect::Selects
                | DataEffect::Outputs => {}
                DataEffect::RegistersHandler | DataEffect::SetsJump | DataEffect::UsesThreads => {}
            }
            actuals.iter().for_each(|&actual| self.need(function, actual));
        }
    }

    fn run_body(&mut self, spot: Spot, actuals: &[Operand], callee: FunctionId) {
        self.enter(callee);
        self.function(callee).calls.running_callers.push(spot);
        for (position, &actual) in
            actuals.iter().enumerate().take(self.program.module.functions[callee].parameters.len())
        {
            if self.function(callee).is_needed[ValueId::new(position)] {
                self.need(spot.function, actual);
            }
        }
        if self.function(callee).calls.are_variadics_needed {
            self.pass_variadics(spot, callee);
        }
    }

    /// The machine learns the names and types of an entry's parameters from where the entry puts them.
    fn keep_parameter_names(&mut self, actuals: &[Operand]) {
        let Some(&Operand::Constant(Constant::Address { symbol: Symbol::Function(function), .. })) =
            actuals.first()
        else {
            return;
        };
        if self.of_function(function).is_none() {
            return;
        }
        let definition = &self.program.module.functions[function];
        let Some((block, first)) = self.program.body(function).blocks.iter().next() else { return };
        for (index, instruction) in first.instructions.iter().enumerate() {
            instruction.op.for_each_operand(|&operand| {
                if matches!(operand, Operand::Value(value) if value.index() < definition.parameters.len()) {
                    self.demands.push(Demand::Effect(Spot { function, block, index }));
                    self.need(function, operand);
                }
            });
        }
    }

    pub(super) fn pass_to_parameter(&mut self, function: FunctionId, parameter: ValueId) {
        for caller in self.function(function).calls.running_callers.clone() {
            if let Some(&actual) = self.call_at(caller).actuals().get(parameter.index()) {
                self.need(caller.function, actual);
            }
        }
    }

    pub(super) fn need_variadics(&mut self, function: FunctionId) {
        let calls = &mut self.function(function).calls;
        if !std::mem::replace(&mut calls.are_variadics_needed, true) {
            calls
                .running_callers
                .clone()
                .into_iter()
                .for_each(|caller| self.pass_variadics(caller, function));
        }
    }

    fn pass_variadics(&mut self, caller: Spot, callee: FunctionId) {
        let call = self.call_at(caller);
        for actual in call.actuals().into_iter().skip(self.program.module.functions[callee].parameters.len())
        {
            self.need(caller.function, actual);
        }
        for argument in &call.variadic {
            if let VarArgSource::Memory(address) = argument.source {
                self.need_memory(caller.function, address, ANY_SIZE);
            }
        }
    }

    pub(super) fn need_results(&mut self, call: Spot) {
        for &callee in self
            .points_to
            .callees(call)
            .iter()
            .filter(|&&callee| self.program.callees[callee].data == DataEffect::Body)
        {
            let (body, marks) = (self.program.body(callee), self.function(callee));
            if !std::mem::replace(&mut marks.calls.are_results_needed, true) {
                let returns = marks
                    .flow
                    .order()
                    .iter()
                    .filter(|&&block| matches!(body.blocks[block].terminator, Terminator::Return(_)));
                let returns = returns.map(|&block| (block, body.blocks[block].instructions.len())).collect();
                self.run_each(callee, returns);
            }
        }
    }
}
