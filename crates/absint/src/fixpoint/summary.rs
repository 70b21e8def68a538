//! What is known of the calls of each function, and of those that are being analysed.

use std::rc::Rc;

use cinch_ir::{ArgType, FunctionId};
use rustc_hash::{FxHashMap, FxHashSet};

use super::invariant::{Growing, Invariant};
use crate::log::Event;
use crate::state::State;
use crate::state::object::Class;
use crate::state::value::ObjectId;

/// The states that leave a function, without its frame. They carry its results, or the arguments of `longjmp`.
#[derive(Default)]
pub struct Outcome<'s> {
    pub returns: Vec<State<'s>>,
    pub jumps: Vec<State<'s>>,
}

/// Calls that differ in this share no summary.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Context {
    pub function: FunctionId,
    /// For each of the caller's objects, whether it is a summary, and its class.
    pub outer: Vec<(bool, Class)>,
    pub arguments: Option<Rc<[ArgType]>>,
    pub may_fail: bool,
    /// What the C library does with a format depends on every byte of it.
    pub literals: Vec<ObjectId>,
}

pub struct Summary<'s> {
    pub input: State<'s>,
    /// Without the objects that have not changed.
    pub exits: Outcome<'s>,
    /// The number of its log.
    pub log: usize,
    /// No check is open, in it or in what it calls.
    pub is_clean: bool,
    pub thresholds: Vec<i128>,
}

#[derive(Default)]
pub struct Known<'s> {
    /// Each was made for one call.
    pub latest: Vec<Rc<Summary<'s>>>,
    /// These cover the calls since the function became too costly: those that leave no check open, and any.
    pub generals: [Option<General<'s>>; 2],
    pub has_been_clean: bool,
    /// How often the first has been left as it was, since to grow would have opened a check.
    pub failures: u32,
}

pub struct General<'s> {
    pub input: Growing<'s>,
    pub summary: Option<Rc<Summary<'s>>>,
}

/// A call that is being analysed.
pub struct Active<'s> {
    pub context: Context,
    pub input: Growing<'s>,
    /// What its recursive calls are taken to give: returns, and jumps.
    pub exits: [Invariant<'s>; 2],
    pub is_recursive: bool,
    pub has_input_grown: bool,
    /// The outermost call whose exits it has taken for granted.
    pub relies_on: usize,
}

#[derive(Default)]
pub struct Summaries<'s> {
    pub known: FxHashMap<Context, Known<'s>>,
    pub active: Vec<Active<'s>>,
    pub logs: Vec<Vec<Event>>,
    /// The numbers of those with an open check.
    pub unclean: FxHashSet<usize>,
    pub work: FxHashMap<FunctionId, u64>,
}
