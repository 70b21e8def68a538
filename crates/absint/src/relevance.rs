//! Guesses which integers are only data, such as the state of a hash. To take those for any number spares most of the work.
//!
//! Need flows backwards from branches, checks and addresses, and through memory by the names of fields. It is not trusted:
//! a value that is wrongly left out only makes a proof fail.

use cinch_ir::{BinaryOp, Constant, FunctionId, LocalId, Op, Operand, Terminator, Type, ValueId};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::layout::{Field, Layout};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Node {
    Value(FunctionId, ValueId),
    Local(FunctionId, LocalId),
    Result(FunctionId),
    Field(Field),
    /// What pointers to integers of this width lead to: with a subscript, and without.
    Elements(Type),
    Pointee(Type),
    Header,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Need {
    /// It is stored as a byte, and may be a terminator or a small count. A byte of a hash is neither.
    Weak,
    Strong,
}

#[derive(Default)]
pub struct Relevance {
    needed: FxHashSet<Node>,
    /// Only while it is worked out: what each node is computed from, and the least need that this passes on.
    sources: FxHashMap<Node, Vec<(Node, Need)>>,
    pending: Vec<(Node, Need)>,
}

/// The place that an address names, and whether it lies in an array.
fn place_of(layout: &Layout, address: Operand) -> (Option<Node>, bool) {
    match (address, layout.definition_of(address)) {
        (Operand::Constant(Constant::Address { symbol, .. }), _) => {
            (Some(Node::Field(Field::Global(symbol, 0))), false)
        }
        (_, Some(&Op::AddressOf { local, .. })) => (Some(Node::Local(layout.function, local)), false),
        // What lies just before a pointer is a header, and no element.
        (_, Some(&Op::Index { base, index: Operand::Constant(Constant::Bits(_, bits)), .. }))
            if (bits as i32) < 0 =>
        {
            (place_of(layout, base).0.or(Some(Node::Header)), false)
        }
        (_, Some(&Op::Index { base, .. })) => (place_of(layout, base).0, true),
        (_, Some(&Op::Narrow { base, .. } | &Op::Cast { operand: base, .. })) => place_of(layout, base),
        _ => (layout.field_of(address).map(Node::Field), false),
    }
}

fn accessed(layout: &Layout, address: Operand, ty: Type) -> Node {
    match place_of(layout, address) {
        (Some(place), _) => place,
        (None, true) => Node::Elements(ty),
        (None, false) => Node::Pointee(ty),
    }
}

impl Relevance {
    /// `has_body` tells the functions that `layouts` has.
    pub fn of<'l, 's: 'l>(
        layouts: impl Iterator<Item = &'l Layout<'s>>,
        has_body: impl Fn(FunctionId) -> bool,
        address_taken: &[FunctionId],
    ) -> Self {
        let mut relevance = Self::default();
        layouts.for_each(|layout| {
            relevance.add_function(layout, &has_body, address_taken.binary_search(&layout.function).is_ok())
        });
        let mut seen = FxHashMap::default();
        while let Some((node, need)) = relevance.pending.pop() {
            if seen.get(&node).is_none_or(|&known| known < need) {
                seen.insert(node, need);
                let sources = relevance.sources.get(&node).into_iter().flatten();
                relevance
                    .pending
                    .extend(sources.filter(|source| source.1 <= need).map(|source| (source.0, need)));
            }
        }
        // An operation that passes no need on is not computed.
        let is_computed = |(node, need): &(Node, Need)| {
            relevance.sources.get(node).is_none_or(|sources| sources.iter().all(|source| source.1 <= *need))
        };
        Self {
            needed: seen.into_iter().filter(is_computed).map(|known| known.0).collect(),
            ..Self::default()
        }
    }

    fn add_function(
        &mut self,
        layout: &Layout,
        has_body: &impl Fn(FunctionId) -> bool,
        is_address_taken: bool,
    ) {
        let (function, body) = (layout.function, layout.body);
        let node = |operand: &Operand| {
            if let Operand::Value(value) = *operand { Some(Node::Value(function, value)) } else { None }
        };
        let mut edges: Vec<(Node, Option<Node>, Need)> = Vec::new();
        for block in body.blocks.values() {
            edges.extend(block.phis.iter().flat_map(|phi| {
                phi.incoming
                    .iter()
                    .map(|incoming| (Node::Value(function, phi.result), node(&incoming.1), Need::Weak))
            }));
            match &block.terminator {
                Terminator::Return(results) => edges
                    .extend(results.iter().map(|result| (Node::Result(function), node(result), Need::Weak))),
                other => other.for_each_operand(|operand| {
                    self.pending.extend(node(operand).map(|own| (own, Need::Strong)))
                }),
            }
            for op in block.instructions.iter().map(|instruction| &instruction.op) {
                let results = op.results().iter().map(|&result| Node::Value(function, result));
                match *op {
                    Op::Get { result, local } => edges.push((
                        Node::Value(function, result),
                        Some(Node::Local(function, local)),
                        Need::Weak,
                    )),
                    Op::Set { local, value } => {
                        edges.push((Node::Local(function, local), node(&value), Need::Weak))
                    }
                    Op::Load { result, address, .. } => edges.push((
                        Node::Value(function, result),
                        Some(accessed(layout, address, body.values[result])),
                        Need::Weak,
                    )),
                    Op::Store { address, value, .. } => {
                        match (body.type_of(value), place_of(layout, address)) {
                            (Type::Int(8), (None, _) | (_, true)) => {
                                self.pending.extend(node(&value).map(|own| (own, Need::Weak)));
                                edges.push((Node::Header, node(&value), Need::Weak));
                            }
                            (ty, _) => edges.push((accessed(layout, address, ty), node(&value), Need::Weak)),
                        }
                    }
                    Op::Call(ref call) if call.direct_callee().is_some_and(has_body) => {
                        let callee = call.direct_callee().expect("it is direct");
                        edges.extend(results.map(|result| (result, Some(Node::Result(callee)), Need::Weak)));
                        edges.extend(call.arguments.iter().zip(0..).map(|(argument, position)| {
                            (Node::Value(callee, ValueId::from_u32(position)), node(argument), Need::Weak)
                        }));
                        op.for_each_operand(|operand| {
                            self.pending.extend(
                                node(operand)
                                    .filter(|_| !call.arguments.contains(operand))
                                    .map(|own| (own, Need::Strong)),
                            )
                        });
                    }
                    Op::Binary { .. }
                    | Op::Unary { .. }
                    | Op::Compare { .. }
                    | Op::Cast { .. }
                    | Op::Select { .. }
                    | Op::Overflows { .. } => {
                        let mixes = matches!(
                            op,
                            Op::Binary {
                                op: BinaryOp::Xor | BinaryOp::Mul | BinaryOp::Shl | BinaryOp::LShr,
                                ..
                            }
                        );
                        results.for_each(|result| {
                            op.for_each_operand(|operand| {
                                edges.push((
                                    result,
                                    node(operand),
                                    if mixes { Need::Strong } else { Need::Weak },
                                ))
                            })
                        });
                    }
                    _ => op.for_each_operand(|operand| {
                        self.pending.extend(node(operand).map(|own| (own, Need::Strong)))
                    }),
                }
                self.add_aliases(layout, op, &mut edges);
            }
        }
        // A call through a pointer may use its result.
        self.pending.extend(is_address_taken.then_some((Node::Result(function), Need::Strong)));
        let pointers = body.values.iter().filter(|value| *value.1 == Type::Pointer);
        self.pending.extend(pointers.map(|value| (Node::Value(function, value.0), Need::Strong)));
        for (to, from, need) in edges {
            self.sources.entry(to).or_default().extend(from.map(|from| (from, need)));
        }
    }

    /// A place whose address is handed on may be read through any pointer, and one that is copied may go anywhere.
    fn add_aliases(&mut self, layout: &Layout, op: &Op, edges: &mut Vec<(Node, Option<Node>, Need)>) {
        op.for_each_operand(|&operand| {
            let (Some(place), is_array) = place_of(layout, operand) else { return };
            if matches!(*op, Op::Copy { source, .. } | Op::Move { source, .. } if source == operand) {
                self.pending.push((place, Need::Strong));
            }
            if matches!(*op, Op::Call(_) | Op::Set { .. } | Op::Select { .. })
                || matches!(*op, Op::Store { value, .. } if value == operand)
            {
                let is_array = is_array || matches!(layout.definition_of(operand), Some(Op::Narrow { .. }));
                let others = [16, 32, 64].map(Type::Int).into_iter().flat_map(|ty| {
                    [Node::Pointee(ty)].into_iter().chain(is_array.then_some(Node::Elements(ty)))
                });
                let others = others.chain((!is_array).then_some(Node::Pointee(Type::Int(8))));
                edges.extend(
                    others.flat_map(|other| {
                        [(other, Some(place), Need::Weak), (place, Some(other), Need::Weak)]
                    }),
                );
            }
        });
    }

    pub fn needs_store(&self, layout: &Layout, address: Operand, ty: Type) -> bool {
        matches!(ty, Type::Pointer | Type::Int(..=8)) || self.needed.contains(&accessed(layout, address, ty))
    }

    pub fn needs_value(&self, function: FunctionId, value: ValueId) -> bool {
        self.needed.contains(&Node::Value(function, value))
    }
}
