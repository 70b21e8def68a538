//! Infers what a function or a part of one writes, in terms of what exists when it starts.
//!
//! The result is either complete, or a guess that a frame must check while the code runs.

use std::collections::BTreeSet;
use std::rc::Rc;

use cinch_ir::{
    BlockId, Body, Call, CastOp, Constant, FunctionId, GlobalId, LocalAddresses, LocalId, Module, Op,
    Operand, SecondaryMap, Symbol, Type, ValueId,
};
use cinch_semantics::{Behaviour, Callees, DataEffect, Primitive, Semantics};
use rustc_hash::{FxHashMap, FxHashSet};

use super::ghost;

/// How many pointers may lie on the way to a target.
const MOST_LOADS: usize = 3;

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Base {
    Local(LocalId),
    Global(GlobalId),
    /// A parameter, or another value from before the start.
    Value(ValueId),
    /// The pointer that lies at an offset from another base.
    Loaded(Box<Base>, u64),
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Region {
    pub base: Base,
    /// An offset and a size. Absent for the whole object.
    pub span: Option<(u64, u64)>,
    pub is_pointer: bool,
}

#[derive(Clone)]
pub struct Writes {
    pub regions: BTreeSet<Region>,
    pub is_complete: bool,
}

#[derive(Clone)]
struct Pointer {
    base: Base,
    offset: Option<u64>,
    /// The span of the member array that it is confined to.
    bounds: Option<(u64, u64)>,
}

/// What one operation does itself.
#[derive(Clone, Copy)]
pub enum Write {
    Range { start: Operand, size: Operand, is_pointer: bool },
    Object(Operand),
    Free(Operand),
}

pub struct Analysis<'m> {
    pub module: &'m Module,
    callees: Callees,
    pub ghosts: FxHashSet<FunctionId>,
    /// The wrappers whose targets are their writes.
    replaced: &'m FxHashSet<FunctionId>,
    has_member_bounds: bool,
    summaries: std::cell::RefCell<FxHashMap<FunctionId, Rc<Writes>>>,
}

/// Some blocks of a body.
pub struct Scope<'a> {
    analysis: &'a Analysis<'a>,
    body: &'a Body,
    blocks: Vec<BlockId>,
    pub addresses: LocalAddresses,
    sources: SecondaryMap<ValueId, Source<'a>>,
    /// The values that the blocks store in each variable as a whole.
    stores: SecondaryMap<LocalId, Vec<Operand>>,
    /// Those that are used other than by loads and stores of the whole.
    pub escapes: SecondaryMap<LocalId, bool>,
    /// Whether a variable's value at the start can matter.
    is_live: &'a dyn Fn(LocalId) -> bool,
}

#[derive(Clone, Copy, Default)]
enum Source<'b> {
    #[default]
    Outside,
    Op(&'b Op),
    Phi(&'b [(BlockId, Operand)]),
}

/// The search for where one address can point.
#[derive(Default)]
struct Query {
    seen_locals: FxHashSet<LocalId>,
    seen_phis: FxHashSet<ValueId>,
    /// An offset may have been added any number of times.
    has_cycle: bool,
    is_guess: bool,
}

impl Base {
    fn loads(&self) -> usize {
        if let Self::Loaded(inner, _) = self { 1 + inner.loads() } else { 0 }
    }
}

impl Pointer {
    fn to(base: Base, offset: u64) -> Self {
        Self { base, offset: Some(offset), bounds: None }
    }

    fn moved(self, distance: Option<u64>) -> Self {
        Self {
            offset: self.offset.zip(distance).map(|(offset, distance)| offset.wrapping_add(distance)),
            ..self
        }
    }
}

fn number(operand: Operand) -> Option<u64> {
    if let Operand::Constant(Constant::Bits(_, bits)) = operand { Some(bits as u64) } else { None }
}

impl<'m> Analysis<'m> {
    pub fn new(module: &'m Module, replaced: &'m FxHashSet<FunctionId>, semantics: &Semantics) -> Self {
        let (callees, ghosts) = (cinch_semantics::callees(module, semantics), ghost::functions(module));
        Self {
            module,
            callees,
            ghosts,
            replaced,
            has_member_bounds: semantics.policies.has_member_bounds,
            summaries: Default::default(),
        }
    }

    /// Nothing for a call of a function with a body.
    pub fn own_writes(&self, body: &Body, op: &Op) -> Vec<Write> {
        let target = self.module.target;
        let scalar = |start, value| {
            let ty = body.type_of(value);
            let size = crate::emit::bits(target.size_type(), ty.size_bytes(target).into());
            vec![Write::Range { start, size, is_pointer: ty == Type::Pointer }]
        };
        match *op {
            Op::Store { address, value, .. } | Op::AtomicRmw { address, operand: value, .. } => {
                scalar(address, value)
            }
            Op::CmpXchg(ref exchange) => scalar(exchange.address, exchange.new),
            Op::Copy { target, length, .. }
            | Op::Move { target, length, .. }
            | Op::Fill { target, length, .. } => {
                vec![Write::Range { start: target, size: length, is_pointer: false }]
            }
            Op::VaStart { list }
            | Op::VaEnd { list }
            | Op::VaCopy { target: list, .. }
            | Op::VaArg { list, .. } => vec![Write::Object(list)],
            Op::Call(ref call) => call
                .direct_callee()
                .map(|callee| self.writes_of_builtin(body, call, callee))
                .unwrap_or_default(),
            _ => Vec::new(),
        }
    }

    fn writes_of_builtin(&self, body: &Body, call: &Call, callee: FunctionId) -> Vec<Write> {
        let (spec, actuals) = (self.callees[callee], call.actuals());
        let range = |start, size| vec![Write::Range { start, size, is_pointer: false }];
        match (spec.behaviour, spec.data, &actuals[..]) {
            (Behaviour::Copy(_) | Behaviour::Fill, _, &[start, _, size, ..]) => range(start, size),
            (
                Behaviour::Primitive(
                    Primitive::Havoc
                    | Primitive::HavocOutside
                    | Primitive::MakeInput
                    | Primitive::PrintDouble,
                ),
                _,
                &[start, size, ..],
            ) => range(start, size),
            (
                Behaviour::Free
                | Behaviour::Realloc
                | Behaviour::Primitive(Primitive::Destroy | Primitive::MakeReadOnly),
                _,
                &[block, ..],
            ) => vec![Write::Free(block)],
            (_, DataEffect::Opaque { writes: true, .. } | DataEffect::SetsJump, _) => {
                let parameters = &self.module.functions[callee].parameters;
                let may_write = |&(position, &actual): &(usize, &Operand)| {
                    body.type_of(actual) == Type::Pointer
                        && !parameters.get(position).is_some_and(|parameter| parameter.read_only)
                };
                actuals
                    .iter()
                    .enumerate()
                    .filter(may_write)
                    .map(|(_, &actual)| Write::Object(actual))
                    .collect()
            }
            _ => Vec::new(),
        }
    }

    /// In terms of its parameters and of globals.
    pub fn summary(&self, id: FunctionId) -> Rc<Writes> {
        let mut writes = Writes { regions: BTreeSet::new(), is_complete: true };
        let Some(body) = self.module.functions[id].body.as_ref().filter(|_| !self.ghosts.contains(&id))
        else {
            return writes.into();
        };
        if let Some(known) = self.summaries.borrow().get(&id) {
            return known.clone();
        }
        // A recursive call finds this.
        self.summaries.borrow_mut().insert(id, Writes { is_complete: false, ..writes.clone() }.into());
        let scope = Scope::new(self, body, body.blocks.keys().collect(), &|_| false);
        writes = scope.writes();
        for call in cinch_ir::uses::calls(body).filter(|_| self.replaced.contains(&id)) {
            if let (Some(callee), &[_, start, size, extent, _]) = (call.direct_callee(), &call.arguments[..])
                && self.module.functions[callee].name == "__cinch_target"
            {
                let write = match number(extent) {
                    Some(ghost::RANGE) => Write::Range { start, size, is_pointer: false },
                    Some(ghost::BLOCK_TO_FREE) => Write::Free(start),
                    _ => Write::Object(start),
                };
                scope.add(write, &mut writes);
            }
        }
        writes.regions.retain(|region| !matches!(region.base, Base::Local(_)));
        self.summaries.borrow_mut().entry(id).insert_entry(writes.into()).get().clone()
    }
}

impl<'a> Scope<'a> {
    pub fn new(
        analysis: &'a Analysis<'a>,
        body: &'a Body,
        blocks: Vec<BlockId>,
        is_live: &'a dyn Fn(LocalId) -> bool,
    ) -> Self {
        let (sources, stores, escapes) = Default::default();
        let mut scope = Self {
            analysis,
            body,
            blocks,
            addresses: LocalAddresses::of(body),
            sources,
            stores,
            escapes,
            is_live,
        };
        for block in scope.blocks.iter().map(|&id| &body.blocks[id]) {
            block.phis.iter().for_each(|phi| scope.sources[phi.result] = Source::Phi(&phi.incoming));
            for op in block.instructions.iter().map(|instruction| &instruction.op) {
                op.results().iter().for_each(|&result| scope.sources[result] = Source::Op(op));
                if let Op::Store { address, value, .. } = *op {
                    scope
                        .addresses
                        .local_at(address)
                        .into_iter()
                        .for_each(|local| scope.stores[local].push(value));
                }
            }
        }
        let mut escape = |&operand: &Operand| {
            scope.addresses.local_at(operand).into_iter().for_each(|local| scope.escapes[local] = true)
        };
        body.blocks.values().for_each(|block| block.for_each_edge_operand(&mut escape));
        for op in body.ops() {
            match op {
                Op::Load { .. } => {}
                Op::Store { value, .. } => escape(value),
                Op::Call(call)
                    if call.direct_callee().is_some_and(|callee| analysis.ghosts.contains(&callee)) => {}
                _ => op.for_each_operand(&mut escape),
            }
        }
        scope
    }

    pub fn writes(&self) -> Writes {
        let mut writes = Writes { regions: BTreeSet::new(), is_complete: true };
        let instructions = self.blocks.iter().flat_map(|&block| &self.body.blocks[block].instructions);
        instructions.for_each(|instruction| self.add_all(&instruction.op, &mut writes));
        writes
    }

    pub fn add_all(&self, op: &Op, writes: &mut Writes) {
        self.analysis.own_writes(self.body, op).into_iter().for_each(|write| self.add(write, writes));
        let Op::Call(call) = op else { return };
        let Some(callee) = call.direct_callee() else { return writes.is_complete = false };
        let summary = self.analysis.summary(callee);
        writes.is_complete &= summary.is_complete;
        for Region { base, span, is_pointer } in &summary.regions {
            let mut query = Query::default();
            let pointers = self.at_call(call, base, &mut query).into_iter();
            let pointers = pointers
                .map(|own| if span.is_some() { own.moved(span.map(|span| span.0)) } else { own.moved(None) });
            // The callee may have left the member by `container_of`.
            let pointers = pointers.map(|own| Pointer {
                bounds: own.bounds.filter(|_| span.is_some_and(|span| span.0 as i64 >= 0)),
                ..own
            });
            note(writes, pointers.collect(), (span.map(|span| span.1), *is_pointer), query);
        }
    }

    fn add(&self, write: Write, writes: &mut Writes) {
        let mut query = Query::default();
        match write {
            Write::Range { start, size, is_pointer } => {
                let pointers = self.origins(start, &mut query);
                note(writes, pointers, (number(size), is_pointer), query);
            }
            Write::Object(pointer) => {
                let pointers =
                    self.origins(pointer, &mut query).into_iter().map(|own| Pointer { bounds: None, ..own });
                note(writes, pointers.collect(), (None, false), query);
            }
            Write::Free(block) => {
                writes.is_complete &= self.origins(block, &mut query).is_empty() && !query.is_guess
            }
        }
    }

    /// What a base of the callee is here.
    fn at_call(&self, call: &Call, base: &Base, query: &mut Query) -> Vec<Pointer> {
        match base {
            Base::Value(parameter) => match call.arguments.get(parameter.as_u32() as usize) {
                Some(&argument) => self.origins(argument, query),
                None => unknown(query),
            },
            Base::Loaded(inner, offset) => {
                let cells = self.at_call(call, inner, query);
                cells.into_iter().flat_map(|cell| self.loaded(cell.moved(Some(*offset)), query)).collect()
            }
            Base::Global(_) | Base::Local(_) => vec![Pointer::to(base.clone(), 0)],
        }
    }

    /// There is none for null, and none for an object that is made after the start.
    fn origins(&self, operand: Operand, query: &mut Query) -> Vec<Pointer> {
        let value = match operand {
            Operand::Value(value) => value,
            Operand::Constant(Constant::Address { symbol: Symbol::Global(id), offset }) => {
                return vec![Pointer::to(Base::Global(id), offset as u64)];
            }
            Operand::Constant(_) => return Vec::new(),
        };
        let op = match self.sources[value] {
            Source::Outside => {
                return vec![Pointer::to(
                    self.addresses.local_at(operand).map_or(Base::Value(value), Base::Local),
                    0,
                )];
            }
            Source::Phi(_) if !query.seen_phis.insert(value) => return cycle(query),
            Source::Phi(incoming) => {
                return incoming.iter().flat_map(|own| self.origins(own.1, query)).collect();
            }
            Source::Op(op) => op,
        };
        let mut each = |base, change: &dyn Fn(Pointer) -> Pointer| {
            self.origins(base, query).into_iter().map(change).collect()
        };
        match *op {
            Op::AddressOf { local, .. } => vec![Pointer::to(Base::Local(local), 0)],
            Op::Index { base, index, scale_bytes, .. } => {
                let distance = number(index)
                    .filter(|&index| index < 1 << 31)
                    .map(|index| index.wrapping_mul(scale_bytes));
                each(base, &|own| own.moved(distance))
            }
            Op::Member { base, offset_bytes, record_bytes, .. } => each(base, &|own| Pointer {
                bounds: own.bounds.filter(|bounds| record_bytes <= bounds.1),
                ..own.moved(Some(offset_bytes))
            }),
            Op::Narrow { base, size_bytes, .. } if self.analysis.has_member_bounds => each(base, &|own| {
                Pointer { bounds: own.offset.map(|offset| (offset, size_bytes)).or(own.bounds), ..own }
            }),
            Op::Narrow { base, .. } => self.origins(base, query),
            Op::Cast { op: CastOp::Reinterpret, operand, .. }
                if self.body.type_of(operand) == Type::Pointer =>
            {
                self.origins(operand, query)
            }
            Op::Select { if_true, if_false, .. } => {
                [if_true, if_false].into_iter().flat_map(|own| self.origins(own, query)).collect()
            }
            Op::Load { address, .. } => match self.addresses.local_at(address) {
                Some(local) => self.loaded(Pointer::to(Base::Local(local), 0), query),
                None => {
                    query.is_guess = true;
                    self.origins(address, query)
                        .into_iter()
                        .flat_map(|cell| self.loaded(cell, query))
                        .collect()
                }
            },
            Op::StackAllocate { .. } => Vec::new(),
            Op::Call(ref call)
                if call.direct_callee().is_some_and(|callee| {
                    matches!(self.analysis.callees[callee].data, DataEffect::Allocates { .. })
                }) =>
            {
                Vec::new()
            }
            _ => unknown(query),
        }
    }

    fn loaded(&self, cell: Pointer, query: &mut Query) -> Vec<Pointer> {
        let first = cell.offset.filter(|_| cell.base.loads() < MOST_LOADS);
        let first = first.map(|offset| Pointer::to(Base::Loaded(Box::new(cell.base.clone()), offset), 0));
        let Base::Local(local) = cell.base else {
            query.is_guess = true;
            return Vec::from_iter(first);
        };
        query.is_guess |= self.escapes[local];
        if !self.stores[local].is_empty() && !query.seen_locals.insert(local) {
            return cycle(query);
        }
        let later = self.stores[local].iter().flat_map(|&value| self.origins(value, query));
        first.filter(|_| (self.is_live)(local)).into_iter().chain(later).collect()
    }
}

fn unknown(query: &mut Query) -> Vec<Pointer> {
    query.is_guess = true;
    Vec::new()
}

fn cycle(query: &mut Query) -> Vec<Pointer> {
    query.has_cycle = true;
    Vec::new()
}

fn note(writes: &mut Writes, pointers: Vec<Pointer>, (size, is_pointer): (Option<u64>, bool), query: Query) {
    writes.is_complete &= !query.is_guess;
    for Pointer { base, offset, bounds } in pointers {
        let exact = offset.zip(size).filter(|_| !query.has_cycle);
        writes.regions.insert(Region {
            base,
            span: exact.or(bounds.filter(|_| !query.has_cycle)),
            is_pointer: is_pointer && exact.is_some(),
        });
    }
}
