//! Checks the depth of the stack, with a ghost variable that counts its bytes in each thread.
//!
//! A frame takes its locals and two pointers, rounded up to 16 bytes. That is a little less than unoptimised code takes.
//! The C library's frames and contracts take nothing. Where the call graph bounds the depth within the limit, nothing is added.

use cinch_ir::graph::Graph;
use cinch_ir::{
    BinaryOp, Block, Body, Call, CompareOp, Constant, EntityRef, Function, FunctionId, Global, Kind, KindSet,
    Local, Module, Op, Operand, SecondaryMap, Storage, Symbol, Terminator, Type, size_of,
};
use rustc_hash::FxHashMap;

use crate::contracts::CONTRACT_OF;
use crate::emit::{Emitter, add_ghost_local, bits, prepend, rewrite_operations};
use crate::jumps::sets_jump;
use cinch_ir::uses::{address_taken_functions, calls, function_named};

const FRAME_ALIGNMENT: u64 = 16;
/// A function that needs at most this part of the stack, with all that it calls, is charged to its callers in advance.
const LIGHT_SHARE: u64 = 128;
const UNBOUNDED: u64 = u64::MAX;
/// Gives the C library the most that any function needs.
const DEEPEST: &str = "__cinch_deepest_stack";

#[derive(Clone, Copy, Default)]
struct Need {
    /// With all that the function calls.
    total_bytes: u64,
    /// The most that one of its light callees needs.
    headroom_bytes: u64,
}

fn takes_stack(function: &Function) -> bool {
    function.body.is_some() && !function.in_runtime && !function.name.starts_with(CONTRACT_OF)
}

fn frame_bytes(module: &Module, function: &Function) -> u64 {
    let target = module.target;
    let Some(body) = function.body.as_ref().filter(|_| takes_stack(function)) else { return 0 };
    let is_real = |local: &&Local| !local.name.as_ref().is_some_and(|name| name.starts_with("__cinch_"));
    let sizes = body.locals.values().filter(is_real).map(|local| match local.storage {
        Storage::Memory { size_bytes, .. } => size_bytes,
        // Only the start of an array may be in use.
        Storage::Register(ty) => {
            local.ty.and_then(|ty| size_of(module, ty)).unwrap_or(ty.size_bytes(target).into())
        }
    });
    let linkage_bytes = u64::from(target.pointer_bits() / 4);
    sizes
        .fold(linkage_bytes, u64::saturating_add)
        .checked_next_multiple_of(FRAME_ALIGNMENT)
        .unwrap_or(UNBOUNDED)
}

/// The count and the size of the elements, if it takes room on the stack.
fn allocation_of(op: &Op, alloca: Option<FunctionId>) -> Option<(Operand, u64)> {
    if let Op::StackAllocate { count, element_bytes, .. } = *op {
        return Some((count, element_bytes));
    }
    let Op::Call(call) = op else { return None };
    call.arguments
        .first()
        .filter(|_| alloca.is_some() && call.direct_callee() == alloca)
        .map(|&size| (size, 1))
}

/// A call through a pointer leads to a node of its own, and from there to each function that fits.
fn call_graph(module: &Module, checked: KindSet) -> Graph {
    let (mut edges, mut pointers) = (Vec::new(), FxHashMap::default());
    for (id, function) in &module.functions {
        let Some(body) = &function.body else { continue };
        for call in calls(body) {
            let callee = call.direct_callee().map(FunctionId::index).unwrap_or_else(|| {
                // A call with other arguments is then a violation.
                let must_fit = checked.contains(Kind::InvalidArgument)
                    && !function.in_runtime
                    && call.variadic.is_empty();
                let types = must_fit.then(|| {
                    call.arguments.iter().map(|&argument| body.type_of(argument)).collect::<Vec<_>>()
                });
                let fresh = module.functions.len() + pointers.len();
                *pointers.entry(types).or_insert(fresh)
            });
            edges.push((id.index(), callee));
        }
    }
    for callee in address_taken_functions(module) {
        let types = module.functions[callee].parameters.iter().map(|parameter| parameter.ty).collect();
        for &pointer in [None, Some(types)].iter().filter_map(|key| pointers.get(key)) {
            edges.push((pointer, callee.index()));
        }
    }
    Graph::of_edges(module.functions.len() + pointers.len(), &edges)
}

fn needs(module: &Module, checked: KindSet, light_bytes: u64, alloca: Option<FunctionId>) -> Vec<Need> {
    let graph = call_graph(module, checked);
    let function = |node: usize| module.functions.get(FunctionId::new(node));
    let is_counted = |node: usize| function(node).is_some_and(takes_stack);
    let mut needs = vec![Need::default(); graph.node_count()];
    // Callees come first.
    for component in graph.components() {
        let is_cycle = graph.is_cyclic(&component);
        let (mut own_bytes, mut callee_bytes, mut headroom_bytes) = (0, 0, 0);
        for &node in &component {
            if let Some(function) = function(node).filter(|_| is_counted(node)) {
                let allocates =
                    function.body.iter().flat_map(Body::ops).any(|op| allocation_of(op, alloca).is_some());
                own_bytes = if is_cycle || allocates { UNBOUNDED } else { frame_bytes(module, function) };
            }
            for callee in graph.successors(node) {
                let need = needs[callee];
                callee_bytes = need.total_bytes.max(callee_bytes);
                headroom_bytes = headroom_bytes.max(match need.total_bytes {
                    total if total <= light_bytes => total,
                    _ if is_counted(callee) => 0,
                    _ => need.headroom_bytes,
                });
            }
        }
        let need = Need { total_bytes: own_bytes.saturating_add(callee_bytes), headroom_bytes };
        component.iter().for_each(|&node| needs[node] = need);
    }
    needs
}

pub fn check_depth(module: &mut Module, checked: KindSet, limit_bytes: u64) {
    let size_type = module.target.size_type();
    let largest = u64::MAX >> (64 - module.target.pointer_bits());
    // No sum of two counts wraps.
    let limit_bytes = limit_bytes.min(largest / 4);
    let alloca = function_named(module, "alloca").filter(|&id| module.functions[id].body.is_none());
    let is_checked = checked.contains(Kind::StackOverflow);
    let needs =
        if is_checked { needs(module, checked, limit_bytes / LIGHT_SHARE, alloca) } else { Vec::new() };
    let deepest_bytes = needs.iter().map(|need| need.total_bytes).max().unwrap_or(0);
    if let Some(id) = function_named(module, DEEPEST) {
        let terminator = Terminator::Return(vec![bits(size_type, deepest_bytes.min(largest))]);
        let block = Block { phis: Vec::new(), instructions: Vec::new(), terminator, terminator_place: None };
        module.functions[id].body = Some(Body { blocks: [block].into_iter().collect(), ..Body::default() });
        module.functions[id].in_runtime = true;
    }
    if deepest_bytes <= limit_bytes {
        return;
    }
    let size_bytes = size_type.size_bytes(module.target);
    let counter = Global::zeroed("__cinch_stack_bytes".to_owned(), size_bytes.into(), size_bytes);
    let used = module.globals.push(Global { thread_local: true, ..counter });
    let used = Operand::Constant(Constant::Address { symbol: Symbol::Global(used), offset: 0 });
    let jumps = sets_jump(module);
    let frames: Vec<u64> = module.functions.values().map(|function| frame_bytes(module, function)).collect();
    for (id, function) in module.functions.iter_mut().filter(|(_, function)| takes_stack(function)) {
        let (Need { total_bytes, headroom_bytes }, frame_bytes) = (needs[id.index()], frames[id.index()]);
        if let Some(body) = function.body.as_mut().filter(|_| total_bytes > limit_bytes / LIGHT_SHARE) {
            let counter = Counter { used, size_type, limit_bytes, headroom_bytes };
            counter.count_allocations(body, alloca, &jumps);
            counter.count_frame(body, function.place, frame_bytes);
        }
    }
}

struct Counter {
    used: Operand,
    size_type: Type,
    limit_bytes: u64,
    headroom_bytes: u64,
}

impl Counter {
    fn require(&self, out: &mut Emitter, count: Operand, most: u64, what: &str) {
        let fits = out.compare(CompareOp::ULe, count, bits(out.type_of(count), most));
        out.require(
            fits,
            Kind::StackOverflow,
            format!("{what} does not fit the stack of {} bytes", self.limit_bytes),
        );
    }

    /// Yields the count before.
    fn grow(&self, out: &mut Emitter, size: Operand, what: &str) -> Operand {
        let before = out.load(self.used, self.size_type);
        let after = out.binary(BinaryOp::Add, before, size);
        self.require(out, after, self.limit_bytes - self.headroom_bytes, what);
        out.store(self.used, after);
        before
    }

    fn count_frame(&self, body: &mut Body, place: Option<cinch_ir::Place>, frame_bytes: u64) {
        let (size, mut before) = (bits(self.size_type, frame_bytes.min(self.limit_bytes + 1)), self.used);
        prepend(body, place, |out| {
            before = self.grow(out, size, &format!("this function's frame of {frame_bytes} bytes"))
        });
        for block in
            body.blocks.values_mut().filter(|block| matches!(block.terminator, Terminator::Return(_)))
        {
            let place = block.terminator_place;
            Emitter { values: &mut body.values, output: &mut block.instructions, place }
                .store(self.used, before);
        }
    }

    fn count_allocations(
        &self,
        body: &mut Body,
        alloca: Option<FunctionId>,
        sets_jump: &impl Fn(&Call) -> bool,
    ) {
        // The count to go back to, for each token of the stack and for each call of `setjmp`.
        let (mut of_values, mut of_locals, mut of_jumps) =
            (SecondaryMap::new(), SecondaryMap::new(), Vec::new());
        for op in body.ops().cloned().collect::<Vec<_>>() {
            if let Op::StackSave { result } = op {
                of_values[result] = Some(add_ghost_local(body, self.size_type));
            } else if let Op::Set { local, value: Operand::Value(value) } = op {
                of_locals[local] = of_values[value].or(of_locals[local]);
            } else if matches!(&op, Op::Call(call) if sets_jump(call)) {
                of_jumps.push(add_ghost_local(body, self.size_type));
            }
        }
        let mut of_jumps = of_jumps.into_iter();
        rewrite_operations(body, |out, op| {
            let (mut saved, mut restored) = (None, None);
            if let Op::StackSave { result } = op {
                saved = of_values[result];
            } else if let Op::Get { result, local } = op {
                of_values[result] = of_locals[local];
            } else if let Op::StackRestore { token: Operand::Value(token) } = op {
                restored = of_values[token];
            } else if matches!(&op, Op::Call(call) if sets_jump(call)) {
                saved = of_jumps.next();
                restored = saved;
            }
            if let Some(local) = saved {
                let count = out.load(self.used, self.size_type);
                out.set(local, count);
            }
            if let Some((count, element_bytes)) =
                allocation_of(&op, alloca).filter(|&(count, _)| out.type_of(count) == self.size_type)
            {
                let element_bytes = element_bytes.min(self.limit_bytes + 1);
                self.require(out, count, self.limit_bytes / element_bytes.max(1), "this array");
                let size = out.binary(BinaryOp::Mul, count, bits(self.size_type, element_bytes));
                self.grow(out, size, "this array");
            }
            out.emit(op);
            if let Some(local) = restored {
                let count = out.get(local, self.size_type);
                out.store(self.used, count);
            }
        });
    }
}
