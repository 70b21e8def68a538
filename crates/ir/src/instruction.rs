//! Instructions and terminators.

use crate::{
    BinaryOp, BlockId, CTypeId, CastOp, CmpXchg, CompareOp, Constant, FenceScope, FloatCompareOp, FloatOp,
    FloatUnaryOp, FunctionId, Kind, LocalId, MemFlags, Operand, Ordering, OverflowOp, Place, RmwOp,
    Signedness, Symbol, Type, UnaryOp, ValueId,
};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Block {
    pub phis: Vec<Phi>,
    pub instructions: Vec<Instruction>,
    pub terminator: Terminator,
    pub terminator_place: Option<Place>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Phi {
    pub result: ValueId,
    /// One entry for each distinct predecessor.
    pub incoming: Vec<(BlockId, Operand)>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Instruction {
    pub op: Op,
    pub place: Option<Place>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Op {
    /// Wraps. Operands and result have one integer type, but a shift's amount may have any.
    Binary {
        result: ValueId,
        op: BinaryOp,
        left: Operand,
        right: Operand,
    },
    Unary {
        result: ValueId,
        op: UnaryOp,
        operand: Operand,
    },
    /// Of two integers or two pointers.
    Compare {
        result: ValueId,
        op: CompareOp,
        left: Operand,
        right: Operand,
    },
    /// Whether the exact result lies outside the operands' type, as `__builtin_add_overflow` asks.
    Overflows {
        result: ValueId,
        op: OverflowOp,
        signedness: Signedness,
        left: Operand,
        right: Operand,
    },
    /// Rounds to nearest, ties to even.
    Float {
        result: ValueId,
        op: FloatOp,
        left: Operand,
        right: Operand,
    },
    FloatUnary {
        result: ValueId,
        op: FloatUnaryOp,
        operand: Operand,
    },
    FloatCompare {
        result: ValueId,
        op: FloatCompareOp,
        left: Operand,
        right: Operand,
    },
    /// Converts to the result's type.
    Cast {
        result: ValueId,
        op: CastOp,
        operand: Operand,
    },
    Select {
        result: ValueId,
        condition: Operand,
        if_true: Operand,
        if_false: Operand,
    },

    /// `base + index * scale`, with an index as wide as a pointer.
    Index {
        result: ValueId,
        base: Operand,
        index: Operand,
        scale_bytes: u64,
    },
    /// The address of a member of the struct at `base`. If that struct encloses the bounds that `base`
    /// was narrowed to, they are dropped, which keeps `container_of` working.
    Member {
        result: ValueId,
        base: Operand,
        offset_bytes: u64,
        record_bytes: u64,
    },
    /// `base`, confined to the member array that starts there.
    Narrow {
        result: ValueId,
        base: Operand,
        size_bytes: u64,
    },
    Load {
        result: ValueId,
        address: Operand,
        flags: MemFlags,
    },
    Store {
        address: Operand,
        value: Operand,
        flags: MemFlags,
    },
    /// Yields the old value. This and the next two do not reach the engines, since a pass expands them.
    AtomicRmw {
        result: ValueId,
        op: RmwOp,
        address: Operand,
        operand: Operand,
        flags: MemFlags,
    },
    CmpXchg(Box<CmpXchg>),
    Fence {
        ordering: Ordering,
        scope: FenceScope,
    },
    /// Copies bytes between ranges that are disjoint or, as struct assignment allows, the same.
    Copy {
        target: Operand,
        source: Operand,
        length: Operand,
        target_flags: MemFlags,
        source_flags: MemFlags,
    },
    /// Copies bytes between ranges that may overlap.
    Move {
        target: Operand,
        source: Operand,
        length: Operand,
    },
    Fill {
        target: Operand,
        byte: Operand,
        length: Operand,
    },

    /// Starts a new life of the local, with nothing written. Ends the old one, if any.
    Enter(LocalId),
    /// Starts a life of the local unless one is running, as when a `goto` enters its block.
    Resume(LocalId),
    /// Ends the local's life, if one is running.
    Leave(LocalId),
    /// The address of a memory local in its current or latest life.
    AddressOf {
        result: ValueId,
        local: LocalId,
    },
    Get {
        result: ValueId,
        local: LocalId,
    },
    Set {
        local: LocalId,
        value: Operand,
    },
    /// An `alloca` or a variable-length array: lives until a `StackRestore` or the return.
    StackAllocate {
        result: ValueId,
        count: Operand,
        element_bytes: u64,
        align_bytes: u32,
        name: Option<String>,
        ty: Option<CTypeId>,
    },
    /// A pointer-typed token for the stack allocations made so far.
    StackSave {
        result: ValueId,
    },
    StackRestore {
        token: Operand,
    },

    Call(Box<Call>),
    /// Each `list` is the address of a `va_list`.
    VaStart {
        list: Operand,
    },
    VaEnd {
        list: Operand,
    },
    VaCopy {
        target: Operand,
        source: Operand,
    },
    /// Advances the list, and yields the address of the argument.
    VaArg {
        result: ValueId,
        list: Operand,
        ty: ArgType,
    },

    Check(Check),
    Gap(Gap),
}

/// Something with no model, past which a run can go on. A run that meets one rules out `safe`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Gap {
    /// Completes "cinch has no model of".
    pub what: String,
    /// The run may differ from a real one from here on, so that a later violation proves nothing.
    pub doubts_violations: bool,
}

/// A condition that C leaves undefined, tested just before the operation that needs it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Check {
    /// Signed arithmetic stays in its type. Negation is a subtraction from zero.
    NoOverflow {
        op: OverflowOp,
        left: Operand,
        right: Operand,
    },
    /// Not the least integer divided by -1.
    QuotientFits {
        left: Operand,
        right: Operand,
    },
    /// A signed `left << amount` stays in its type. Holds for any amount that is out of range.
    ShiftFits {
        left: Operand,
        amount: Operand,
    },
    /// The float, truncated, fits the integer type.
    FloatFits {
        operand: Operand,
        width_bits: u8,
        signedness: Signedness,
    },
    NonZeroDivisor {
        divisor: Operand,
    },
    /// `0 <= amount < width_bits`; `signedness` is the amount's.
    ShiftAmount {
        amount: Operand,
        signedness: Signedness,
        width_bits: u8,
    },
    /// `index < length`, unsigned and of one type: a subscript of an array whose length is declared.
    InBounds {
        index: Operand,
        length: Operand,
    },
    /// The address is a multiple of `align_bytes`. It follows its access, so that an invalid access is reported as that.
    Aligned {
        address: Operand,
        align_bytes: u32,
    },
    /// Any other condition. The message says what is wrong if it is false.
    Holds {
        condition: Operand,
        kind: Kind,
        message: String,
    },
    /// A fault in a constant expression that the compiler folded away.
    Folded {
        kind: Kind,
        message: String,
    },
}

impl Gap {
    /// One past which a run is still one that can really happen.
    pub fn partial(what: impl Into<String>) -> Self {
        Self { what: what.into(), doubts_violations: false }
    }

    pub fn doubtful(what: impl Into<String>) -> Self {
        Self { what: what.into(), doubts_violations: true }
    }
}

impl Call {
    /// Absent for a call through a pointer.
    pub fn direct_callee(&self) -> Option<FunctionId> {
        match self.callee {
            Operand::Constant(Constant::Address { symbol: Symbol::Function(function), offset: 0 }) => {
                Some(function)
            }
            Operand::Constant(_) | Operand::Value(_) => None,
        }
    }

    /// The scalars that it passes, in order, with those for `...`.
    pub fn actuals(&self) -> Vec<Operand> {
        let mut actuals = self.arguments.clone();
        for argument in &self.variadic {
            match &argument.source {
                VarArgSource::Pieces(pieces) => actuals.extend(pieces.iter().map(|piece| piece.1)),
                VarArgSource::Memory(address) => actuals.push(*address),
            }
        }
        actuals
    }
}

impl Check {
    pub fn kind(&self) -> Kind {
        match self {
            Self::NoOverflow { .. }
            | Self::QuotientFits { .. }
            | Self::ShiftFits { .. }
            | Self::FloatFits { .. } => Kind::Overflow,
            Self::NonZeroDivisor { .. } => Kind::DivisionByZero,
            Self::ShiftAmount { .. } => Kind::Shift,
            Self::InBounds { .. } => Kind::InvalidDeref,
            Self::Aligned { .. } => Kind::Misaligned,
            Self::Holds { kind, .. } | Self::Folded { kind, .. } => *kind,
        }
    }
}

/// Arguments and results need not match the callee's, because old C calls without a prototype.
/// A struct passed in memory is a pointer here, and the callee copies it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Call {
    pub results: Vec<ValueId>,
    pub callee: Operand,
    pub arguments: Vec<Operand>,
    /// What is passed to `...`, one entry for each C argument.
    pub variadic: Vec<VarArg>,
    pub pointee: Pointee,
}

/// What is known of the memory that a call hands out.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Pointee {
    /// The type of its elements; never `void`.
    pub ty: Option<CTypeId>,
    /// The call's number among the allocation sites.
    pub site: Option<u32>,
    /// The calling function passes it on untyped, so that its own caller is the site.
    pub is_passed_on: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct VarArg {
    pub ty: ArgType,
    pub source: VarArgSource,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum VarArgSource {
    /// Scalars at byte offsets of the argument: one, unless the calling convention split it.
    Pieces(Vec<(u32, Operand)>),
    /// The address of the argument's bytes.
    Memory(Operand),
}

/// What the caller and `va_arg` must agree on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ArgType {
    pub class: ArgClass,
    /// `sizeof` the C type.
    pub size_bytes: u32,
    pub align_bytes: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ArgClass {
    Integer,
    Pointer,
    Float,
    /// A struct, a union, a vector or a complex number.
    Aggregate,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Terminator {
    Jump(BlockId),
    Branch {
        condition: Operand,
        if_true: BlockId,
        if_false: BlockId,
    },
    Switch {
        operand: Operand,
        cases: Vec<(u128, BlockId)>,
        default: BlockId,
    },
    Return(Vec<Operand>),
    /// `__builtin_unreachable`, or the place after a call that does not return.
    Unreachable,
    /// A construct with no model, such as "inline assembly". Reaching it gives `unknown`.
    Unsupported(String),
}

impl Op {
    /// The values that the operation defines.
    pub fn results(&self) -> &[ValueId] {
        match self {
            Self::Binary { result, .. }
            | Self::Unary { result, .. }
            | Self::Compare { result, .. }
            | Self::Overflows { result, .. }
            | Self::Float { result, .. }
            | Self::FloatUnary { result, .. }
            | Self::FloatCompare { result, .. }
            | Self::Cast { result, .. }
            | Self::Select { result, .. }
            | Self::Index { result, .. }
            | Self::Member { result, .. }
            | Self::Narrow { result, .. }
            | Self::Load { result, .. }
            | Self::AtomicRmw { result, .. }
            | Self::AddressOf { result, .. }
            | Self::Get { result, .. }
            | Self::StackAllocate { result, .. }
            | Self::StackSave { result }
            | Self::VaArg { result, .. } => std::slice::from_ref(result),
            Self::Call(call) => &call.results,
            Self::CmpXchg(exchange) => &exchange.results,
            Self::Store { .. }
            | Self::Fence { .. }
            | Self::Copy { .. }
            | Self::Move { .. }
            | Self::Fill { .. }
            | Self::Enter(_)
            | Self::Resume(_)
            | Self::Leave(_)
            | Self::Set { .. }
            | Self::StackRestore { .. }
            | Self::VaStart { .. }
            | Self::VaEnd { .. }
            | Self::VaCopy { .. }
            | Self::Check(_)
            | Self::Gap(_) => &[],
        }
    }
}

impl ArgType {
    /// How a scalar is passed to `...` when nothing more is known of its C type.
    pub fn of_scalar(ty: Type, target: crate::Target) -> Self {
        let slot_bytes = target.pointer_bits() / 8;
        let class = match ty {
            Type::Int(_) => ArgClass::Integer,
            Type::Float(_) => ArgClass::Float,
            Type::Pointer => ArgClass::Pointer,
        };
        let size_bytes = match ty.size_bytes(target) {
            10 => 10u32.next_multiple_of(slot_bytes),
            size => size.next_power_of_two(),
        };
        let align_bytes = if slot_bytes == 4 { size_bytes.min(4) } else { size_bytes };
        Self { class, size_bytes, align_bytes }
    }
}
