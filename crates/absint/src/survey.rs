//! What the text of the program tells of each function, with all that it may call.

use std::cell::OnceCell;

use cinch_ir::graph::Graph;
use cinch_ir::uses::{address_taken_functions, symbol_of};
use cinch_ir::{Body, Call, EntityRef, FunctionId, GlobalId, Module, Op, PrimaryMap, Symbol};
use cinch_semantics::{Behaviour, Callees, Semantics};
use fixedbitset::FixedBitSet;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::layout::{Field, FieldUse, Layout};
use crate::relevance::Relevance;
use crate::state::statics::MemberLoads;
use crate::tracking::Ranking;

/// A loop is analysed about so many times.
const LOOP_WEIGHT: usize = 4;

pub struct Survey<'s> {
    module: &'s Module,
    pub callees: Callees,
    pub ranking: Ranking,
    pub member_loads: MemberLoads,
    layouts: PrimaryMap<FunctionId, Option<Layout<'s>>>,
    /// For each node of the graph: the functions, the globals, and one for each number of arguments of a call through a pointer.
    component_of: Vec<usize>,
    /// For each component.
    mentions: Vec<FixedBitSet>,
    sizes: Vec<usize>,
    pub address_taken: Vec<FunctionId>,
    relevance: OnceCell<Relevance>,
    uses_of_fields: OnceCell<FxHashSet<(Field, FieldUse)>>,
    reads_error_state: OnceCell<bool>,
}

pub fn argument_count(call: &Call) -> usize {
    call.arguments.len() + call.variadic.len()
}

impl<'s> Survey<'s> {
    pub fn of(module: &'s Module, semantics: &Semantics) -> Self {
        let mut address_taken: Vec<FunctionId> = address_taken_functions(module).into_iter().collect();
        address_taken.sort_unstable();
        let callees = cinch_semantics::callees(module, semantics);
        let layout_of = |function| {
            (callees[function].behaviour == Behaviour::Body).then(|| Layout::of(module, &callees, function))
        };
        let layouts: PrimaryMap<_, _> = module.functions.keys().map(layout_of).collect();
        let mut member_loads = MemberLoads::default();
        for (size, loaded) in layouts.values().flatten().flat_map(Layout::uses_of_structs) {
            let loads = member_loads.entry(size.into()).or_default();
            loaded.into_iter().for_each(|offset| *loads.entry(offset.into()).or_default() += 1);
        }
        let (component_of, mentions, sizes) = Default::default();
        let mut survey = Self {
            module,
            ranking: Ranking::of(module, &callees),
            callees,
            layouts,
            member_loads,
            component_of,
            mentions,
            sizes,
            address_taken,
            relevance: OnceCell::new(),
            uses_of_fields: OnceCell::new(),
            reads_error_state: OnceCell::new(),
        };
        let (graph, first_global) = (survey.graph(), module.functions.len());
        survey.component_of = vec![0; graph.node_count()];
        for (number, component) in graph.components().into_iter().enumerate() {
            component.iter().for_each(|&node| survey.component_of[node] = number);
            let (mut mentions, mut size) = (FixedBitSet::with_capacity(module.globals.len()), 0usize);
            for &node in &component {
                mentions
                    .extend(node.checked_sub(first_global).filter(|&global| global < module.globals.len()));
                for inner in graph
                    .successors(node)
                    .map(|next| survey.component_of[next])
                    .filter(|&inner| inner != number)
                {
                    mentions.union_with(&survey.mentions[inner]);
                    size = size.saturating_add(survey.sizes[inner]);
                }
            }
            let body = module
                .functions
                .get(FunctionId::new(component[0]))
                .and_then(|function| function.body.as_ref());
            survey.sizes.push(match body {
                _ if (first_global..first_global + module.globals.len()).contains(&component[0]) => 0,
                _ if graph.is_cyclic(&component) => usize::MAX,
                Some(body) => size.saturating_add(body.ops().count()).saturating_mul(if has_loop(body) {
                    LOOP_WEIGHT
                } else {
                    1
                }),
                None => size,
            });
            survey.mentions.push(mentions);
        }
        survey
    }

    /// From a function to what it calls and to the globals that it names, and from a global to those that it starts with.
    fn graph(&self) -> Graph {
        let (module, mut edges, mut pointers) = (self.module, Vec::new(), FxHashMap::default());
        let node_of = |symbol| {
            if let Symbol::Global(global) = symbol {
                Some(module.functions.len() + global.index())
            } else {
                None
            }
        };
        let first_pointer = module.functions.len() + module.globals.len();
        for (id, global) in &module.globals {
            edges.extend(
                global
                    .initial_symbols()
                    .filter_map(node_of)
                    .map(|to| (module.functions.len() + id.index(), to)),
            );
        }
        for (id, function) in
            module.functions.iter().filter(|function| self.callees[function.0].behaviour == Behaviour::Body)
        {
            for block in function.body.iter().flat_map(|body| body.blocks.values()) {
                let mut note = |&operand: &_| {
                    edges.extend(symbol_of(operand).and_then(node_of).map(|to| (id.index(), to)))
                };
                block.for_each_edge_operand(&mut note);
                block.instructions.iter().for_each(|instruction| instruction.op.for_each_operand(&mut note));
                for instruction in &block.instructions {
                    let Op::Call(call) = &instruction.op else { continue };
                    let fresh = first_pointer + pointers.len();
                    edges.push((
                        id.index(),
                        call.direct_callee().map_or_else(
                            || *pointers.entry(argument_count(call)).or_insert(fresh),
                            FunctionId::index,
                        ),
                    ));
                }
            }
        }
        for (&count, &node) in &pointers {
            edges.extend(
                self.address_taken
                    .iter()
                    .filter(|&&callee| self.takes(callee, count))
                    .map(|callee| (node, callee.index())),
            );
        }
        Graph::of_edges(first_pointer + pointers.len(), &edges)
    }

    /// Whether the survey allows for a call of the function through a pointer, with so many arguments.
    pub fn takes(&self, callee: FunctionId, count: usize) -> bool {
        let function = &self.module.functions[callee];
        function.body.is_none()
            || function.parameters.len() == count
            || function.variadic && function.parameters.len() < count
    }

    pub fn may_name(&self, function: FunctionId, global: GlobalId) -> bool {
        self.mentions[self.component_of[function.index()]].contains(global.index())
    }

    /// About how many instructions one call takes to analyse. It is the greatest number if there may be a recursion.
    pub fn size_of(&self, function: FunctionId) -> usize {
        self.sizes[self.component_of[function.index()]]
    }

    pub fn instruction_count(&self) -> u64 {
        self.all_layouts().map(|layout| layout.body.ops().count() as u64).sum()
    }

    pub fn reads_error_state(&self) -> bool {
        *self.reads_error_state.get_or_init(|| cinch_semantics::reads_error_state(self.module))
    }

    fn has_body(&self, function: FunctionId) -> bool {
        self.callees[function].behaviour == Behaviour::Body
    }

    fn all_layouts(&self) -> impl Iterator<Item = &Layout<'s>> {
        self.layouts.values().flatten()
    }

    pub fn relevance(&self) -> &Relevance {
        self.relevance.get_or_init(|| {
            Relevance::of(self.all_layouts(), |function| self.has_body(function), &self.address_taken)
        })
    }

    pub fn is_flag(&self, field: Field) -> bool {
        let uses =
            self.uses_of_fields.get_or_init(|| self.all_layouts().flat_map(Layout::uses_of_fields).collect());
        [FieldUse::Tested, FieldUse::Set, FieldUse::Computed].map(|used| uses.contains(&(field, used)))
            == [true, true, false]
    }

    pub fn layout(&self, function: FunctionId) -> &Layout<'s> {
        self.layouts[function].as_ref().expect("only a function with a body is run")
    }
}

fn has_loop(body: &Body) -> bool {
    body.blocks.iter().any(|(id, block)| block.terminator.successors().iter().any(|&next| next <= id))
}
