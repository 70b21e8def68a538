//! The constraints of a call, for each function that it turns out to reach.

use cinch_ir::{Call, FunctionId, Operand, VarArgSource};
use cinch_semantics::{BLOCK_ALIGNMENT, DataEffect};

use super::Refusal;
use super::builder::{Builder, CallSite, Named};
use super::graph::{Class, Flow, NodeId, Traits, Use};
use super::offset::{ANY_SIZE, Offset, Span, length_of};
use crate::Spot;

impl<'a> Builder<'a> {
    pub fn add_call(&mut self, spot: Spot, call: &'a Call) {
        self.add_call_site(spot.function, call.callee, CallSite::Direct(spot, call));
    }

    fn add_call_site(&mut self, function: FunctionId, callee: Operand, site: CallSite<'a>) {
        self.call_sites.push(site);
        self.add_use(function, callee, Use::Call(self.call_sites.len() - 1));
    }

    pub fn link(&mut self, site: usize, callee: FunctionId) -> Result<(), Refusal> {
        let CallSite::Direct(spot, call) = self.call_sites[site] else {
            if self.program.callees[callee].data == DataEffect::Body {
                self.result.handlers.push(callee);
                self.pass(callee, &[], callee);
            }
            return Ok(());
        };
        let known = self.result.callees.entry(spot).or_default();
        self.result.graph.work += known.len() as u64 / 16;
        if known.contains(&callee) {
            return Ok(());
        }
        known.push(callee);
        let (function, actuals) = (spot.function, call.actuals());
        let results: Vec<NodeId> = call.results.iter().map(|&result| self.value(function, result)).collect();
        let result =
            results.first().copied().unwrap_or_else(|| self.result.graph.add_node(Traits::default()));
        match (self.program.callees[callee].data, &actuals[..]) {
            (DataEffect::Body, _) => self.link_body(function, call, &actuals, callee),
            (DataEffect::UsesThreads, _) => return Err(Refusal::Threads),
            (DataEffect::Allocates { is_block, is_written }, _) => {
                self.allocate(result, is_block, is_written)
            }
            (DataEffect::Reallocates, &[old, ..]) => {
                self.allocate(result, true, false);
                let old = self.node(function, old);
                self.copy(result, old, ANY_SIZE);
            }
            (DataEffect::Copies, &[target, source, length, ..]) => {
                self.flow(function, target, result, Flow::SAME);
                let (target, source) = (self.node(function, target), self.node(function, source));
                self.copy(target, source, length_of(length));
            }
            (DataEffect::Fills, &[target, byte, length, ..]) => {
                self.flow(function, target, result, Flow::SAME);
                self.fill(function, target, byte, length_of(length));
            }
            (DataEffect::Selects, &[_, yes, no]) => {
                [yes, no].into_iter().for_each(|side| self.flow(function, side, result, Flow::SAME))
            }
            (DataEffect::RegistersHandler, &[handler, ..]) => {
                self.add_call_site(function, handler, CallSite::AtExit)
            }
            (DataEffect::GivesParameter, _) => {
                let (given, graph) = (self.object(Named::Given), &mut self.result.graph);
                let cell = graph.cell(given, Span::ALL);
                for node in [cell, result] {
                    graph.add_target(node, given, Offset::ANY);
                }
            }
            (summary @ (DataEffect::SetsJump | DataEffect::Opaque { .. }), _) => {
                let number = self.result.graph.add_node(Traits::NUMBER);
                for &actual in &actuals {
                    self.flow(function, actual, result, Flow::Unwritten);
                    if !matches!(summary, DataEffect::Opaque { writes: false, .. }) {
                        self.add_use(function, actual, Use::Store { from: number, size_bytes: ANY_SIZE });
                    }
                }
                // `longjmp` may pass a value that was never written.
                let traits = if summary == DataEffect::SetsJump { Traits::GARBAGE } else { Traits::NUMBER };
                results.iter().for_each(|&result| self.result.graph.add_traits(result, traits));
            }
            (DataEffect::Arbitrary, _) => {
                results.iter().for_each(|&result| self.result.graph.add_traits(result, Traits::NUMBER))
            }
            // With too few arguments, the machine stops at these.
            (
                DataEffect::Outputs
                | DataEffect::Reallocates
                | DataEffect::Copies
                | DataEffect::Fills
                | DataEffect::Selects
                | DataEffect::RegistersHandler,
                _,
            ) => {
                self.result.graph.add_traits(result, Traits::GARBAGE);
            }
        }
        Ok(())
    }

    fn allocate(&mut self, result: NodeId, is_block: bool, is_written: bool) {
        let class = if is_block { Class::Block } else { Class::Other };
        let object =
            self.result.graph.add_object(class, Traits { is_number: false, is_unwritten: !is_written });
        self.result.graph.set_alignment(object, if is_block { BLOCK_ALIGNMENT } else { 1 });
        self.result.graph.add_target(result, object, Offset::ZERO);
    }

    /// Gives the callee's named parameters what the caller passes.
    fn pass(&mut self, caller: FunctionId, actuals: &[Operand], callee: FunctionId) {
        let layout = self.reach(callee);
        for position in 0..self.program.module.functions[callee].parameters.len() {
            let parameter = NodeId(layout.values + position as u32);
            match actuals.get(position) {
                Some(&actual) => self.flow(caller, actual, parameter, Flow::SAME),
                None => self.result.graph.add_traits(parameter, Traits::GARBAGE),
            }
        }
    }

    fn link_body(&mut self, caller: FunctionId, call: &Call, actuals: &[Operand], callee: FunctionId) {
        self.pass(caller, actuals, callee);
        let (definition, layout) = (&self.program.module.functions[callee], self.result.layout(callee));
        for (position, &result) in call.results.iter().enumerate() {
            let result = self.value(caller, result);
            match definition.results.get(position) {
                Some(_) => {
                    self.result.graph.add_flow(NodeId(layout.results + position as u32), result, Flow::SAME)
                }
                None => self.result.graph.add_traits(result, Traits::GARBAGE),
            }
        }
        if definition.variadic {
            let arguments = self.object(Named::Arguments(callee));
            let cell = self.result.graph.cell(arguments, Span::ALL);
            for &actual in actuals.iter().skip(definition.parameters.len()) {
                self.flow(caller, actual, cell, Flow::SAME);
            }
            for argument in &call.variadic {
                if let VarArgSource::Memory(address) = argument.source {
                    self.add_use(caller, address, Use::Load { into: cell, size_bytes: ANY_SIZE });
                }
            }
        }
    }
}
