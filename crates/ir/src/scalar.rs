//! Scalar types, constants and operands.

use crate::{FunctionId, GlobalId, Target, ValueId};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum FloatFormat {
    Half,
    Single,
    Double,
    /// The 80-bit `long double` of x86.
    Extended,
    Quad,
}

impl FloatFormat {
    pub fn width_bits(self) -> u32 {
        match self {
            Self::Half => 16,
            Self::Single => 32,
            Self::Double => 64,
            Self::Extended => 80,
            Self::Quad => 128,
        }
    }
}

/// The type of a value. Aggregates and vectors are split into these by the front end.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Type {
    /// An integer of 1 to 128 bits.
    Int(u8),
    Float(FloatFormat),
    Pointer,
}

impl Type {
    pub const BOOL: Self = Self::Int(1);

    pub fn width_bits(self, target: Target) -> u32 {
        match self {
            Self::Int(bits) => u32::from(bits),
            Self::Float(format) => format.width_bits(),
            Self::Pointer => target.pointer_bits(),
        }
    }

    /// How many bytes a load or a store touches.
    pub fn size_bytes(self, target: Target) -> u32 {
        self.width_bits(target).div_ceil(8)
    }
}

/// Something that has an address for the whole run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Symbol {
    Global(GlobalId),
    Function(FunctionId),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Constant {
    /// A bit pattern, zero above the type's width: an integer, an IEEE encoding, or a bare address.
    Bits(Type, u128),
    /// A pointer `offset` bytes into a symbol.
    Address { symbol: Symbol, offset: i64 },
    /// LLVM's `undef` and `poison`: a value that was never written.
    Unwritten(Type),
}

impl Constant {
    pub const NULL: Self = Self::Bits(Type::Pointer, 0);

    pub fn ty(self) -> Type {
        match self {
            Self::Bits(ty, _) | Self::Unwritten(ty) => ty,
            Self::Address { .. } => Type::Pointer,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Operand {
    Value(ValueId),
    Constant(Constant),
}
