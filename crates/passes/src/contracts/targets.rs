//! Adds to a frame the targets that its contract does not list.

use cinch_ir::uses::{calls, reached_functions};
use cinch_ir::{Constant, FunctionId, GlobalId, Module, Op, Operand, Symbol, Type};
use cinch_semantics::Semantics;
use rustc_hash::FxHashSet;

use super::ghost::{CURSOR, RANGE, WHOLE_OBJECT};
use super::writes::{Analysis, Base, Region, Scope, Writes};
use super::{Contract, ghost};
use crate::emit::{Emitter, address_of, bits, int, rewrite_operations};

pub struct Lister {
    target: Operand,
    pointer_at: Operand,
    name: Operand,
    size_type: Type,
}

impl Lister {
    pub fn new(module: &mut Module) -> Self {
        let [target, pointer_at] =
            ["__cinch_target", "__cinch_pointer_at"].map(|name| ghost::function(module, name));
        Self {
            target,
            pointer_at,
            name: ghost::text(module, "what is written"),
            size_type: module.target.size_type(),
        }
    }

    fn address(&self, out: &mut Emitter, base: &Base, offset: u64) -> Operand {
        let base = match *base {
            Base::Local(local) => out.define(Type::Pointer, |result| Op::AddressOf { result, local }),
            Base::Global(id) => {
                Operand::Constant(Constant::Address { symbol: Symbol::Global(id), offset: 0 })
            }
            Base::Value(value) => Operand::Value(value),
            Base::Loaded(ref cell, at) => {
                let address = self.address(out, cell, at);
                match **cell {
                    Base::Local(_) => out.load(address, Type::Pointer),
                    _ => out.call(self.pointer_at, vec![address], &[Type::Pointer])[0],
                }
            }
        };
        let index = bits(self.size_type, 1);
        if offset == 0 {
            base
        } else {
            out.define(Type::Pointer, |result| Op::Index { result, base, index, scale_bytes: offset })
        }
    }

    /// In a loop, a pointer stays in its object.
    pub fn list<'r>(
        &self,
        out: &mut Emitter,
        frame: Operand,
        regions: impl Iterator<Item = &'r Region> + Clone,
        is_loop: bool,
    ) {
        for region @ Region { base, span, is_pointer } in regions.clone() {
            let covers = |other: &Region| match (other.span, span) {
                (None, _) => true,
                (Some((start, size)), Some(own)) => {
                    own.0.checked_sub(start).is_some_and(|inside| inside.saturating_add(own.1) <= size)
                        && (size > own.1 || !other.is_pointer)
                }
                (Some(_), None) => false,
            };
            if regions.clone().any(|other| other != region && other.base == *base && covers(other)) {
                continue;
            }
            let (offset, size) = span.unwrap_or_default();
            let extent = if span.is_none() {
                WHOLE_OBJECT
            } else if *is_pointer && is_loop {
                CURSOR
            } else {
                RANGE
            };
            let start = self.address(out, base, offset);
            out.call(
                self.target,
                vec![frame, start, bits(self.size_type, size), int(extent.into()), self.name],
                &[],
            );
        }
    }
}

pub fn infer_for_functions(module: &mut Module, contracts: &[Contract], semantics: &Semantics) {
    let [marker, arm] = ["__cinch_infer_targets", "__cinch_arm"].map(|name| ghost::function(module, name));
    let (lister, none) = (Lister::new(module), FxHashSet::default());
    let analysis = Analysis::new(module, &none, semantics);
    let infer = |&Contract { subject, wrapper, .. }: &Contract| {
        let body = module.functions[wrapper]
            .body
            .as_ref()
            .filter(|body| calls(body).any(|call| call.callee == marker))?;
        let calls_subject = |block: &cinch_ir::Block| {
            block.instructions.iter().any(|own| ghost::call_of(&own.op, address_of(subject)).is_some())
        };
        let blocks = body.blocks.iter().filter(|(_, block)| calls_subject(block)).map(|(id, _)| id);
        let mut writes = Scope::new(&analysis, body, blocks.collect(), &|_| true).writes();
        writes.regions.retain(|region| !matches!(region.base, Base::Local(_) | Base::Value(_)));
        Some((wrapper, writes))
    };
    for (wrapper, Writes { regions, is_complete }) in contracts.iter().filter_map(infer).collect::<Vec<_>>() {
        let body = module.functions[wrapper].body.as_mut().expect("it has the marker");
        rewrite_operations(body, |out, op| match ghost::call_of(&op, marker) {
            Some(call) => lister.list(out, call.arguments[0], regions.iter(), false),
            None if is_complete && ghost::call_of(&op, arm).is_some() => {}
            None => out.emit(op),
        });
    }
}

/// The function is proved for fresh objects that are none of the variables that it names.
pub fn separate_from_globals(
    module: &mut Module,
    wrapper: FunctionId,
    subject: FunctionId,
    variables: &[GlobalId],
) {
    let (reached, mut named) = (reached_functions(module, [subject]), FxHashSet::default());
    for op in reached.iter().flat_map(|&id| &module.functions[id].body).flat_map(|body| body.ops()) {
        op.for_each_operand(|&operand| named.extend(cinch_ir::uses::symbol_of(operand)));
    }
    let [end, avoid] =
        ["__cinch_end_clauses", "__cinch_require_apart"].map(|name| ghost::function(module, name));
    let symbols: Vec<Symbol> =
        variables.iter().map(|&id| Symbol::Global(id)).filter(|symbol| named.contains(symbol)).collect();
    rewrite_operations(module.functions[wrapper].body.as_mut().expect("a wrapper has a body"), |out, op| {
        if let Some(call) = ghost::call_of(&op, end) {
            for &symbol in &symbols {
                out.call(
                    avoid,
                    vec![call.arguments[0], Operand::Constant(Constant::Address { symbol, offset: 0 })],
                    &[],
                );
            }
        }
        out.emit(op);
    });
}
