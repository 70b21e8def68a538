//! Sets the switches in the C that stands for contracts, and drops the code that they turn off.

use cinch_ir::uses::{calls, symbol_of};
use cinch_ir::{
    Body, Call, ControlFlow, Function, FunctionId, Module, Op, Operand, PrimaryMap, SecondaryMap, Symbol,
    Terminator, Type,
};
use cinch_semantics::{Behaviour, Callees, Primitive, Semantics};
use rustc_hash::FxHashMap;

use super::{CONTRACT_OF, ghost};
use crate::emit::bits;

#[derive(Clone, Copy, PartialEq)]
pub enum Mode {
    /// The precondition is assumed, the body runs, and the rest is asserted.
    Enforced,
    /// The precondition is asserted, and the rest is assumed in place of the body.
    Replaced,
    /// The body runs, and all is asserted.
    Checked,
}

const MOST_NESTED_PREDICATES: usize = 8;

pub fn copy_of_wrapper(
    module: &mut Module,
    wrapper: FunctionId,
    subject: FunctionId,
    mode: Mode,
) -> FunctionId {
    let [is_enforced, is_replaced] =
        ["__cinch_is_enforced", "__cinch_is_replaced"].map(|name| ghost::function(module, name));
    let name = format!("{CONTRACT_OF}{}", module.functions[subject].name);
    let mut copy = Function { name, ..module.functions[wrapper].clone() };
    let switches = [(is_enforced, mode == Mode::Enforced), (is_replaced, mode == Mode::Replaced)];
    copy.body
        .iter_mut()
        .for_each(|body| set(body, |call| Some(switches.iter().find(|own| own.0 == call.callee)?.1)));
    module.functions.push(copy)
}

pub fn set_for_all(module: &mut Module, is_modular: bool, semantics: &Semantics) {
    let [modular, instantiates] =
        ["__cinch_is_modular", "__cinch_instantiates"].map(|name| ghost::function(module, name));
    let callees = cinch_semantics::callees(module, semantics);
    let is_term: SecondaryMap<FunctionId, bool> = {
        let mut known = FxHashMap::default();
        module
            .functions
            .keys()
            .map(|id| (id, is_modular && gives_one_term(module, &callees, id, 0, &mut known)))
            .collect()
    };
    let is_fit = |operand: &Operand| matches!(symbol_of(*operand), Some(Symbol::Function(id)) if is_term[id]);
    for body in module.functions.values_mut().flat_map(|function| &mut function.body) {
        set(body, |call| match call.callee {
            callee if callee == instantiates => Some(is_modular && call.actuals()[1..].iter().all(is_fit)),
            callee => (callee == modular).then_some(is_modular),
        });
    }
}

pub fn cut_loops(module: &mut Module, is_modular: bool) {
    let is_cut = ghost::function(module, "__cinch_is_cut");
    for body in module.functions.values_mut().flat_map(|function| &mut function.body) {
        set(body, |call| (call.callee == is_cut).then_some(is_modular));
    }
}

/// Whether a call has no loop and makes no choice, so that another value can be put in place of an argument.
fn gives_one_term(
    module: &Module,
    callees: &Callees,
    id: FunctionId,
    depth: usize,
    known: &mut FxHashMap<FunctionId, bool>,
) -> bool {
    if let Some(&answer) = known.get(&id) {
        return answer;
    }
    let answer = match &module.functions[id].body {
        None => {
            use Primitive::*;
            matches!(
                callees[id].behaviour,
                Behaviour::Primitive(
                    ObjectSize
                        | ObjectOffset
                        | ObjectNumber
                        | SameObject
                        | IsOnHeap
                        | CanRead
                        | CanWrite
                        | Select
                        | Checks
                        | IsLibraryIdeal
                        | Gap
                        | Unsupported
                )
            )
        }
        Some(body) => {
            let flow = ControlFlow::of(body);
            depth < MOST_NESTED_PREDICATES
                && flow.order().iter().all(|&block| !flow.is_loop_head(block))
                && calls(body).all(|call| {
                    call.direct_callee()
                        .is_some_and(|callee| gives_one_term(module, callees, callee, depth + 1, known))
                })
        }
    };
    known.insert(id, answer);
    answer
}

/// Replaces each call for which `value_of` has a value.
fn set(body: &mut Body, value_of: impl Fn(&Call) -> Option<bool>) {
    let mut values = FxHashMap::default();
    for block in body.blocks.values_mut() {
        block.instructions.retain(|instruction| {
            let Op::Call(call) = &instruction.op else { return true };
            let value = value_of(call).map(|value| bits(Type::BOOL, value.into()));
            values.extend(call.results.first().copied().zip(value));
            value.is_none()
        });
    }
    if values.is_empty() {
        return;
    }
    for block in body.blocks.values_mut() {
        block.for_each_operand_mut(|operand| {
            if let Operand::Value(value) = *operand {
                *operand = values.get(&value).copied().unwrap_or(*operand);
            }
        });
        if let Terminator::Branch { condition: condition @ Operand::Constant(_), if_true, if_false } =
            block.terminator
        {
            block.terminator =
                Terminator::Jump(if condition == bits(Type::BOOL, 0) { if_false } else { if_true });
        }
    }
    drop_unreachable_blocks(body);
}

fn drop_unreachable_blocks(body: &mut Body) {
    let (flow, mut numbers, mut kept) = (ControlFlow::of(body), FxHashMap::default(), PrimaryMap::new());
    for (id, mut block) in
        std::mem::take(&mut body.blocks).into_iter().filter(|(id, _)| flow.rank(*id).is_some())
    {
        let arrives =
            |from: &cinch_ir::BlockId| flow.rank(*from).is_some() && flow.predecessors(id).contains(from);
        block.phis.iter_mut().for_each(|phi| phi.incoming.retain(|(from, _)| arrives(from)));
        numbers.insert(id, kept.push(block));
    }
    for block in kept.values_mut() {
        block.terminator.for_each_successor_mut(|next| *next = numbers[next]);
        block.phis.iter_mut().flat_map(|phi| &mut phi.incoming).for_each(|(from, _)| *from = numbers[from]);
    }
    body.blocks = kept;
}
