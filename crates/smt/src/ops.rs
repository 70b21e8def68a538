//! The operators of the term language.

/// Operators with the semantics of SMT-LIB, so division by zero and long shifts are defined.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum BinaryOp {
    Add,
    Sub,
    Mul,
    UDiv,
    SDiv,
    URem,
    SRem,
    And,
    Or,
    Xor,
    Shl,
    LShr,
    AShr,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum CompareOp {
    Eq,
    Ne,
    ULt,
    ULe,
    SLt,
    SLe,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum OverflowOp {
    SignedAdd,
    SignedSub,
    SignedMul,
    UnsignedAdd,
    UnsignedSub,
    UnsignedMul,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum FloatFormat {
    Half,
    Single,
    Double,
    /// The 80 bits of the x87. As there, a non-zero exponent with a clear integer bit is a NaN.
    Extended,
    Quad,
}

/// Rounds to nearest, ties to even. A NaN result is always the positive quiet NaN with no payload.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum FloatOp {
    Add,
    Sub,
    Mul,
    Div,
}

/// All but `Unordered` are false if an operand is a NaN.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum FloatCompareOp {
    Eq,
    Lt,
    Le,
    Unordered,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Conversion {
    FloatToFloat {
        from: FloatFormat,
        to: FloatFormat,
    },
    IntToFloat {
        signed: bool,
        from_bits: u32,
        to: FloatFormat,
    },
    /// Rounds towards zero. Gives zero if the result does not fit.
    FloatToInt {
        signed: bool,
        from: FloatFormat,
        to_bits: u32,
    },
    /// One bit: whether the float is finite and, rounded towards zero, fits the integer type.
    FitsInt {
        signed: bool,
        from: FloatFormat,
        to_bits: u32,
    },
}

impl BinaryOp {
    pub(crate) const ALL: [Self; 13] = {
        use BinaryOp::*;
        [Add, Sub, Mul, UDiv, SDiv, URem, SRem, And, Or, Xor, Shl, LShr, AShr]
    };

    pub(crate) fn commutes(self) -> bool {
        matches!(self, Self::Add | Self::Mul | Self::And | Self::Or | Self::Xor)
    }
}

impl CompareOp {
    pub(crate) const ALL: [Self; 6] = [Self::Eq, Self::Ne, Self::ULt, Self::ULe, Self::SLt, Self::SLe];
}

impl OverflowOp {
    pub(crate) const ALL: [Self; 6] = {
        use OverflowOp::*;
        [SignedAdd, SignedSub, SignedMul, UnsignedAdd, UnsignedSub, UnsignedMul]
    };

    pub(crate) fn is_signed(self) -> bool {
        matches!(self, Self::SignedAdd | Self::SignedSub | Self::SignedMul)
    }

    /// The operation whose overflow this tests.
    pub(crate) fn operation(self) -> BinaryOp {
        match self {
            Self::SignedAdd | Self::UnsignedAdd => BinaryOp::Add,
            Self::SignedSub | Self::UnsignedSub => BinaryOp::Sub,
            Self::SignedMul | Self::UnsignedMul => BinaryOp::Mul,
        }
    }
}

impl FloatOp {
    pub(crate) const ALL: [Self; 4] = [Self::Add, Self::Sub, Self::Mul, Self::Div];
}

impl FloatCompareOp {
    pub(crate) const ALL: [Self; 4] = [Self::Eq, Self::Lt, Self::Le, Self::Unordered];
}

impl FloatFormat {
    pub(crate) const ALL: [Self; 5] = [Self::Half, Self::Single, Self::Double, Self::Extended, Self::Quad];

    #[inline]
    pub const fn width_bits(self) -> u32 {
        match self {
            Self::Half => 16,
            Self::Single => 32,
            Self::Double => 64,
            Self::Extended => 80,
            Self::Quad => 128,
        }
    }

    pub(crate) const fn exponent_bits(self) -> u32 {
        match self {
            Self::Half => 5,
            Self::Single => 8,
            Self::Double => 11,
            Self::Extended | Self::Quad => 15,
        }
    }

    /// The length of the significand, with its integer bit.
    pub(crate) const fn precision_bits(self) -> u32 {
        match self {
            Self::Half => 11,
            Self::Single => 24,
            Self::Double => 53,
            Self::Extended => 64,
            Self::Quad => 113,
        }
    }

    pub(crate) const fn bias(self) -> i128 {
        (1 << (self.exponent_bits() - 1)) - 1
    }

    #[inline]
    pub(crate) const fn infinity(self) -> u128 {
        (1 << (self.width_bits() - 1)) - (1 << (self.precision_bits() - 1))
    }

    #[inline]
    pub(crate) const fn nan(self) -> u128 {
        self.infinity() | 1 << (self.precision_bits() - 2)
    }
}

impl Conversion {
    pub(crate) fn operand_bits(self) -> u32 {
        match self {
            Self::IntToFloat { from_bits, .. } => from_bits,
            Self::FloatToFloat { from, .. } | Self::FloatToInt { from, .. } | Self::FitsInt { from, .. } => {
                from.width_bits()
            }
        }
    }

    pub(crate) fn result_bits(self) -> u32 {
        match self {
            Self::FloatToFloat { to, .. } | Self::IntToFloat { to, .. } => to.width_bits(),
            Self::FloatToInt { to_bits, .. } => to_bits,
            Self::FitsInt { .. } => 1,
        }
    }
}
