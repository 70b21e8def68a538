//! What the analysis needs to know of one function's text: the order of its blocks, its slots, and where those are live.

use cinch_ir::graph::OrderItem;
use cinch_ir::uses::calls;
use cinch_ir::{
    BinaryOp, BlockId, Body, Check, CompareOp, Constant, ControlFlow, Effect, EntityRef, FunctionId, LocalId,
    LocalUse, Module, Op, Operand, SecondaryMap, Storage, Symbol, Terminator, Type, ValueId,
};
use cinch_semantics::{Behaviour, Callees};
use fixedbitset::FixedBitSet;

use crate::state::Slot;

/// A block's place in the weak topological order.
pub type Position = usize;

/// A place in memory, as the text names it.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Field {
    Global(Symbol, i64),
    /// By the size of its struct, and its offset there.
    Member(u64, u64),
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum FieldUse {
    Tested,
    /// To a constant, a result or a flag.
    Set,
    Computed,
}

pub struct Layout<'s> {
    pub function: FunctionId,
    pub body: &'s Body,
    pub blocks: Vec<BlockId>,
    pub position_of: SecondaryMap<BlockId, Position>,
    /// For the head of a loop, the position after its last block.
    pub loop_end: Vec<Option<Position>>,
    /// The head of the innermost loop around each block, apart from its own.
    pub outer_head: Vec<Option<Position>>,
    /// Whether several edges lead to it.
    pub is_merge: Vec<bool>,
    slots: SecondaryMap<ValueId, Slot>,
    /// The slots from here on are values that only their own block uses.
    pub first_temporary: Slot,
    /// For each of those, the last instruction that does.
    last_uses: Vec<usize>,
    /// For each position, after the phis.
    live: Vec<FixedBitSet>,
    /// The slots whose constant values are worth keeping apart.
    pub flags: FixedBitSet,
    /// The locals that are computed in only one place.
    fixed: FixedBitSet,
    definitions: SecondaryMap<ValueId, Option<&'s Op>>,
    /// Used by something other than the check of a condition.
    uses: FixedBitSet,
    pub sets_jump: bool,
}

fn fixed_locals(body: &Body) -> FixedBitSet {
    let mut counts: SecondaryMap<LocalId, u32> = SecondaryMap::new();
    for op in body.ops() {
        if let Op::Set { local, value: Operand::Value(_) } = *op {
            counts[local] += 1;
        }
    }
    body.locals.keys().filter(|&local| counts[local] == 1).map(LocalId::index).collect()
}

impl<'s> Layout<'s> {
    pub fn of(module: &'s Module, callees: &Callees, function: FunctionId) -> Self {
        let body = module.functions[function].body.as_ref().expect("only a function with a body is run");
        let flow = ControlFlow::of(body);
        let sets_jump = calls(body)
            .filter_map(|call| call.direct_callee())
            .any(|callee| callees[callee].behaviour == Behaviour::SetJump);
        let (blocks, position_of, loop_end, outer_head, is_merge, slots, last_uses, live, flags, definitions) =
            Default::default();
        let uses = FixedBitSet::with_capacity(body.values.len());
        let mut layout = Self {
            function,
            body,
            blocks,
            position_of,
            loop_end,
            outer_head,
            is_merge,
            slots,
            first_temporary: 0,
            last_uses,
            live,
            flags,
            fixed: fixed_locals(body),
            definitions,
            uses,
            sets_jump,
        };
        layout.order_blocks(&flow);
        layout.number_slots(module.functions[function].parameters.len());
        layout.find_live_slots();
        layout.find_flags();
        layout
    }

    fn order_blocks(&mut self, flow: &ControlFlow) {
        let (loops, mut heads) = (flow.graph().loops(), Vec::new());
        for item in loops.weak_topological_order() {
            match item {
                OrderItem::Node(rank) => {
                    let block = flow.order()[rank];
                    self.position_of[block] = self.blocks.len();
                    self.outer_head.push(heads.last().copied());
                    heads.extend(loops.is_head(rank).then_some(self.blocks.len()));
                    self.blocks.push(block);
                    self.loop_end.push(None);
                    let is_switched_to = |&from: &BlockId| {
                        matches!(self.body.blocks[from].terminator, Terminator::Switch { .. })
                    };
                    self.is_merge.push(
                        flow.predecessors(block).len() > 1
                            || flow.predecessors(block).iter().any(is_switched_to),
                    );
                }
                OrderItem::EndOfLoop(_) => {
                    self.loop_end[heads.pop().expect("a loop has begun")] = Some(self.blocks.len())
                }
            }
        }
    }

    fn number_slots(&mut self, parameter_count: usize) {
        let (body, mut last_use) = (self.body, vec![None; self.body.values.len()]);
        let mut homes: SecondaryMap<ValueId, Option<BlockId>> = SecondaryMap::new();
        for &id in &self.blocks {
            for (index, op) in
                body.blocks[id].instructions.iter().map(|instruction| &instruction.op).enumerate()
            {
                for &result in op.results() {
                    (homes[result], self.definitions[result], last_use[result.index()]) =
                        (Some(id), Some(op), Some(index));
                }
            }
        }
        for &id in &self.blocks {
            let block = &body.blocks[id];
            let mut note = |operand: &Operand, from: BlockId, index: usize, counts: bool| {
                let Operand::Value(value) = *operand else { return };
                self.uses.set(value.index(), self.uses[value.index()] || counts);
                last_use[value.index()] = last_use[value.index()]
                    .filter(|_| homes[value] == Some(from) && !self.sets_jump)
                    .map(|last| last.max(index));
            };
            for (index, op) in block.instructions.iter().map(|instruction| &instruction.op).enumerate() {
                op.for_each_operand(|operand| {
                    note(operand, id, index, !matches!(op, Op::Check(Check::Holds { .. })))
                });
            }
            block.terminator.for_each_operand(|operand| note(operand, id, usize::MAX, true));
            block
                .phis
                .iter()
                .flat_map(|phi| &phi.incoming)
                .for_each(|(from, operand)| note(operand, *from, usize::MAX, true));
        }
        let (temporaries, lasting): (Vec<ValueId>, Vec<ValueId>) = body
            .values
            .keys()
            .partition(|value| value.index() >= parameter_count && last_use[value.index()].is_some());
        let first = self.arguments_slot() + 1;
        self.first_temporary = first + lasting.len() as Slot;
        self.last_uses = temporaries.iter().filter_map(|value| last_use[value.index()]).collect();
        lasting
            .into_iter()
            .chain(temporaries)
            .zip(first..)
            .for_each(|(value, slot)| self.slots[value] = slot);
    }

    fn find_live_slots(&mut self) {
        let count = self.first_temporary as usize;
        let mut always = FixedBitSet::with_capacity(count);
        always.insert_range(if self.sets_jump {
            0..count
        } else {
            self.allocations_slot() as usize..self.arguments_slot() as usize + 1
        });
        self.live = vec![always.clone(); self.blocks.len()];
        let mut has_changed = true;
        while std::mem::take(&mut has_changed) {
            for (position, &id) in self.blocks.iter().enumerate().rev() {
                let (block, mut live) = (&self.body.blocks[id], always.clone());
                let lasting = |operand: &Operand| {
                    if let Operand::Value(value) = *operand {
                        Some(self.slots[value] as usize).filter(|&slot| slot < count)
                    } else {
                        None
                    }
                };
                for next in block.terminator.successors() {
                    let (mut wanted, phis) =
                        (self.live[self.position_of[next]].clone(), &self.body.blocks[next].phis);
                    phis.iter().for_each(|phi| wanted.remove(self.slots[phi.result] as usize));
                    wanted.extend(
                        phis.iter()
                            .flat_map(|phi| &phi.incoming)
                            .filter(|incoming| incoming.0 == id)
                            .filter_map(|incoming| lasting(&incoming.1)),
                    );
                    live.union_with(&wanted);
                }
                block.terminator.for_each_operand(|operand| live.extend(lasting(operand)));
                for op in block.instructions.iter().rev().map(|instruction| &instruction.op) {
                    op.results()
                        .iter()
                        .filter_map(|&result| lasting(&Operand::Value(result)))
                        .for_each(|slot| live.remove(slot));
                    match op.effect() {
                        Effect::Local(local, LocalUse::Get(_)) => live.insert(local.index()),
                        Effect::Local(local, LocalUse::Set(_) | LocalUse::Enter | LocalUse::Leave) => {
                            live.remove(local.index())
                        }
                        _ => {}
                    }
                    op.for_each_operand(|operand| live.extend(lasting(operand)));
                }
                live.union_with(&always);
                has_changed |= std::mem::replace(&mut self.live[position], live) != self.live[position];
            }
        }
    }

    /// The local that the operand was read from, through casts.
    fn local_behind(&self, operand: Operand) -> Option<LocalId> {
        match *self.definition_of(operand)? {
            Op::Get { local, .. } => Some(local),
            Op::Cast { operand, .. } => self.local_behind(operand),
            _ => None,
        }
    }

    /// A flag is set to a constant or a result, is tested or returned, and counts nothing.
    fn find_flags(&mut self) {
        let [mut set, mut tested, mut counters] =
            [(); 3].map(|()| FixedBitSet::with_capacity(self.first_temporary as usize));
        let index = |operand| self.local_behind(operand).map(LocalId::index);
        for block in self.body.blocks.values() {
            block.for_each_edge_operand(|&operand| tested.extend(index(operand)));
            let is_flag = |phi: &&cinch_ir::Phi| {
                phi.incoming.iter().any(|incoming| matches!(incoming.1, Operand::Constant(_)))
            };
            block.phis.iter().filter(is_flag).for_each(|phi| {
                [&mut set, &mut tested]
                    .into_iter()
                    .for_each(|own| own.insert(self.slots[phi.result] as usize))
            });
            for instruction in &block.instructions {
                match instruction.op {
                    Op::Compare { left, right: Operand::Constant(_), .. }
                    | Op::Compare { left: Operand::Constant(_), right: left, .. } => {
                        tested.extend(index(left))
                    }
                    Op::Set { local, mut value } => {
                        tested.extend(index(value));
                        while let Some(&Op::Cast { operand, .. }) = self.definition_of(value) {
                            value = operand;
                        }
                        match self.definition_of(value) {
                            Some(&Op::Binary { op, left, right, .. })
                                if !matches!(op, BinaryOp::Or | BinaryOp::And | BinaryOp::Xor)
                                    && [left, right].map(index).contains(&Some(local.index())) =>
                            {
                                counters.insert(local.index())
                            }
                            None
                            | Some(Op::Call(_) | Op::Compare { .. } | Op::Select { .. } | Op::Get { .. }) => {
                                set.insert(local.index())
                            }
                            Some(_) => {}
                        }
                    }
                    _ => {}
                }
            }
        }
        set.intersect_with(&tested);
        set.difference_with(&counters);
        self.flags = set;
    }

    /// Whether the loop is cheap enough to be analysed for each state that enters it.
    pub fn is_small_loop(&self, head: Position) -> bool {
        const MOST_BLOCKS: usize = 8;
        self.loop_end[head].is_some_and(|end| {
            end - head <= MOST_BLOCKS && self.loop_end[head + 1..end].iter().all(Option::is_none)
        })
    }

    pub fn slot(&self, value: ValueId) -> Slot {
        self.slots[value]
    }

    /// Counts the function's `alloca`s and variable-length arrays.
    pub fn allocations_slot(&self) -> Slot {
        self.body.locals.len() as Slot
    }

    /// Points to the function's variadic arguments.
    pub fn arguments_slot(&self) -> Slot {
        self.allocations_slot() + 1
    }

    /// Whether it is no cursor.
    pub fn is_fixed(&self, slot: Slot) -> bool {
        slot >= self.first_temporary || self.fixed.contains(slot as usize)
    }

    pub fn is_live(&self, position: Position, slot: Slot) -> bool {
        self.live[position].contains(slot as usize)
    }

    /// Whether a slot may still be read after this instruction of the running block.
    pub fn is_needed_after(&self, slot: Slot, index: usize) -> bool {
        slot.checked_sub(self.first_temporary)
            .and_then(|own| self.last_uses.get(own as usize))
            .is_none_or(|&last| last > index)
    }

    /// Whether a value may be read from this instruction on. It takes a scan of the block.
    pub fn is_read_from(&self, (position, index): (Position, usize), slot: Slot) -> bool {
        let (id, mut is_read) = (self.blocks[position], self.sets_jump);
        let block = &self.body.blocks[id];
        let mut note = |operand: &Operand| {
            is_read |= matches!(*operand, Operand::Value(value) if self.slots[value] == slot)
        };
        block.instructions[index..].iter().for_each(|instruction| instruction.op.for_each_operand(&mut note));
        block.terminator.for_each_operand(&mut note);
        for next in block.terminator.successors() {
            let incoming = self.body.blocks[next].phis.iter().flat_map(|phi| &phi.incoming);
            incoming.filter(|incoming| incoming.0 == id).for_each(|incoming| note(&incoming.1));
        }
        is_read
            || block
                .terminator
                .successors()
                .into_iter()
                .any(|next| self.is_live(self.position_of[next], slot))
    }

    pub fn is_used(&self, value: ValueId) -> bool {
        self.uses[value.index()]
    }

    pub fn is_in_memory(&self, local: LocalId) -> bool {
        matches!(self.body.locals[local].storage, Storage::Memory { .. })
    }

    pub fn definition_of(&self, operand: Operand) -> Option<&'s Op> {
        if let Operand::Value(value) = operand { self.definitions[value] } else { None }
    }

    pub fn field_of(&self, address: Operand) -> Option<Field> {
        match (address, self.definition_of(address)) {
            (Operand::Constant(Constant::Address { symbol, offset }), _) => {
                Some(Field::Global(symbol, offset))
            }
            (_, Some(&Op::Member { offset_bytes, record_bytes, .. })) => {
                Some(Field::Member(record_bytes, offset_bytes))
            }
            _ => None,
        }
    }

    /// The size of each struct that the function uses, with the offset of each pointer that it loads from one.
    pub fn uses_of_structs(&self) -> impl Iterator<Item = (u64, Option<u64>)> {
        self.body.ops().filter_map(|op| match *op {
            Op::Member { record_bytes, .. } => Some((record_bytes, None)),
            Op::Load { address, result, .. } if self.body.values[result] == Type::Pointer => {
                match self.field_of(address)? {
                    Field::Member(size, offset) => Some((size, Some(offset))),
                    Field::Global(..) => None,
                }
            }
            _ => None,
        })
    }

    /// How the function uses the integers in fields.
    pub fn uses_of_fields(&self) -> impl Iterator<Item = (Field, FieldUse)> {
        let without_casts = |operand| {
            std::iter::successors(Some(operand), |&own| {
                if let Op::Cast { operand, .. } = *self.definition_of(own)? { Some(operand) } else { None }
            })
            .last()
        };
        let loaded = move |operand| {
            if let Op::Load { address, result, .. } = *self.definition_of(without_casts(operand)?)? {
                self.field_of(address).filter(|_| self.body.values[result] != Type::Pointer)
            } else {
                None
            }
        };
        let in_ops = self.body.ops().filter_map(move |op| match *op {
            Op::Compare { left, right: Operand::Constant(_), op: CompareOp::Eq | CompareOp::Ne, .. } => {
                Some((loaded(left)?, FieldUse::Tested))
            }
            Op::Set { local, value } if self.flags.contains(local.index()) => {
                Some((loaded(value)?, FieldUse::Tested))
            }
            Op::Store { address, value, .. } => {
                let is_flag =
                    self.local_behind(value).is_some_and(|local| self.flags.contains(local.index()));
                let is_plain = is_flag
                    || !matches!(
                        self.definition_of(without_casts(value)?),
                        Some(Op::Binary { .. } | Op::Get { .. } | Op::Load { .. })
                    );
                Some((self.field_of(address)?, if is_plain { FieldUse::Set } else { FieldUse::Computed }))
            }
            _ => None,
        });
        let switches = self.body.blocks.values().filter_map(move |block| {
            if let Terminator::Switch { operand, .. } = block.terminator { loaded(operand) } else { None }
        });
        in_ops.chain(switches.map(|field| (field, FieldUse::Tested)))
    }

    /// The distance between the elements of the array that an access may go to, and whether the text shows a subscript.
    pub fn stride_of(&self, address: Operand, size: i128) -> Option<(i128, bool)> {
        match self.definition_of(address) {
            Some(&Op::Index { scale_bytes, .. }) => Some((size.max(scale_bytes.into()), true)),
            Some(&Op::Member { base, record_bytes, .. }) => self.stride_of(base, record_bytes.into()),
            Some(&Op::Cast { operand, .. }) if self.body.type_of(operand) == Type::Pointer => {
                self.stride_of(operand, size)
            }
            Some(Op::AddressOf { .. }) => None,
            _ => matches!(address, Operand::Value(_)).then_some((size, false)),
        }
    }
}
