//! Why executions were left unexplored. Any one of these rules out `safe`.

use cinch_ir::Kind;

use crate::Location;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Stop {
    pub reason: StopReason,
    pub location: Location,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum StopReason {
    Timeout,
    WorkLimit,
    MemoryLimit,
    /// One path had so many calls and objects that it was dropped when memory was short.
    HugePath,
    Interrupted,
    SolverGaveUp,
    /// A loop or a recursion reached the user's cap.
    Unwind {
        cap: u32,
    },
    /// A model of the C library makes no longer input than this.
    CoveredUpTo {
        input: String,
        length: u64,
    },
    /// A construct with no model, by name.
    Unsupported(String),
    /// An access is aligned only if its object lies at a better address than its type promises.
    AlignedByLuck {
        align_bytes: u32,
    },
    /// Over so many threads could run at once, so their schedules were only sampled.
    ManyThreads(usize),
    /// A C library function with no model.
    LibraryCall(String),
    /// A call of a function with no body that may do more than return a number and overwrite plain data, or a
    /// suspected violation that rests on what was made up for one.
    NoBody(String),
    /// A suspected violation rests on the first value of this variable, which another function is there to set.
    NotSetUp(String),
    /// The entry is safe, but for this. With a kind, a run that a legal caller may never make has such a fault.
    Unproved(Circumstance, Option<Kind>),
    /// A modular proof fails with values that these contracts allow, and the real code was not seen to.
    WeakContract {
        contracts: String,
        fault: String,
    },
    /// A proof relies on this function's contract, which it may not keep.
    UnprovedContract {
        function: String,
        fault: Option<String>,
    },
    ContractWithNoBody(String),
    /// A fault whose kind is not checked, after which the execution has no meaning.
    UncheckedFault(Kind),
    /// A candidate violation that the concrete run did not confirm.
    ReplayFailed(Kind),
    /// A candidate violation rests on a model that allows more than the real thing does.
    InexactModel(String),
    /// A loop came back to an earlier state while termination is checked.
    MayNotEnd,
    /// The user's invariant can be false, and assertions are not checked.
    FalseInvariant,
    /// There is a violation, which the user has said is known.
    Suppressed(Kind),
    /// No engine that can prove was asked to run.
    OnlyFuzzed,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Circumstance {
    EarlierCalls,
    /// This guessed precondition is false.
    WrongGuess(String),
}

impl StopReason {
    /// Whether it has ended the whole search, and not one path.
    pub fn is_limit(&self) -> bool {
        matches!(self, Self::Timeout | Self::WorkLimit | Self::MemoryLimit | Self::Interrupted)
    }
}

impl From<StopReason> for Stop {
    fn from(reason: StopReason) -> Self {
        Self { reason, location: Location::NOWHERE }
    }
}
