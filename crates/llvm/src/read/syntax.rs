//! What the reader yields: values, instructions and function bodies.

use std::ops::Range;

use cinch_ir::{BinaryOp, CastOp, FloatOp};

use super::{Annotations, NodeId, TypeId};

/// A value or a label of one function.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Name(pub usize);

/// A function, a variable or an alias of the module.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct EntityId(pub usize);

#[derive(Clone, Debug, PartialEq)]
pub struct Typed<'t> {
    pub ty: TypeId,
    pub value: Value<'t>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Value<'t> {
    Local(Name),
    Entity(EntityId),
    /// An integer, a float or a null pointer, zero above the type's width.
    Bits(u128),
    /// An integer of over 128 bits, as it is spelt.
    Wide(&'t str),
    Zero,
    Undefined,
    /// Still escaped.
    String(&'t str),
    Aggregate(Vec<Typed<'t>>),
    Splat(Box<Typed<'t>>),
    Expression(Box<Operation<'t>>),
    /// The address of a label, in whichever function.
    Label(&'t str),
    /// Inline assembly with no instruction. Its outputs are the arguments at these positions.
    Barrier(Vec<usize>),
    /// Any other, by its template and its constraints. Both are still escaped.
    Assembly(Box<[&'t str; 2]>),
    Unsupported(&'static str),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Conversion {
    Numeric(CastOp),
    /// Between pointers and integers, of any width.
    Address,
    Bits,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Attributes {
    pub by_value: Option<TypeId>,
    /// What a memory operand of inline assembly points to.
    pub element: Option<TypeId>,
    pub is_result: bool,
    /// `noundef`, which clang puts on scalars but not on the pieces of a struct.
    pub is_defined: bool,
    pub is_nonnull: bool,
    pub dereferenceable_bytes: Option<u64>,
    pub align_bytes: Option<u32>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Argument<'t> {
    pub operand: Typed<'t>,
    pub attributes: Attributes,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Call<'t> {
    pub result: TypeId,
    pub callee: Typed<'t>,
    pub arguments: Vec<Argument<'t>>,
    /// How many arguments come before the `...`.
    pub fixed_count: usize,
    /// Operand bundles, by their tags.
    pub bundles: Vec<(&'t str, Vec<Typed<'t>>)>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Operation<'t> {
    Binary {
        op: BinaryOp,
        no_signed_wrap: bool,
        left: Typed<'t>,
        right: Typed<'t>,
    },
    Float {
        op: FloatOp,
        left: Typed<'t>,
        right: Typed<'t>,
    },
    FloatRemainder {
        left: Typed<'t>,
        right: Typed<'t>,
    },
    FloatNegate(Typed<'t>),
    Compare {
        predicate: &'t str,
        left: Typed<'t>,
        right: Typed<'t>,
    },
    FloatCompare {
        predicate: &'t str,
        left: Typed<'t>,
        right: Typed<'t>,
    },
    Convert {
        conversion: Conversion,
        operand: Typed<'t>,
        to: TypeId,
    },
    Freeze(Typed<'t>),
    /// The condition and the two choices.
    Select(Vec<Typed<'t>>),
    ElementAddress {
        source: TypeId,
        base: Typed<'t>,
        indices: Vec<Typed<'t>>,
    },
    ExtractValue {
        aggregate: Typed<'t>,
        path: Vec<u64>,
    },
    InsertValue {
        aggregate: Typed<'t>,
        element: Typed<'t>,
        path: Vec<u64>,
    },
    ExtractElement(Vec<Typed<'t>>),
    InsertElement(Vec<Typed<'t>>),
    Shuffle(Vec<Typed<'t>>),
    Allocate {
        ty: TypeId,
        count: Option<Typed<'t>>,
    },
    Load {
        ty: TypeId,
        address: Typed<'t>,
    },
    Store {
        value: Typed<'t>,
        address: Typed<'t>,
    },
    AtomicUpdate {
        op: &'t str,
        address: Typed<'t>,
        operand: Typed<'t>,
    },
    CompareExchange {
        /// The address, the expected value and the new one.
        operands: Vec<Typed<'t>>,
        /// It may fail for no reason.
        is_weak: bool,
    },
    Fence(cinch_ir::FenceScope),
    VaArg {
        list: Typed<'t>,
        ty: TypeId,
    },
    Phi {
        ty: TypeId,
        incoming: Vec<(Name, Typed<'t>)>,
    },
    Call(Call<'t>),
    /// Ties a C variable to its storage.
    Declare {
        address: Name,
        variable: NodeId,
    },
    Jump(Name),
    Branch {
        condition: Typed<'t>,
        if_true: Name,
        if_false: Name,
    },
    Switch {
        operand: Typed<'t>,
        cases: Vec<(u128, Name)>,
        default: Name,
    },
    IndirectJump {
        address: Typed<'t>,
        targets: Vec<(&'t str, Name)>,
    },
    Return(Option<Typed<'t>>),
    Unreachable,
    Unsupported(&'static str),
}

impl<'t> Operation<'t> {
    pub fn for_each_operand<'o>(&'o self, mut visit: impl FnMut(&'o Typed<'t>)) {
        match self {
            Self::Binary { left, right, .. }
            | Self::Float { left, right, .. }
            | Self::FloatRemainder { left, right }
            | Self::Compare { left, right, .. }
            | Self::FloatCompare { left, right, .. }
            | Self::InsertValue { aggregate: left, element: right, .. }
            | Self::Store { value: left, address: right }
            | Self::AtomicUpdate { address: left, operand: right, .. } => {
                [left, right].into_iter().for_each(visit);
            }
            Self::FloatNegate(only)
            | Self::Convert { operand: only, .. }
            | Self::Freeze(only)
            | Self::ExtractValue { aggregate: only, .. }
            | Self::Load { address: only, .. }
            | Self::VaArg { list: only, .. }
            | Self::Branch { condition: only, .. }
            | Self::Switch { operand: only, .. }
            | Self::IndirectJump { address: only, .. } => visit(only),
            Self::Select(all)
            | Self::ExtractElement(all)
            | Self::InsertElement(all)
            | Self::Shuffle(all)
            | Self::CompareExchange { operands: all, .. } => all.iter().for_each(visit),
            Self::ElementAddress { base, indices, .. } => [base].into_iter().chain(indices).for_each(visit),
            Self::Allocate { count: optional, .. } | Self::Return(optional) => {
                optional.iter().for_each(visit);
            }
            Self::Phi { incoming, .. } => incoming.iter().for_each(|(_, operand)| visit(operand)),
            Self::Call(call) => {
                visit(&call.callee);
                call.arguments.iter().for_each(|argument| visit(&argument.operand));
                call.bundles.iter().flat_map(|bundle| &bundle.1).for_each(visit);
            }
            Self::Fence(_)
            | Self::Declare { .. }
            | Self::Jump(_)
            | Self::Unreachable
            | Self::Unsupported(_) => {}
        }
    }
}

#[derive(Debug)]
pub struct Instruction<'t> {
    pub result: Option<Name>,
    pub operation: Operation<'t>,
    pub annotations: Annotations,
    /// In the LLVM text.
    pub line: u32,
}

impl Instruction<'_> {
    pub fn is_instrumentation(&self) -> bool {
        self.annotations.is_instrumentation
    }
}

#[derive(Debug)]
pub struct Signature<'t> {
    pub result: TypeId,
    pub parameters: Vec<(TypeId, Attributes, Option<&'t str>)>,
    pub variadic: bool,
    /// Its `debug` is the subprogram.
    pub annotations: Annotations,
}

#[derive(Debug, Default)]
pub struct Body<'t> {
    pub parameters: Vec<Name>,
    /// Each block's label and its range of `instructions`, which is never empty.
    pub blocks: Vec<(Name, Range<usize>)>,
    pub instructions: Vec<Instruction<'t>>,
    /// The tables below are indexed by name.
    pub spellings: Vec<&'t str>,
    pub(super) definitions: Vec<Option<usize>>,
    pub(super) labels: Vec<Option<usize>>,
}

impl<'t> Body<'t> {
    pub fn block_named(&self, label: Name) -> Option<usize> {
        self.labels[label.0]
    }

    pub fn block(&self, block: usize) -> &[Instruction<'t>] {
        &self.instructions[self.blocks[block].1.clone()]
    }

    /// The position of the instruction that defines the value.
    pub fn position_of(&self, operand: &Typed) -> Option<usize> {
        match operand.value {
            Value::Local(name) => self.definitions[name.0],
            _ => None,
        }
    }

    /// The instruction or the constant expression that computes the value.
    pub fn operation_of<'b>(&'b self, operand: &'b Typed<'t>) -> Option<&'b Operation<'t>> {
        match &operand.value {
            Value::Expression(operation) => Some(operation),
            _ => self.position_of(operand).map(|position| &self.instructions[position].operation),
        }
    }

    /// Looks through the casts that typed pointers need.
    pub fn uncast<'b>(&'b self, mut operand: &'b Typed<'t>) -> &'b Typed<'t> {
        // Bounded, because malformed text can define a value by itself.
        for _ in 0..8 {
            match self.operation_of(operand) {
                Some(Operation::Convert { conversion: Conversion::Bits, operand: inner, to })
                    if *to == inner.ty =>
                {
                    operand = inner;
                }
                _ => break,
            }
        }
        operand
    }
}
