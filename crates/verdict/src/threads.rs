//! What goes wrong between threads. They are numbered in the order of their start, and the first is 0.

use crate::{Location, ObjectInfo};

/// Some bytes of an object.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Part {
    pub object: ObjectInfo,
    pub offset: u64,
    /// The members and subscripts that lead there, if the object's type is known.
    pub path: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Action {
    Read,
    Write,
    Free,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct RacingAccess {
    pub thread: u32,
    pub action: Action,
    pub is_atomic: bool,
    pub size_bytes: u64,
    pub location: Location,
}

/// Two accesses that can each be the next step.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Race {
    /// The first byte that both touch.
    pub part: Part,
    pub common_bytes: u64,
    pub running: RacingAccess,
    pub waiting: RacingAccess,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Awaited {
    /// A holder that is not listed has ended and was joined.
    Lock {
        lock: Part,
        holders: Vec<u32>,
    },
    Signal(Part),
    EndOf(u32),
    /// Completes "waits for".
    Other(String),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Wait {
    pub thread: u32,
    pub awaited: Awaited,
    pub location: Location,
}
