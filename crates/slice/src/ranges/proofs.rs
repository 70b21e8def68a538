//! The checks, loads and stores of a function that cannot fail, provided that their operands were written.

use cinch_ir::{
    BlockId, Body, CastOp, Check, Constant, ControlFlow, FactUse, Linkage, LocalFacts, LocalId, Module, Op,
    Operand, OverflowOp, SecondaryMap, Storage, Symbol, ValueId,
};
use rustc_hash::{FxHashMap, FxHashSet};

use super::interval::Interval;
use super::{Ranges, width_of};

/// An address in a live variable, or in a member array of one.
#[derive(Clone, Copy)]
struct Address {
    offset: Interval,
    size_bytes: u64,
    is_writable: bool,
    /// The object lives at least until the function returns.
    lasts: bool,
}

impl Address {
    fn has_room_for(self, size_bytes: u64) -> bool {
        self.offset
            .lies_in(Interval { least: 0, greatest: i128::from(self.size_bytes) - i128::from(size_bytes) })
    }

    fn moved(self, distance: Interval) -> Option<Self> {
        let offset = Interval::exact(OverflowOp::Add, self.offset, distance);
        Some(Self { offset, ..self }).filter(|moved| moved.has_room_for(0))
    }
}

struct Prover<'a> {
    module: &'a Module,
    body: &'a Body,
    ranges: Ranges<'a>,
    /// Those computed in this block since a life last began or ended.
    addresses: FxHashMap<ValueId, Address>,
    /// The variables that are assigned once, with an address that lasts.
    lasting: FxHashMap<LocalId, Address>,
    restores_stack: bool,
}

pub fn proved(
    module: &Module,
    body: &Body,
    flow: &ControlFlow,
    may_jump: bool,
) -> FxHashSet<(BlockId, usize)> {
    // The fact is that a local in memory is alive, or that one in a register has a value.
    let use_of = |op: &Op| {
        let is_register = |local| matches!(body.locals[local].storage, Storage::Register(_));
        let (local, holds_after) = match *op {
            Op::AddressOf { local, .. } | Op::Get { local, .. } => (local, None),
            Op::Enter(local) => (local, Some(!is_register(local))),
            Op::Resume(local) if !is_register(local) => (local, Some(true)),
            Op::Set { local, .. } => (local, Some(true)),
            Op::Leave(local) => (local, Some(false)),
            _ => return None,
        };
        Some(FactUse { local, is_asked: holds_after.is_none(), holds_after })
    };
    let alive = LocalFacts::of(body, flow, use_of);
    let (mut ever_ends, mut assignments): (SecondaryMap<LocalId, bool>, SecondaryMap<LocalId, u32>) =
        Default::default();
    let mut restores_stack = may_jump;
    for instruction in body.blocks.values().flat_map(|block| &block.instructions) {
        match instruction.op {
            Op::Leave(local) => ever_ends[local] = true,
            Op::Set { local, .. } => assignments[local] += 1,
            Op::StackRestore { .. } => restores_stack = true,
            _ => {}
        }
    }
    let (ranges, addresses, lasting) =
        (Ranges::of(body, flow, may_jump), FxHashMap::default(), FxHashMap::default());
    let mut prover = Prover { module, body, ranges, addresses, lasting, restores_stack };
    let (mut proved, mut latest) = (FxHashSet::default(), SecondaryMap::new());
    for &block in flow.order() {
        prover.addresses = FxHashMap::default();
        for (index, instruction) in body.blocks[block].instructions.iter().enumerate() {
            let op = &instruction.op;
            let holds = match use_of(op) {
                Some(FactUse { local, holds_after: Some(holds), .. }) => {
                    latest[local] = Some((block, holds));
                    prover.note_change(op, assignments[local] == 1);
                    continue;
                }
                Some(FactUse { local, .. }) => match latest[local] {
                    _ if !ever_ends[local] && matches!(op, Op::AddressOf { .. }) => true,
                    _ if may_jump => false,
                    Some((changed_in, holds)) if changed_in == block => holds,
                    _ => alive.at_start(block, local),
                },
                None => true,
            };
            if holds && let Some(address) = prover.address_from(op) {
                prover.addresses.insert(op.results()[0], address);
            }
            if prover.cannot_fail(op) == Some(true) {
                proved.insert((block, index));
            }
        }
    }
    proved
}

impl Prover<'_> {
    fn note_change(&mut self, op: &Op, is_only_assignment: bool) {
        let Op::Set { local, value } = *op else { return self.addresses = FxHashMap::default() };
        self.lasting.extend(
            self.address(value)
                .filter(|address| address.lasts && is_only_assignment)
                .map(|address| (local, address)),
        );
    }

    fn address(&self, operand: Operand) -> Option<Address> {
        match operand {
            Operand::Value(value) => self.addresses.get(&value).copied(),
            Operand::Constant(Constant::Address { symbol: Symbol::Global(global), offset }) => {
                let global = &self.module.globals[global];
                let size_bytes = global
                    .size_bytes
                    .filter(|_| global.initializer.is_some() || global.linkage != Linkage::Weak)?;
                Some(Address {
                    offset: Interval::single(offset.into()),
                    size_bytes,
                    is_writable: !global.read_only,
                    lasts: true,
                })
            }
            Operand::Constant(_) => None,
        }
    }

    fn address_from(&self, op: &Op) -> Option<Address> {
        let start = Interval::single(0);
        match *op {
            Op::AddressOf { local, .. } => match self.body.locals[local].storage {
                Storage::Memory { size_bytes, .. } => {
                    Some(Address { offset: start, size_bytes, is_writable: true, lasts: false })
                }
                Storage::Register(_) => None,
            },
            Op::StackAllocate { count, element_bytes, .. } => {
                // A size this small cannot wrap.
                let counts = self
                    .ranges
                    .of_operand(count)
                    .filter(|counts| counts.lies_in(Interval { least: 0, greatest: i32::MAX.into() }))?;
                let size_of = |count: i128| {
                    (count as u64).checked_mul(element_bytes).filter(|&size| size <= i32::MAX as u64)
                };
                let size_bytes =
                    size_of(counts.greatest).and(size_of(counts.least)).filter(|_| !self.restores_stack)?;
                Some(Address { offset: start, size_bytes, is_writable: true, lasts: true })
            }
            Op::Get { local, .. } => self.lasting.get(&local).copied(),
            Op::Cast { op: CastOp::Reinterpret, operand, .. } => self.address(operand),
            Op::Member { base, offset_bytes, .. } => {
                self.address(base)?.moved(Interval::single(offset_bytes.into()))
            }
            Op::Index { base, index, scale_bytes, .. } => {
                let scale = Interval::single(i64::try_from(scale_bytes).ok()?.into());
                self.address(base)?.moved(Interval::exact(
                    OverflowOp::Mul,
                    self.ranges.of_operand(index)?,
                    scale,
                ))
            }
            Op::Narrow { base, size_bytes, .. } => {
                let outer = self.address(base).filter(|outer| outer.has_room_for(size_bytes))?;
                Some(Address { offset: start, size_bytes, ..outer })
            }
            _ => None,
        }
    }

    fn cannot_fail(&self, op: &Op) -> Option<bool> {
        let size_of = |operand| self.body.type_of(operand).size_bytes(self.module.target).into();
        let range = |operand| self.ranges.of_operand(operand);
        let all = |operand| width_of(self.body.type_of(operand)).map(Interval::all);
        let excludes = |operand, value| Some(!Interval::single(value).lies_in(range(operand)?));
        let is_below =
            |operand, limit: i128| Some(range(operand)?.lies_in(Interval { least: 0, greatest: limit - 1 }));
        match *op {
            Op::Load { result, address } => {
                Some(self.address(address)?.has_room_for(size_of(Operand::Value(result))))
            }
            Op::Store { address, value } => self
                .address(address)
                .map(|address| address.is_writable && address.has_room_for(size_of(value))),
            Op::Check(Check::NoOverflow { op, left, right }) => {
                Some(Interval::exact(op, range(left)?, range(right)?).lies_in(all(left)?))
            }
            Op::Check(Check::QuotientFits { left, right }) => {
                Some(excludes(right, -1)? || excludes(left, all(left)?.least)?)
            }
            Op::Check(Check::NonZeroDivisor { divisor }) => excludes(divisor, 0),
            Op::Check(Check::ShiftAmount { amount, width_bits, .. }) => is_below(amount, width_bits.into()),
            Op::Check(Check::ShiftFits { left, amount }) => {
                let most = range(amount).filter(|_| is_below(amount, 63) == Some(true))?.greatest;
                Some(
                    Interval::exact(OverflowOp::Mul, range(left)?, Interval::single(1 << most))
                        .lies_in(all(left)?),
                )
            }
            Op::Check(Check::InBounds { index, length }) => is_below(index, range(length)?.least),
            _ => None,
        }
    }
}
