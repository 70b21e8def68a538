//! Finds where a yes-or-no fact about a local certainly holds, such as that it has a value.

use rustc_hash::FxHashMap;

use crate::{BlockId, Body, ControlFlow, LocalId, Op, SecondaryMap};

/// What an operation has to do with the fact.
#[derive(Clone, Copy)]
pub struct FactUse {
    pub local: LocalId,
    /// Somebody will ask whether the fact holds just before the operation.
    pub is_asked: bool,
    /// Whether it holds afterwards; absent if that is as before.
    pub holds_after: Option<bool>,
}

/// No fact holds at the entry.
pub struct LocalFacts {
    /// A bit number for each local that some block asks about before it settles the fact.
    bits: FxHashMap<LocalId, usize>,
    /// Empty for a block that nothing has reached yet.
    at_start: SecondaryMap<BlockId, Vec<u64>>,
}

impl LocalFacts {
    pub fn of(body: &Body, flow: &ControlFlow, use_of: impl Fn(&Op) -> Option<FactUse>) -> Self {
        let mut bits = FxHashMap::default();
        let mut settled_in: SecondaryMap<LocalId, Option<BlockId>> = SecondaryMap::new();
        for &block in flow.order() {
            for used in body.blocks[block].instructions.iter().filter_map(|one| use_of(&one.op)) {
                if used.is_asked && settled_in[used.local] != Some(block) {
                    let next = bits.len();
                    bits.entry(used.local).or_insert(next);
                }
                if used.holds_after.is_some() {
                    settled_in[used.local] = Some(block);
                }
            }
        }
        let mut facts = Self { bits, at_start: SecondaryMap::new() };
        facts.at_start[flow.order()[0]] = vec![0; facts.bits.len() / 64 + 1];
        while facts.propagate(body, flow, &use_of) {}
        facts
    }

    /// One pass over the blocks. Tells whether a back edge changed anything.
    fn propagate(
        &mut self,
        body: &Body,
        flow: &ControlFlow,
        use_of: &impl Fn(&Op) -> Option<FactUse>,
    ) -> bool {
        let mut unsettled = false;
        for &block in flow.order() {
            let mut set = self.at_start[block].clone();
            for used in body.blocks[block].instructions.iter().filter_map(|one| use_of(&one.op)) {
                if let (Some(holds), Some(&bit)) = (used.holds_after, self.bits.get(&used.local)) {
                    set[bit / 64] = set[bit / 64] & !(1 << (bit % 64)) | u64::from(holds) << (bit % 64);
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
