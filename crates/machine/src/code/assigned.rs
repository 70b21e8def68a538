//! Finds where a local certainly has a value (in memory: an object), so that reading it needs no test.

use cinch_ir::{BlockId, Body, ControlFlow, LocalId, Op, SecondaryMap, Storage};
use rustc_hash::FxHashMap;

/// The local that an operation changes, and whether it has a value afterwards.
pub fn effect(body: &Body, op: &Op) -> Option<(LocalId, bool)> {
    let in_memory = |local: LocalId| matches!(body.locals[local].storage, Storage::Memory { .. });
    match *op {
        Op::Set { local, .. } | Op::Get { local, .. } | Op::AddressOf { local, .. } => Some((local, true)),
        Op::Enter(local) | Op::Resume(local) if in_memory(local) => Some((local, true)),
        Op::Enter(local) | Op::Leave(local) if !in_memory(local) => Some((local, false)),
        _ => None,
    }
}

pub struct Assigned {
    /// A bit number for each local that some block reads before it changes it.
    bits: FxHashMap<LocalId, usize>,
    /// Empty for a block that nothing has reached yet.
    at_start: SecondaryMap<BlockId, Vec<u64>>,
}

impl Assigned {
    pub fn of(body: &Body, flow: &ControlFlow) -> Self {
        let mut bits = FxHashMap::default();
        let mut changed_in: SecondaryMap<LocalId, Option<BlockId>> = SecondaryMap::new();
        for &block in flow.order() {
            for instruction in &body.blocks[block].instructions {
                let Some((local, _)) = effect(body, &instruction.op) else { continue };
                if changed_in[local].replace(block) != Some(block)
                    && matches!(instruction.op, Op::Get { .. } | Op::AddressOf { .. })
                {
                    let next = bits.len();
                    bits.entry(local).or_insert(next);
                }
            }
        }
        let mut assigned = Self { bits, at_start: SecondaryMap::new() };
        assigned.at_start[flow.order()[0]] = vec![0; assigned.bits.len() / 64 + 1];
        while assigned.propagate(body, flow) {}
        assigned
    }

    /// One pass over the blocks. Tells whether a back edge changed anything.
    fn propagate(&mut self, body: &Body, flow: &ControlFlow) -> bool {
        let mut unsettled = false;
        for &block in flow.order() {
            let mut set = self.at_start[block].clone();
            for instruction in &body.blocks[block].instructions {
                if let Some((local, has_value)) = effect(body, &instruction.op)
                    && let Some(&bit) = self.bits.get(&local)
                {
                    set[bit / 64] = set[bit / 64] & !(1 << (bit % 64)) | u64::from(has_value) << (bit % 64);
                }
            }
            for successor in body.blocks[block].terminator.successors() {
                let known = &mut self.at_start[successor];
                if known.is_empty() {
                    known.clone_from(&set);
                }
                for (known, &incoming) in known.iter_mut().zip(&set) {
                    unsettled |= *known & !incoming != 0 && flow.is_back_edge(block, successor);
                    *known &= incoming;
                }
            }
        }
        unsettled
    }

    pub fn at_start(&self, block: BlockId, local: LocalId) -> bool {
        self.bits.get(&local).is_some_and(|bit| self.at_start[block][bit / 64] >> (bit % 64) & 1 != 0)
    }
}
