//! Chooses the globals whose contents a level keeps across calls, so that a state stays small in a large program.
//!
//! It is not trusted: any other global is taken to hold anything.

use std::collections::VecDeque;

use cinch_ir::uses::{calls, symbol_of};
use cinch_ir::{Body, EntityRef, FunctionId, GlobalId, Module, Op, Operand, SecondaryMap, Symbol};
use cinch_semantics::{Behaviour, Callees};
use fixedbitset::FixedBitSet;

use crate::precision::Precision;

/// How the text uses a global.
#[derive(Clone, Copy, Default)]
struct Uses {
    is_stored_to: bool,
    /// Its address is used for more than a load or a store.
    is_exposed: bool,
    is_in_library: bool,
    /// The fewest calls from a function that names it down to an assertion.
    distance: Option<u32>,
}

/// The globals that may change, those first that an assertion is likeliest to depend on.
pub struct Ranking {
    globals: Vec<GlobalId>,
    /// So many of them are plain variables that are read right around an assertion.
    near_count: usize,
    /// Those whose address the user's code can have.
    exposed: FixedBitSet,
}

fn distances(module: &Module, callees: &Callees) -> SecondaryMap<FunctionId, Option<u32>> {
    let mut callers: SecondaryMap<FunctionId, Vec<FunctionId>> = SecondaryMap::new();
    for (id, function) in &module.functions {
        let called = function.body.iter().flat_map(calls).filter_map(|call| call.direct_callee());
        called.for_each(|callee| callers[callee].push(id));
    }
    let asserts = |&function: &FunctionId| {
        use Behaviour::{Assert, AssertFail, Error, VerifierAssert};
        matches!(callees[function].behaviour, Error | AssertFail(_) | Assert | VerifierAssert)
    };
    let mut pending: VecDeque<_> = module.functions.keys().filter(asserts).map(|own| (own, 0)).collect();
    let mut distances: SecondaryMap<FunctionId, Option<u32>> = SecondaryMap::new();
    while let Some((function, distance)) = pending.pop_front() {
        if distances[function].is_none() {
            distances[function] = Some(distance);
            pending.extend(callers[function].iter().map(|&caller| (caller, distance + 1)));
        }
    }
    distances
}

/// Tells of each mention of a global whether it is stored to, and whether it is exposed.
fn for_each_mention(body: &Body, mut visit: impl FnMut(GlobalId, bool, bool)) {
    let mut note = |operand: Operand, is_stored_to, is_exposed| {
        if let Some(Symbol::Global(global)) = symbol_of(operand) {
            visit(global, is_stored_to, is_exposed);
        }
    };
    for block in body.blocks.values() {
        block.for_each_edge_operand(|&operand| note(operand, false, true));
        for instruction in &block.instructions {
            match instruction.op {
                Op::Load { address, .. } => note(address, false, false),
                Op::Store { address, value, .. } => {
                    note(address, true, false);
                    note(value, false, true);
                }
                ref op => op.for_each_operand(|&operand| note(operand, false, true)),
            }
        }
    }
}

impl Ranking {
    pub fn of(module: &Module, callees: &Callees) -> Self {
        let (distances, mut uses) = (distances(module, callees), SecondaryMap::<GlobalId, Uses>::new());
        for symbol in module.globals.values().flat_map(|global| global.initial_symbols()) {
            if let Symbol::Global(global) = symbol {
                uses[global].is_exposed = true;
            }
        }
        for (id, function) in &module.functions {
            let Some(body) = &function.body else { continue };
            for_each_mention(body, |global, is_stored_to, is_exposed| {
                let own = &mut uses[global];
                own.is_stored_to |= is_stored_to;
                own.is_exposed |= is_exposed;
                own.is_in_library |= function.in_runtime;
                own.distance = own.distance.into_iter().chain(distances[id]).min();
            });
        }
        let may_change = |&id: &GlobalId| {
            let (global, own) = (&module.globals[id], uses[id]);
            !global.read_only && !own.is_in_library && (own.is_stored_to || own.is_exposed)
        };
        let mut globals: Vec<GlobalId> = module.globals.keys().filter(may_change).collect();
        let distance_of = |id: GlobalId| uses[id].distance.filter(|_| !uses[id].is_exposed);
        globals.sort_by_key(|&id| (distance_of(id).unwrap_or(u32::MAX), uses[id].is_exposed));
        let nearest = globals.first().and_then(|&id| distance_of(id)).unwrap_or(0);
        let near_count = globals.partition_point(|&id| distance_of(id).is_some_and(|own| own <= nearest + 1));
        let is_exposed = |&id: &GlobalId| {
            // Of the C library's own, `errno` may be forgotten.
            let is_errno = module.globals[id].size_bytes == Some(4);
            uses[id].is_exposed && (!uses[id].is_in_library || is_errno)
        };
        let exposed = module.globals.keys().filter(is_exposed).map(|id| id.index()).collect();
        Self { globals, near_count, exposed }
    }

    /// A constant among them keeps its contents, and only counts as escaped.
    pub fn untracked(&self, precision: Precision) -> FixedBitSet {
        let tracked_count = if precision.is_rough { self.near_count } else { precision.globals };
        let exposed = self.exposed.ones().filter(|_| precision.is_rough);
        self.globals.iter().skip(tracked_count).map(|global| global.index()).chain(exposed).collect()
    }
}
