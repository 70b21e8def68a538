//! The kinds of violation, under the names that the command line and reports use.

use std::fmt;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Kind {
    Assertion,
    InvalidDeref,
    InvalidFree,
    MemoryLeak,
    UnfreedAtExit,
    Overflow,
    DivisionByZero,
    Shift,
    Uninitialized,
    Vararg,
    AllocSize,
    DataRace,
    Deadlock,
    Nontermination,
    ProcessLeak,
    Abort,
    Misaligned,
    StackOverflow,
    InvalidArgument,
    InvalidValue,
    PointerArithmetic,
    UnrelatedPointers,
    UnsignedOverflow,
    Conversion,
    FloatOverflow,
    Nan,
}

impl Kind {
    pub const ALL: [Self; 26] = [
        Self::Assertion,
        Self::InvalidDeref,
        Self::InvalidFree,
        Self::MemoryLeak,
        Self::UnfreedAtExit,
        Self::Overflow,
        Self::DivisionByZero,
        Self::Shift,
        Self::Uninitialized,
        Self::Vararg,
        Self::AllocSize,
        Self::DataRace,
        Self::Deadlock,
        Self::Nontermination,
        Self::ProcessLeak,
        Self::Abort,
        Self::Misaligned,
        Self::StackOverflow,
        Self::InvalidArgument,
        Self::InvalidValue,
        Self::PointerArithmetic,
        Self::UnrelatedPointers,
        Self::UnsignedOverflow,
        Self::Conversion,
        Self::FloatOverflow,
        Self::Nan,
    ];

    /// Those that cost nothing unless they are asked for, since a file is then translated with their checks.
    pub const STRICT: [Self; 6] = [
        Self::PointerArithmetic,
        Self::UnrelatedPointers,
        Self::UnsignedOverflow,
        Self::Conversion,
        Self::FloatOverflow,
        Self::Nan,
    ];

    pub fn name(self) -> &'static str {
        match self {
            Self::Assertion => "assertion",
            Self::InvalidDeref => "invalid-deref",
            Self::InvalidFree => "invalid-free",
            Self::MemoryLeak => "memory-leak",
            Self::UnfreedAtExit => "unfreed-at-exit",
            Self::Overflow => "overflow",
            Self::DivisionByZero => "division-by-zero",
            Self::Shift => "shift",
            Self::Uninitialized => "uninitialized",
            Self::Vararg => "vararg",
            Self::AllocSize => "alloc-size",
            Self::DataRace => "data-race",
            Self::Deadlock => "deadlock",
            Self::Nontermination => "nontermination",
            Self::ProcessLeak => "process-leak",
            Self::Abort => "abort",
            Self::Misaligned => "misaligned",
            Self::StackOverflow => "stack-overflow",
            Self::InvalidArgument => "invalid-argument",
            Self::InvalidValue => "invalid-value",
            Self::PointerArithmetic => "pointer-arithmetic",
            Self::UnrelatedPointers => "unrelated-pointers",
            Self::UnsignedOverflow => "unsigned-overflow",
            Self::Conversion => "conversion",
            Self::FloatOverflow => "float-overflow",
            Self::Nan => "nan",
        }
    }

    pub fn from_name(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|kind| kind.name() == name)
    }
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct KindSet(u32);

impl KindSet {
    /// What is checked unless the user says otherwise.
    pub fn standard() -> Self {
        let optional = [Kind::UnfreedAtExit, Kind::AllocSize, Kind::Nontermination, Kind::ProcessLeak];
        Kind::ALL
            .into_iter()
            .filter(|kind| !optional.contains(kind) && !Kind::STRICT.contains(kind))
            .collect()
    }

    #[inline]
    pub fn contains(self, kind: Kind) -> bool {
        self.0 & (1 << kind as u32) != 0
    }

    #[must_use]
    pub fn with(self, kind: Kind) -> Self {
        Self(self.0 | 1 << kind as u32)
    }

    #[must_use]
    pub fn union(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    #[must_use]
    pub fn without(self, kind: Kind) -> Self {
        Self(self.0 & !(1 << kind as u32))
    }

    pub fn iter(self) -> impl Iterator<Item = Kind> {
        Kind::ALL.into_iter().filter(move |&kind| self.contains(kind))
    }
}

impl FromIterator<Kind> for KindSet {
    fn from_iter<I: IntoIterator<Item = Kind>>(kinds: I) -> Self {
        kinds.into_iter().fold(Self::default(), Self::with)
    }
}
