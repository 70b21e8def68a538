//! What a generated client is for, and how its inputs are told apart.

use std::collections::BTreeMap;

#[derive(Clone, PartialEq, Eq)]
pub enum Goal {
    /// One call in general, with arbitrary bytes for any handle. The globals are as they start.
    Call(usize),
    /// The same, after any calls of the functions that change its globals.
    LaterCall(usize),
    /// All the calls that the handles of a family can see, in general.
    Invariant(usize),
    /// Cautious calls of these functions.
    Sequences(Vec<usize>),
}

/// A file with a function for each goal.
pub struct Program {
    pub text: String,
    pub(crate) sites: BTreeMap<u32, Site>,
}

impl Program {
    /// The function for the goal of this number.
    pub fn entry_name(number: usize) -> String {
        format!("client_{number}")
    }
}

/// What a line of a client asks for. The positions are those of slots.
#[derive(Clone)]
pub enum Site {
    /// The next call, as a position among these functions.
    Step(Vec<usize>),
    Null(usize),
    Number(usize),
    Bytes(usize),
    Destination,
}
