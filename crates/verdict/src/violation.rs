//! A confirmed violation, with the execution that leads to it.

use crate::{Fault, Location};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Violation {
    pub fault: Fault,
    /// In the user's code, even if the fault lies in a library function.
    pub location: Location,
    /// The library function in which the fault lies.
    pub library_function: Option<String>,
    /// The calls that lead to `location`, innermost first.
    pub callers: Vec<Location>,
    /// In the order of the execution; `inputs_omitted` more follow.
    pub inputs: Vec<Input>,
    pub inputs_omitted: u64,
    /// The last steps.
    pub trace: Vec<TraceStep>,
    /// More steps came before.
    pub trace_is_partial: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Input {
    /// The variable or member that received it, as a C expression.
    pub name: Option<String>,
    /// As a C literal.
    pub value: String,
    pub source: InputSource,
    pub location: Location,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum InputSource {
    /// The result of this function.
    Call(String),
    /// A parameter of the entry function, or something that one leads to.
    Parameter,
    /// Text from outside, such as standard input.
    Environment,
    /// A variable read before any write.
    Unwritten,
    /// An allocation that failed.
    Failure(String),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct TraceStep {
    pub location: Location,
    pub event: Event,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Event {
    Call { function: String },
    Return,
    Branch { taken: bool },
    Switch { value: String },
    Assign { target: String, value: String },
    Allocate { block: String, size_bytes: u64 },
    Free { block: String },
}
