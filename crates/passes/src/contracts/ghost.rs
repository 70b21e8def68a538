//! The ghost code in a module: calls of `runtime/contracts.c`, and the markers that only passes read.

use cinch_ir::uses::{function_named, reached_functions};
use cinch_ir::{
    Body, Call, Constant, Function, FunctionId, Global, Initializer, Linkage, Local, Module, Op, Operand,
    Piece, SecondaryMap, Symbol, ValueId,
};
use rustc_hash::FxHashSet;

use crate::emit::{address_of, int};
use crate::primitives::declaration;

const SUPPORT: &str = "__cinch_contract_support";

pub type Definitions<'b> = SecondaryMap<ValueId, Option<&'b Op>>;

/// As in `runtime/frame.h`.
pub const RANGE: u64 = 0;
pub const CURSOR: u64 = 1;
pub const WHOLE_OBJECT: u64 = 2;
pub const BLOCK_TO_FREE: u64 = 4;

/// Each with the position of its pointer, and the function of `runtime/contracts.c` that takes its address.
pub const PREDICATES: [(&str, usize, &str); 5] = [
    ("__CPROVER_is_fresh", 0, "__cinch_is_fresh"),
    ("__cinch_fresh", 0, "__cinch_is_separate"),
    ("__CPROVER_pointer_in_range_dfcc", 1, "__cinch_is_in_range"),
    ("__cinch_in_range", 1, "__cinch_is_in_range"),
    ("__CPROVER_pointer_equals", 0, "__cinch_is_equal"),
];

pub fn is_predicate(name: &str) -> bool {
    PREDICATES.iter().any(|own| own.0 == name)
}

pub fn declare(module: &mut Module) {
    module.globals.push(Global {
        linkage: Linkage::External,
        initializer: None,
        ..Global::zeroed(SUPPORT.into(), 1, 1)
    });
}

/// A function of the support, or else a builtin.
pub fn function(module: &mut Module, name: &str) -> Operand {
    let known = function_named(module, name);
    address_of(known.unwrap_or_else(|| module.functions.push(declaration(name))))
}

pub fn text(module: &mut Module, text: &str) -> Operand {
    let initializer = Some(Initializer { pieces: vec![(0, Piece::Bytes(text.bytes().collect()))] });
    let head = Global::zeroed(format!(".name.{}", module.globals.len()), text.len() as u64 + 1, 1);
    let symbol = Symbol::Global(module.globals.push(Global { read_only: true, initializer, ..head }));
    Operand::Constant(Constant::Address { symbol, offset: 0 })
}

/// Those that keep no pointer, and write nothing that a frame is about.
pub fn functions(module: &Module) -> FxHashSet<FunctionId> {
    let is_ghost = |function: &Function| match function.place.filter(|_| function.body.is_some()) {
        Some(place) => function.in_runtime && module.files[place.file].path.ends_with("contracts.c"),
        None => {
            let markers = ["__cinch_is_", "__cinch_infer_", "__cinch_instantiates"];
            is_predicate(&function.name) || markers.iter().any(|start| function.name.starts_with(start))
        }
    };
    module.functions.iter().filter(|(_, function)| is_ghost(function)).map(|(id, _)| id).collect()
}

pub fn is_variable(local: &Local) -> bool {
    local.name.as_ref().is_none_or(|name| name.starts_with("__cinch_"))
}

pub fn call_of(op: &Op, callee: Operand) -> Option<&Call> {
    if let Op::Call(call) = op { Some(&**call).filter(|call| call.callee == callee) } else { None }
}

pub fn definitions(body: &Body) -> Definitions<'_> {
    let mut definitions = SecondaryMap::new();
    body.ops().for_each(|op| op.results().iter().for_each(|&result| definitions[result] = Some(op)));
    definitions
}

pub fn uncast<'b>(definitions: &Definitions<'b>, mut operand: Operand) -> Option<&'b Op> {
    loop {
        let Operand::Value(value) = operand else { return None };
        match definitions[value]? {
            Op::Cast { operand: inner, .. } => operand = *inner,
            op => return Some(op),
        }
    }
}

/// A run of the real code cannot go through a function whose real code is elsewhere.
pub fn doubt_what_follows(module: &mut Module, wrapper: FunctionId) {
    let what =
        format!("a function by the {}", module.functions[wrapper].name.replacen("of ", "of `", 1) + "`");
    let (what, doubt, replace) =
        (text(module, &what), function(module, "__cinch_inexact_if"), function(module, "__cinch_replace"));
    let body = module.functions[wrapper].body.as_mut().expect("a wrapper has a body");
    crate::emit::rewrite_operations(body, |out, op| {
        if call_of(&op, replace).is_some() {
            out.call(doubt, vec![int(1), what], &[]);
        }
        out.emit(op);
    });
}

/// Those that have served to link and to choose a dialect.
pub fn drop_markers(module: &mut Module) {
    let markers = ["__cinch_subject", "__CPROVER_contract"].map(|name| function(module, name));
    for block in module
        .functions
        .values_mut()
        .flat_map(|function| &mut function.body)
        .flat_map(|body| body.blocks.values_mut())
    {
        block.instructions.retain(|own| markers.iter().all(|&marker| call_of(&own.op, marker).is_none()));
    }
    let supports = module.globals.values_mut().filter(|global| global.name == SUPPORT);
    supports.for_each(|global| global.initializer = Some(Initializer::default()));
}

/// The support stays, since later steps add calls of it.
pub fn drop_unreached_bodies(module: &mut Module, entries: &[FunctionId]) {
    let called_later = module
        .functions
        .iter()
        .filter(|(_, own)| own.in_runtime || own.name.starts_with("LLVMFuzzer"))
        .map(|(id, _)| id);
    let start_up = module.constructors.iter().chain(&module.destructors);
    let reached = reached_functions(module, entries.iter().chain(start_up).copied().chain(called_later));
    module
        .functions
        .iter_mut()
        .filter(|(id, _)| !reached.contains(id))
        .for_each(|(_, function)| function.body = None);
}
