//! What the project's own calls pass for each parameter.

use cinch_ir::uses::calls;
use cinch_ir::{Body, Call, Constant, Module, Op, Operand, Storage, Symbol, Type, ValueId};
use rustc_hash::FxHashMap;

/// A smaller number equals the size of some object by chance.
const LEAST_TELLING_SIZE: u64 = 3;

/// Each holds if some call does so.
#[derive(Clone, Default)]
pub struct Precedent {
    pub is_null: bool,
    pub is_literal: bool,
    /// The position of an argument that measures it, with the size of an element by that measure.
    pub measures: Vec<(usize, u64)>,
}

/// By the callee's name, and the argument's position in the IR.
#[derive(Default)]
pub struct Precedents(FxHashMap<String, Vec<Precedent>>);

struct Caller<'m> {
    module: &'m Module,
    definitions: FxHashMap<ValueId, &'m Op>,
    body: &'m Body,
}

impl Precedents {
    /// The modules' variables must be in registers where they can be.
    pub fn of<'m>(modules: impl IntoIterator<Item = &'m Module>) -> Self {
        let mut precedents = Self::default();
        for module in modules {
            for body in module.functions.values().flat_map(|function| &function.body) {
                let definitions = body.ops().flat_map(|op| op.results().iter().map(move |&id| (id, op)));
                let caller = Caller { module, definitions: definitions.collect(), body };
                calls(body).for_each(|call| precedents.note(&caller, call));
            }
        }
        precedents
    }

    pub fn get(&self, function: &str, position: usize) -> Option<&Precedent> {
        self.0.get(function)?.get(position)
    }

    fn note(&mut self, caller: &Caller, call: &Call) {
        let Some(callee) = call.direct_callee() else { return };
        let known = self.0.entry(caller.module.functions[callee].name.clone()).or_default();
        known.resize(known.len().max(call.arguments.len()), Precedent::default());
        for (own, &argument) in known.iter_mut().zip(&call.arguments) {
            if caller.body.type_of(argument) != Type::Pointer {
                continue;
            }
            let pointer = caller.source_of(argument);
            own.is_null |= pointer == Operand::Constant(Constant::NULL);
            own.is_literal |= caller.is_literal(pointer);
            for (position, &number) in call.arguments.iter().enumerate() {
                let unit = caller.unit_of(pointer, caller.source_of(number));
                own.measures.extend(unit.map(|unit| (position, unit)));
            }
        }
    }
}

impl Caller<'_> {
    fn definition_of(&self, operand: Operand) -> Option<&Op> {
        if let Operand::Value(id) = operand { self.definitions.get(&id).copied() } else { None }
    }

    /// Looks through conversions, and through the decay of an array.
    fn source_of(&self, operand: Operand) -> Operand {
        match self.definition_of(operand) {
            Some(
                &(Op::Cast { operand: inner, .. }
                | Op::Index { base: inner, index: Operand::Constant(Constant::Bits(_, 0)), .. }),
            ) => self.source_of(inner),
            _ => operand,
        }
    }

    fn global_at(&self, pointer: Operand) -> Option<&cinch_ir::Global> {
        match pointer {
            Operand::Constant(Constant::Address { symbol: Symbol::Global(id), offset: 0 }) => {
                Some(&self.module.globals[id])
            }
            _ => None,
        }
    }

    fn is_literal(&self, pointer: Operand) -> bool {
        self.global_at(pointer).is_some_and(|global| global.read_only && global.source_name.is_none())
    }

    fn size_at(&self, pointer: Operand) -> Option<u64> {
        match self.definition_of(pointer) {
            Some(&Op::Narrow { size_bytes, .. }) => Some(size_bytes),
            Some(&Op::AddressOf { local, .. }) => match self.body.locals[local].storage {
                Storage::Memory { size_bytes, .. } => Some(size_bytes),
                Storage::Register(_) => None,
            },
            _ => self.global_at(pointer)?.size_bytes,
        }
    }

    /// The first argument of the call that yields the operand, if that is a call of this function.
    fn argument_of(&self, operand: Operand, function: &str) -> Option<Operand> {
        let Op::Call(call) = self.definition_of(operand)? else { return None };
        let is_named = self.module.functions[call.direct_callee()?].name == function;
        call.arguments.first().filter(|_| is_named).map(|&argument| self.source_of(argument))
    }

    /// The size of the elements that the number counts, if it counts what the pointer points to.
    fn unit_of(&self, pointer: Operand, number: Operand) -> Option<u64> {
        if self.argument_of(number, "strlen") == Some(pointer)
            || self.argument_of(pointer, "malloc") == Some(number)
        {
            return Some(1);
        }
        let Operand::Constant(Constant::Bits(Type::Int(_), count)) = number else { return None };
        let count = u64::try_from(count).ok().filter(|&count| count >= LEAST_TELLING_SIZE)?;
        match self.size_at(pointer)? {
            size if self.is_literal(pointer) && size - 1 == count => Some(1),
            size => size.is_multiple_of(count).then_some(size / count),
        }
    }
}
