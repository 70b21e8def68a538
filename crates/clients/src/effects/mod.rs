//! What each function does with its parameters and with the globals.
//!
//! A summary has two parts. Its regions cover every run, and decide which calls a proof may leave out. Its uses are
//! only evidence: they are what the code plainly does with a parameter, and say nothing of one that it has put away.

mod calls;
mod flow;
mod value;

use std::collections::BTreeSet;
use std::ops::Range;

use cinch_ir::graph::Graph;
use cinch_ir::uses::{address_taken_functions, calls};
use cinch_ir::{
    CType, CTypeId, Call, EntityRef, FunctionId, GlobalId, Module, SecondaryMap, Symbol, bare, holds_pointers,
};
use cinch_semantics::{Callees, Semantics};
use itertools::Itertools;

pub use value::Region;
use value::Value;

/// A recursion that moves a pointer on would find new offsets for ever.
const ROUNDS_WITH_OFFSETS: usize = 3;

/// The bytes of an object that are accessed.
#[derive(Clone, Default, PartialEq)]
pub struct Bytes {
    fixed: BTreeSet<(i64, i64)>,
    pub varies: bool,
}

/// What a function does with one parameter.
#[derive(Clone, Default, PartialEq)]
pub struct Use {
    /// What it reads before it has written there.
    pub reads_first: Bytes,
    pub writes: Bytes,
    pub is_accessed_here: bool,
    pub is_freed: bool,
    pub least_offset: i64,
    pub is_tested_here: bool,
    /// It is compared with null, here or in a callee, before any access.
    pub is_tested_first: bool,
    /// The C library takes it for a string, or for the name of a file.
    pub is_text: bool,
    pub is_path: bool,
    /// Its bytes are compared with zero.
    pub is_scanned: bool,
    /// The positions of the parameters that limit an access, as bits.
    pub lengths: u64,
    /// In its own body, and for equality.
    pub compared_with: BTreeSet<Region>,
    pub is_index: bool,
    pub is_compared: bool,
}

#[derive(Clone, Default, PartialEq)]
pub struct Summary {
    pub uses: Vec<Use>,
    pub written: BTreeSet<Region>,
    pub freed: BTreeSet<Region>,
    pub read: BTreeSet<Region>,
    /// It stores in the first a pointer into the second.
    pub links: BTreeSet<(Region, Region)>,
    result: Value,
    pub allocates: bool,
    /// The constants that it returns once a pointer has turned out null.
    pub failures: BTreeSet<i64>,
    /// The lines that come before it has changed anything but its own variables, in the text or in every run.
    pub entry_lines: BTreeSet<u32>,
}

pub struct Effects<'m> {
    module: &'m Module,
    callees: Callees,
    address_taken: Vec<FunctionId>,
    /// Some constant points to a variable.
    constants_lead_on: bool,
    summaries: SecondaryMap<FunctionId, Summary>,
}

impl Bytes {
    pub fn is_empty(&self) -> bool {
        self.fixed.is_empty() && !self.varies
    }

    pub fn overlaps_fixed(&self, range: &Range<i64>) -> bool {
        self.fixed.iter().any(|&(start, end)| start < range.end && range.start < end)
    }

    pub fn may_overlap(&self, range: &Range<i64>) -> bool {
        self.varies || self.overlaps_fixed(range)
    }

    pub fn covers(&self, other: &Self) -> bool {
        other.fixed.iter().all(|&(start, end)| self.overlaps_fixed(&(start..end)))
    }

    pub fn end(&self) -> i64 {
        self.fixed.iter().map(|range| range.1).max().unwrap_or(0)
    }
}

impl Use {
    pub fn is_accessed(&self) -> bool {
        !self.reads_first.is_empty() || !self.writes.is_empty()
    }
}

impl Summary {
    pub fn returned(&self) -> impl Iterator<Item = Region> {
        self.result.targets.keys().copied()
    }

    pub fn returns_only_fresh(&self) -> bool {
        self.returned().eq([Region::Fresh])
    }

    /// For a parameter that points to numbers. A struct that has held it has mixed it with its neighbours.
    pub fn forget_pointers_in(&mut self, position: usize) {
        let beyond = Region::Beyond(position);
        self.links.retain(|link| link.0.parameter() != Some(position) && link.1 != beyond);
        self.result.targets.retain(|&region, offset| {
            region != beyond && (region, *offset) != (Region::Parameter(position), value::Offset::Vague)
        });
    }

    pub fn returned_constants(&self) -> &BTreeSet<i64> {
        &self.result.constants
    }
}

impl<'m> Effects<'m> {
    /// The module's variables must be in registers where they can be.
    pub fn of(module: &'m Module, semantics: &Semantics) -> Self {
        let is_variable = |symbol| matches!(symbol, Symbol::Global(id) if !module.globals[id].read_only);
        let mut constants = module.globals.values().filter(|global| global.read_only);
        let mut effects = Self {
            module,
            callees: cinch_semantics::callees(module, semantics),
            address_taken: address_taken_functions(module).into_iter().sorted().collect(),
            constants_lead_on: constants.any(|global| global.initial_symbols().any(is_variable)),
            summaries: SecondaryMap::new(),
        };
        let graph = effects.call_graph();
        for members in graph.components() {
            effects.settle(&members, graph.is_cyclic(&members));
        }
        effects
    }

    fn call_graph(&self) -> Graph {
        let called = |function: &cinch_ir::Function| {
            let sites = function.body.iter().flat_map(|body| calls(body).map(move |call| (body, call)));
            let targets = sites.flat_map(|(body, call)| self.targets_of(body, call));
            targets.map(FunctionId::index).collect_vec()
        };
        Graph::of_successors(self.module.functions.values().map(called))
    }

    fn settle(&mut self, members: &[usize], is_cyclic: bool) {
        for round in 0.. {
            let mut has_changed = false;
            for id in members.iter().map(|&member| FunctionId::new(member)) {
                let Some(body) = &self.module.functions[id].body else { continue };
                let mut summary =
                    flow::summary_of(self, &self.module.functions[id], body, round < ROUNDS_WITH_OFFSETS);
                // Evidence depends on the order of events, so it need not settle.
                if round > 2 * ROUNDS_WITH_OFFSETS {
                    summary.uses.clone_from(&self.summaries[id].uses);
                }
                has_changed |= summary != self.summaries[id];
                self.summaries[id] = summary;
            }
            if !has_changed || !is_cyclic {
                break;
            }
        }
    }

    /// A call through a pointer may also go to a function of the client.
    fn targets_of(&self, body: &cinch_ir::Body, call: &Call) -> Vec<FunctionId> {
        let fits = |&id: &FunctionId| {
            let types = self.module.functions[id].parameters.iter().map(|parameter| parameter.ty);
            let results = call.results.iter().map(|&result| body.values[result]);
            types.eq(call.arguments.iter().map(|&argument| body.type_of(argument)))
                && results.eq(self.module.functions[id].results.iter().copied())
        };
        call.direct_callee()
            .map_or_else(|| self.address_taken.iter().copied().filter(fits).collect(), |id| vec![id])
    }

    /// Whether the variable can hold a pointer to anything but a function.
    fn leads_to_data(&self, id: GlobalId) -> bool {
        fn holds_data(module: &Module, ty: CTypeId) -> bool {
            match bare(module, ty) {
                &CType::Pointer(target) => !matches!(bare(module, target), CType::Opaque { .. }),
                &CType::Array { element, .. } => holds_data(module, element),
                CType::Record { fields, .. } => fields.iter().any(|field| holds_data(module, field.ty)),
                _ => false,
            }
        }
        // An array of bytes may be a pool for anything.
        let is_pool =
            |ty| matches!(bare(self.module, ty), CType::Array { .. }) && !holds_pointers(self.module, ty);
        self.module.globals[id].ty.is_none_or(|ty| holds_data(self.module, ty) || is_pool(ty))
    }

    pub fn summary(&self, function: FunctionId) -> &Summary {
        &self.summaries[function]
    }

    /// The functions that a call of this one can run, itself included.
    pub fn reach_of(&self, function: FunctionId) -> Vec<FunctionId> {
        let (mut reached, mut pending) = (BTreeSet::from([function]), vec![function]);
        while let Some(next) = pending.pop() {
            let Some(body) = &self.module.functions[next].body else { continue };
            for call in calls(body) {
                let is_library =
                    call.direct_callee().is_some_and(|id| self.module.functions[id].body.is_none());
                let handed = call.arguments.iter().filter(|_| is_library).filter_map(|&argument| {
                    if let Symbol::Function(id) = cinch_ir::uses::symbol_of(argument)? {
                        Some(id)
                    } else {
                        None
                    }
                });
                pending.extend(
                    self.targets_of(body, call).into_iter().chain(handed).filter(|&id| reached.insert(id)),
                );
            }
        }
        reached.into_iter().collect()
    }

    /// The variables whose addresses are kept somewhere, so that any pointer from memory may lead to them.
    pub fn exposed_globals(&self) -> BTreeSet<GlobalId> {
        let linked =
            self.summaries.values().flat_map(|summary| &summary.links).filter_map(|link| link.1.global());
        let named = self.module.globals.values().flat_map(|global| global.initial_symbols());
        let named = named.filter_map(|symbol| if let Symbol::Global(id) = symbol { Some(id) } else { None });
        linked.chain(named).filter(|&id| !self.module.globals[id].read_only).collect()
    }
}
