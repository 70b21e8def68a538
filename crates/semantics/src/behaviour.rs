//! The operations that the interpreter carries out in place of a function's body.

use cinch_ir::{FloatFormat, Kind};

use crate::options::Bodyless;

/// That of `max_align_t`, in both data models.
pub const BLOCK_ALIGNMENT: u32 = 16;
pub const PAGE_ALIGNMENT: u32 = 4096;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Behaviour {
    Body,
    Malloc,
    Calloc,
    Realloc,
    AlignedAlloc,
    Free,
    Alloca,
    Copy(Overlap),
    Fill,
    Abort,
    Exit,
    ExitAtOnce,
    AtExit,
    SetJump,
    LongJump,
    /// `reach_error` and its kin: the call itself is the failure.
    Error,
    /// What `assert` calls, with the text of the condition at this position.
    AssertFail(usize),
    /// `assert` itself, where it is no macro.
    Assert,
    /// That of a verifier, which stands for a call of the error function.
    VerifierAssert,
    /// An assertion that is also a hint for proofs.
    Invariant,
    Assume,
    /// An arbitrary value that the report lists.
    Nondet,
    /// The same, but 0 or 1 whatever type the program declares for it.
    NondetBool,
    /// The same for a struct, which comes back through the first argument.
    NondetStruct,
    /// Precedes a `volatile` read, and changes the bytes if something outside the run can.
    Refresh,
    /// Says that another function is there to set this global.
    NoteUnset,
    /// Equal arguments give equal results.
    Uninterpreted,
    EntryParameter,
    Primitive(Primitive),
    /// What the front end leaves to keep `sizeof` and element types.
    Size(SizePrimitive),
    Thread(ThreadPrimitive),
    /// A function of the C library that has no model.
    Unmodelled,
    /// Any other function with no body.
    External(Bodyless),
}

impl Behaviour {
    /// The violations that can be reported at a call, apart from races and from arguments that were never written.
    pub fn kinds(self) -> &'static [Kind] {
        use {Behaviour::*, Kind::*};
        match self {
            Malloc | Calloc | AlignedAlloc => &[MemoryLeak, UnfreedAtExit, AllocSize],
            Realloc => &[MemoryLeak, UnfreedAtExit, AllocSize, InvalidFree],
            Free => &[InvalidFree],
            Alloca => &[AllocSize],
            Copy(_) | Fill | SetJump | NondetStruct => &[InvalidDeref],
            LongJump => &[InvalidDeref, Nontermination],
            Error | AssertFail(_) | Assert | VerifierAssert | Invariant => &[Assertion],
            Primitive(primitive) => primitive.kinds(),
            Thread(ThreadPrimitive::BeginAtomic | ThreadPrimitive::BeginWeakAtomic) => &[Deadlock],
            Thread(_) => &[InvalidDeref, InvalidArgument, Misaligned, Uninitialized, Deadlock, ProcessLeak],
            Body
            | Behaviour::Abort
            | Exit
            | ExitAtOnce
            | AtExit
            | Assume
            | Nondet
            | NondetBool
            | Refresh
            | NoteUnset
            | Uninterpreted
            | EntryParameter
            | Size(_)
            | Unmodelled
            | External(_) => &[],
        }
    }

    /// Whether it may look into an object other than by a checked access. A shape analysis then unfolds it first.
    pub fn may_inspect_objects(self) -> bool {
        use Behaviour::*;
        match self {
            Primitive(_) | Thread(_) | External(_) | NondetStruct | Refresh | Uninterpreted | SetJump
            | LongJump => true,
            Body | Malloc | Calloc | Realloc | AlignedAlloc | Free | Alloca | Copy(_) | Fill | Abort
            | Exit | ExitAtOnce | AtExit | Error | AssertFail(_) | Assert | VerifierAssert | Invariant
            | Assume | Nondet | NondetBool | NoteUnset | EntryParameter | Size(_) | Unmodelled => false,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SizePrimitive {
    Of,
    Offset,
    /// An enumerator, and its definition evaluated again where a name in it may mean something else.
    Again,
    /// It writes too, but only formulas: no bit changes, and the call is never dropped.
    Restore,
}

/// What `runtime/primitives.h` declares, without the prefix.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Primitive {
    Choose,
    Select,
    /// Any truth, such that its first argument holds for all values of the others if it is true.
    ForAll,
    Havoc,
    HavocOutside,
    MakeInput,
    Create,
    CreatePages,
    CreateLike,
    MakeReadOnly,
    Destroy,
    RequireReadable,
    RequireWritable,
    Span,
    CommonSpan,
    Peek,
    LastPosition,
    PartOfInteger,
    ObjectSize,
    ObjectOffset,
    ObjectNumber,
    SameObject,
    IsOnHeap,
    CanRead,
    CanWrite,
    Output,
    OutputBytes,
    BadFormat,
    Fail,
    Checks,
    Unsupported,
    OpaqueAssembly,
    Gap,
    ResourceFails,
    CoveredUpTo,
    NoteAssumption,
    IsLibraryIdeal,
    ReadsErrorState,
    NoteBytes,
    NoteInteger,
    NoteDouble,
    NoteFailure,
    InexactIf,
    Libm,
    PrintDouble,
    ParseFloat(FloatFormat),
}

impl Primitive {
    fn kinds(self) -> &'static [Kind] {
        use Primitive::*;
        match self {
            Havoc | HavocOutside | MakeInput | CreateLike | MakeReadOnly | Destroy | RequireReadable
            | RequireWritable => &[Kind::InvalidDeref],
            Span | CommonSpan | Peek | LastPosition | PartOfInteger | OutputBytes | PrintDouble
            | ParseFloat(_) => &[Kind::InvalidDeref, Kind::Uninitialized],
            BadFormat => &[Kind::Vararg],
            // Its first argument tells which.
            Fail => &Kind::ALL,
            Choose | Select | ForAll | SameObject | Create | CreatePages | ObjectSize | ObjectOffset
            | ObjectNumber | IsOnHeap | CanRead | CanWrite | Output | Checks | Unsupported
            | OpaqueAssembly | Gap | ResourceFails | CoveredUpTo | NoteAssumption | IsLibraryIdeal
            | ReadsErrorState | NoteBytes | NoteInteger | NoteDouble | NoteFailure | InexactIf | Libm => &[],
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ThreadPrimitive {
    Spawn,
    NextThread,
    OwnId,
    Join,
    Detach,
    IsJoinable,
    HasEnded,
    Exit,
    LeaveOthersBehind,
    NoteHandler,
    BeginAtomic,
    BeginWeakAtomic,
    EndAtomic,
    InterruptAtomic,
    /// The outcome of a weak compare-and-exchange: its argument, or false.
    Weaken,
    Block,
    LoadAtomically,
    StoreAtomically,
    Lock,
    LockAgain,
    TryLock,
    Unlock,
    ResetLock,
    IsInUse,
    IsGiven,
    Mark,
    SetMark,
    CountHolds,
    Enlist,
    Sleep,
    Wake,
    SetOwner,
    OwnerOf,
    RequireNoBlocks,
}

/// How far the two ranges of a copy may overlap.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Overlap {
    Never,
    /// Only completely, as when a struct is assigned to itself.
    Exactly,
    Freely,
}
