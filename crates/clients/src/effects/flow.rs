//! Follows the values of one function, whatever the order of its statements, and notes what happens to them.

use std::collections::{BTreeMap, BTreeSet};

use cinch_ir::{
    BlockId, Body, CastOp, Check, CompareOp, Constant, ControlFlow, Function, LocalId, Op, Operand,
    SecondaryMap, Storage, Symbol, Terminator, Type, ValueId,
};
use rustc_hash::FxHashSet;

use super::value::{Offset, Region, Targets, Value, bit, include, positions};
use super::{Effects, Summary, Use};

/// How far behind a test of a pointer the `return` of its failure may be.
const MOST_BLOCKS_TO_RETURN: usize = 6;

pub struct Flow<'a> {
    pub effects: &'a Effects<'a>,
    pub body: &'a Body,
    pub summary: Summary,
    /// Whether the offsets in a callee's summary are kept.
    pub keeps_offsets: bool,
    /// That of the current instruction, and those of the instructions that change something outside the call.
    position: (BlockId, usize),
    changes: FxHashSet<(BlockId, usize)>,
    values: SecondaryMap<ValueId, Value>,
    locals: SecondaryMap<LocalId, Value>,
    /// The variable that each value was read from.
    sources: SecondaryMap<ValueId, Option<LocalId>>,
    /// For a comparison with null, whether it is true of null.
    null_tests: SecondaryMap<ValueId, Option<bool>>,
    /// The conditions that end the run unless they hold.
    demands: FxHashSet<Operand>,
    /// The pointers that the call has stored in each region.
    contents: BTreeMap<Region, Targets>,
    has_changed: bool,
}

pub fn summary_of(effects: &Effects, function: &Function, body: &Body, keeps_offsets: bool) -> Summary {
    let (values, locals, sources, null_tests, contents, summary) = Default::default();
    let control = ControlFlow::of(body);
    let mut flow = Flow {
        effects,
        body,
        summary,
        keeps_offsets,
        position: (control.order()[0], 0),
        changes: FxHashSet::default(),
        values,
        locals,
        sources,
        null_tests,
        demands: demands_of(body),
        contents,
        has_changed: true,
    };
    for (position, (id, parameter)) in body.values.keys().zip(&function.parameters).enumerate() {
        flow.values[id] = match parameter.ty {
            Type::Pointer => Value::pointing(Region::Parameter(position), Offset::At(0)),
            _ => Value { numbers: bit(position), ..Value::default() },
        };
    }
    // The last sweep sees the final values, and its notes stay.
    while std::mem::take(&mut flow.has_changed) {
        flow.summary =
            Summary { uses: vec![Use::default(); function.parameters.len()], ..Summary::default() };
        control.order().iter().for_each(|&block| flow.sweep(block));
    }
    let is_outer = |region: &Region| !matches!(region, Region::Local(_) | Region::Fixed);
    let mut summary = Summary { entry_lines: entry_lines(body, &flow.changes), ..flow.summary };
    for (holder, targets) in flow.contents.into_iter().filter(|stored| is_outer(&stored.0)) {
        summary.links.extend(targets.into_keys().filter(is_outer).map(|target| (holder, target)));
    }
    [&mut summary.written, &mut summary.read, &mut summary.freed]
        .into_iter()
        .for_each(|set| set.retain(is_outer));
    let Value { mut targets, constants, .. } = summary.result;
    targets
        .retain(|region, _| !matches!(region, Region::Local(_)) && function.results.contains(&Type::Pointer));
    targets
        .values_mut()
        .filter(|offset| !keeps_offsets && **offset != Offset::Vague)
        .for_each(|offset| *offset = Offset::Varying);
    Summary { result: Value { targets, constants, ..Value::default() }, ..summary }
}

fn entry_lines(body: &Body, changes: &FxHashSet<(BlockId, usize)>) -> BTreeSet<u32> {
    let line_at =
        |&(block, index): &(BlockId, usize)| Some(body.blocks[block].instructions[index].place?.line);
    let first = changes.iter().filter_map(line_at).min().unwrap_or(u32::MAX);
    let (mut later, mut pending) = (FxHashSet::default(), Vec::from_iter(changes.iter().map(|own| own.0)));
    while let Some(block) = pending.pop() {
        pending.extend(
            body.blocks[block].terminator.successors().into_iter().filter(|&next| later.insert(next)),
        );
    }
    let mut lines = BTreeSet::new();
    for (id, block) in body.blocks.iter() {
        let mut is_later = later.contains(&id);
        for index in 0..block.instructions.len() {
            lines.extend(line_at(&(id, index)).filter(|&line| !is_later || line <= first));
            is_later |= changes.contains(&(id, index));
        }
    }
    lines
}

fn demands_of(body: &Body) -> FxHashSet<Operand> {
    let checked = body.ops().filter_map(|op| {
        if let &Op::Check(Check::Holds { condition, .. }) = op { Some(condition) } else { None }
    });
    let is_dead_end = |block: BlockId| body.blocks[block].terminator == Terminator::Unreachable;
    let asserted = body.blocks.values().filter_map(|block| match block.terminator {
        Terminator::Branch { condition, if_true, if_false }
            if is_dead_end(if_true) || is_dead_end(if_false) =>
        {
            Some(condition)
        }
        _ => None,
    });
    checked.chain(asserted).collect()
}

pub fn constant_of(operand: Operand) -> Option<i64> {
    match operand {
        Operand::Constant(Constant::Bits(Type::Int(1), bits)) => Some(bits as i64),
        Operand::Constant(Constant::Bits(Type::Int(width @ ..=64), bits)) => {
            Some((bits as i64) << (64 - width) >> (64 - width))
        }
        _ => None,
    }
}

impl Flow<'_> {
    pub fn value(&self, operand: Operand) -> Value {
        match operand {
            Operand::Value(id) => self.values[id].clone(),
            Operand::Constant(Constant::Address { symbol: Symbol::Global(id), .. })
                if !self.effects.module.globals[id].read_only =>
            {
                Value::pointing(Region::Global(id), Offset::Varying)
            }
            Operand::Constant(Constant::Address { .. }) => Value::pointing(Region::Fixed, Offset::Varying),
            Operand::Constant(_) => {
                Value { constants: constant_of(operand).into_iter().collect(), ..Value::default() }
            }
        }
    }

    pub fn define(&mut self, result: ValueId, value: &Value) {
        self.has_changed |= self.values[result].include(value);
    }

    fn sweep(&mut self, id: BlockId) {
        let block = &self.body.blocks[id];
        for phi in &block.phis {
            phi.incoming.iter().for_each(|&(_, operand)| self.define(phi.result, &self.value(operand)));
        }
        for (index, instruction) in block.instructions.iter().enumerate() {
            self.position = (id, index);
            self.follow(&instruction.op);
        }
        match &block.terminator {
            Terminator::Return(results) => {
                results.iter().for_each(|&result| _ = self.summary.result.include(&self.value(result)));
            }
            Terminator::Switch { operand, cases, .. } => {
                self.note_comparison(&self.value(*operand), cases.iter().any(|case| case.0 == 0));
            }
            &Terminator::Branch { condition: Operand::Value(condition), if_true, if_false } => {
                let on_null =
                    self.null_tests[condition].map(|is_true| if is_true { if_true } else { if_false });
                self.summary.failures.extend(on_null.and_then(|block| self.constant_returned_from(block)));
            }
            Terminator::Unsupported(_) => _ = self.summary.written.insert(Region::Unknown),
            Terminator::Branch { .. } | Terminator::Jump(_) | Terminator::Unreachable => {}
        }
    }

    /// clang keeps the result in a variable with no name.
    fn constant_returned_from(&self, mut block: BlockId) -> Option<i64> {
        for _ in 0..MOST_BLOCKS_TO_RETURN {
            let own = &self.body.blocks[block];
            let set = own.instructions.iter().find_map(|instruction| match instruction.op {
                Op::Set { local, value } if self.body.locals[local].name.is_none() => constant_of(value),
                _ => None,
            });
            match own.terminator {
                Terminator::Jump(next) if set.is_none() => block = next,
                _ => return set,
            }
        }
        None
    }

    fn follow(&mut self, op: &Op) {
        let size_of = |ty: Type| Some(ty.size_bytes(self.effects.module.target).into());
        match *op {
            Op::Get { result, local } => {
                self.sources[result] = Some(local);
                self.define(result, &self.locals[local].clone());
            }
            Op::Set { local, value } => {
                let value = self.value(value);
                self.has_changed |= self.locals[local].include(&value);
            }
            Op::AddressOf { result, local } => {
                self.define(result, &Value::pointing(Region::Local(local), Offset::Varying))
            }
            Op::StackAllocate { result, .. } => {
                self.define(result, &Value::pointing(Region::Fresh, Offset::Vague))
            }
            Op::VaArg { result, .. } => self.define(result, &Value::pointing(Region::Unknown, Offset::Vague)),
            Op::Member { result, base, offset_bytes, .. } => {
                self.define(result, &self.value(base).moved(Offset::At(offset_bytes as i64)));
            }
            Op::Narrow { result, base, .. } => self.define(result, &self.value(base)),
            Op::Index { result, base, index, scale_bytes } => self.index(result, base, index, scale_bytes),
            Op::Load { result, address, .. } => {
                let (address, ty) = (self.value(address), self.body.values[result]);
                self.read(&address, size_of(ty));
                let mask_where = |test: fn(Offset) -> bool| {
                    address.parameters().filter(|own| test(own.1)).fold(0, |mask, own| mask | bit(own.0))
                };
                let value = match ty {
                    Type::Pointer => self.loaded_from(&address),
                    Type::Int(8) => Value { bytes: mask_where(|_| true), ..Value::default() },
                    _ => Value { numbers: mask_where(|offset| offset == Offset::At(0)), ..Value::default() },
                };
                self.define(result, &value);
            }
            Op::Store { address, value, .. } => {
                let (address, ty) = (self.value(address), self.body.type_of(value));
                self.write(&address, size_of(ty));
                if ty == Type::Pointer {
                    self.store(&address, &self.value(value));
                }
            }
            Op::Copy { target, source, length, .. } | Op::Move { target, source, length } => {
                self.copy(target, Some(source), length);
            }
            Op::Fill { target, length, .. } => self.copy(target, None, length),
            Op::Compare { result, op, left, right } => self.compare(result, op, left, right),
            Op::FloatCompare { left, right, .. } => {
                [left, right].into_iter().for_each(|side| self.note_comparison(&self.value(side), false));
            }
            Op::Select { result, if_true, if_false, .. } => {
                [if_true, if_false].into_iter().for_each(|side| self.define(result, &self.value(side)));
            }
            Op::Cast { result, op, operand } => {
                let mut value = self.value(operand);
                if let Operand::Value(id) = operand {
                    self.sources[result] = self.sources[id];
                }
                let is_pointer = op == CastOp::Reinterpret && self.body.values[result] == Type::Pointer;
                if is_pointer && value.targets.is_empty() {
                    value = Value::pointing(Region::Unknown, Offset::Vague);
                }
                self.define(result, &value);
            }
            Op::Call(ref call) => self.call(call),
            _ => self.follow_other(op),
        }
    }

    /// Arithmetic mixes its operands, and an atomic operation both reads and writes.
    fn follow_other(&mut self, op: &Op) {
        let mut mixed = Value::default();
        op.for_each_operand(|&operand| _ = mixed.include(&self.value(operand)));
        for access in op.accesses() {
            let address = self.value(access.address);
            self.read(&address, None);
            self.write(&address, None);
            self.store(&address, &mixed);
            mixed.include(&self.loaded_from(&address));
        }
        let mixed = Value { bounds: mixed.bounds, ..mixed.moved(Offset::Varying) };
        op.results().iter().for_each(|&result| self.define(result, &mixed));
    }

    fn index(&mut self, result: ValueId, base: Operand, index: Operand, scale_bytes: u64) {
        let distance = constant_of(index).map(|index| Offset::At(index.wrapping_mul(scale_bytes as i64)));
        let (mut address, index) =
            (self.value(base).moved(distance.unwrap_or(Offset::Varying)), self.value(index));
        for (position, offset) in address.parameters() {
            let own = &mut self.summary.uses[position];
            own.lengths |= index.bounds;
            if let Offset::At(offset) = offset {
                own.least_offset = own.least_offset.min(offset);
            }
        }
        positions(index.numbers).for_each(|position| self.summary.uses[position].is_index = true);
        address.numbers |= index.numbers;
        self.define(result, &address);
    }

    fn note_comparison(&mut self, value: &Value, is_with_zero: bool) {
        positions(value.numbers).for_each(|position| self.summary.uses[position].is_compared = true);
        positions(value.bytes).for_each(|position| self.summary.uses[position].is_scanned |= is_with_zero);
    }

    fn compare(&mut self, result: ValueId, op: CompareOp, left: Operand, right: Operand) {
        let is_equality = matches!(op, CompareOp::Eq | CompareOp::Ne);
        for (own, other) in [(left, right), (right, left)] {
            let (value, theirs) = (self.value(own), self.value(other));
            if other == Operand::Constant(Constant::NULL) {
                self.null_tests[result] = Some(op == CompareOp::Eq);
                for (position, _) in
                    value.parameters().filter(|_| !self.demands.contains(&Operand::Value(result)))
                {
                    let own = &mut self.summary.uses[position];
                    (own.is_tested_here, own.is_tested_first) =
                        (true, own.is_tested_first || !own.is_accessed());
                }
            } else if self.body.type_of(own) == Type::Pointer {
                for (position, _) in value.parameters() {
                    let own = &mut self.summary.uses[position];
                    (own.lengths, own.is_compared) = (own.lengths | value.numbers, true);
                    own.compared_with.extend(theirs.targets.keys().filter(|_| is_equality));
                }
            } else {
                self.note_comparison(&value, is_equality && constant_of(other) == Some(0));
                if let Operand::Value(id) = own
                    && let Some(counter) = self.sources[id].filter(|_| value.numbers == 0)
                {
                    self.has_changed |=
                        self.locals[counter].include(&Value { bounds: theirs.numbers, ..Value::default() });
                }
            }
        }
    }

    /// With no source, it fills the target.
    pub fn copy(&mut self, target: Operand, source: Option<Operand>, length: Operand) {
        let (target, source) =
            (self.value(target), source.map(|source| self.value(source)).unwrap_or_default());
        self.read(&source, constant_of(length));
        self.write(&target, constant_of(length));
        self.store(&target, &self.loaded_from(&source));
        let numbers = self.value(length).numbers;
        for (position, _) in target.parameters().chain(source.parameters()) {
            self.summary.uses[position].lengths |= numbers;
        }
    }

    pub fn read(&mut self, address: &Value, size_bytes: Option<i64>) {
        self.summary.read.extend(address.targets.keys());
        self.note_access(address, size_bytes, false, true);
    }

    pub fn write(&mut self, address: &Value, size_bytes: Option<i64>) {
        self.may_write(address);
        self.note_access(address, size_bytes, true, true);
    }

    pub fn may_write(&mut self, address: &Value) {
        self.summary.written.extend(address.targets.keys());
        if address.targets.keys().any(|region| !matches!(region, Region::Local(_) | Region::Fixed)) {
            self.changes.insert(self.position);
        }
    }

    pub fn note_access(&mut self, address: &Value, size_bytes: Option<i64>, writes: bool, is_here: bool) {
        for (position, offset) in address.parameters() {
            let own = &mut self.summary.uses[position];
            own.is_accessed_here |= is_here;
            let range = match (offset, size_bytes) {
                (Offset::At(start), Some(size)) => Some(start..start.saturating_add(size)),
                _ => None,
            };
            let is_written =
                range.as_ref().map_or(own.writes.varies, |range| own.writes.overlaps_fixed(range));
            let bytes = if writes { &mut own.writes } else { &mut own.reads_first };
            match range {
                _ if is_written && !writes => {}
                Some(range) => _ = bytes.fixed.insert((range.start, range.end)),
                None => bytes.varies = true,
            }
        }
    }

    pub fn store(&mut self, address: &Value, value: &Value) {
        for &holder in address.targets.keys().filter(|&&holder| holder != Region::Fixed) {
            let is_alone = matches!(holder, Region::Local(id) if matches!(
                self.body.locals[id].storage,
                Storage::Memory { size_bytes, .. } if size_bytes * 8 == u64::from(self.effects.module.target.pointer_bits())
            ));
            let stored = value.moved(if is_alone { Offset::Varying } else { Offset::Vague }).targets;
            self.has_changed |= include(self.contents.entry(holder).or_default(), stored);
        }
    }

    /// The pointers that can be read there.
    pub fn loaded_from(&self, address: &Value) -> Value {
        let mut targets = Targets::new();
        for &region in address.targets.keys() {
            let earlier = match region {
                Region::Parameter(position) | Region::Beyond(position) => Some(Region::Beyond(position)),
                Region::Global(id) if !self.effects.leads_to_data(id) => Some(Region::Fixed),
                Region::Global(_) | Region::BeyondGlobals => Some(Region::BeyondGlobals),
                Region::Fixed if self.effects.constants_lead_on => Some(Region::BeyondGlobals),
                Region::Fixed | Region::Unknown => Some(region),
                Region::Fresh | Region::Local(_) => None,
            };
            include(&mut targets, earlier.map(|region| (region, Offset::Vague)));
            include(&mut targets, self.contents.get(&region).cloned().unwrap_or_default());
        }
        Value { targets, ..Value::default() }
    }

    /// All that those pointers lead to.
    pub fn beyond(&self, address: &Value) -> Value {
        let mut reached = self.loaded_from(address);
        while reached.include(&self.loaded_from(&reached)) {}
        reached.moved(Offset::Vague)
    }
}
