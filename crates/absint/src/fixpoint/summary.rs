//! What is known of the calls of each function, and of those that are being analysed.

use std::collections::BTreeSet;
use std::rc::Rc;

use cinch_ir::{ArgType, FunctionId, Kind};
use cinch_verdict::Location;
use rustc_hash::FxHashMap;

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
    /// For each of the caller's objects, whether it is a summary, its class, and the size of a node.
    pub outer: Vec<(bool, Class, Option<i128>)>,
    pub arguments: Option<Rc<[ArgType]>>,
    pub may_fail: bool,
    /// What the C library does with a format depends on every byte of it.
    pub literals: Vec<ObjectId>,
    /// And on where it stands in that, and in the arguments.
    pub cursors: Vec<i128>,
    /// The size of each large struct that an argument points into, and where. A write at any of several places would blur it.
    pub members: Vec<(i128, i128)>,
}

pub struct Summary<'s> {
    pub input: State<'s>,
    /// Without the objects that have not changed.
    pub exits: Outcome<'s>,
    pub record: usize,
    pub thresholds: Vec<i128>,
}

#[derive(Default)]
pub struct Known<'s> {
    /// Each was made for one call.
    pub latest: Vec<Rc<Summary<'s>>>,
    /// These cover the calls since the function became too costly: those that add no flaw, and later any.
    pub generals: [Option<General<'s>>; 2],
    /// The least of any summary that was made for one call.
    pub least_flaw: Option<Flaw>,
    /// How often one has been left as it was, since to grow would have given it a flaw.
    pub failures: u32,
}

pub struct General<'s> {
    pub hypothesis: Hypothesis<'s>,
    pub summary: Rc<Summary<'s>>,
}

/// What a recursive call is taken to be given, and to give. It is kept, so that a recursion within another does not
/// start from nothing in each pass.
#[derive(Clone)]
pub struct Hypothesis<'s> {
    pub input: Growing<'s>,
    /// Returns, and jumps. They speak of the input's symbols.
    pub exits: [Invariant<'s>; 2],
}

/// A call that is being analysed.
pub struct Active<'s> {
    pub context: Context,
    pub hypothesis: Hypothesis<'s>,
    pub record: usize,
    /// The work before it.
    pub started: u64,
    pub has_input_grown: bool,
    /// The hypothesis of a call within it has grown, and has left it to this one to make the next pass.
    pub is_disturbed: bool,
    /// The depths of the calls whose hypotheses it has used. Its own is one if it is recursive.
    pub relies_on: BTreeSet<usize>,
    /// The records whose deepest such call is this one.
    dependents: Vec<usize>,
}

/// What keeps a call from being proved, with all that it calls.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Flaw {
    /// Something with no model.
    has_stop: bool,
    open_count: usize,
}

impl Flaw {
    /// No more open checks are counted.
    pub const ANY_CHECKS: Self = Self { has_stop: false, open_count: 64 };
}

/// What the analysis of one call has met.
#[derive(Default)]
pub struct Record {
    pub log: Vec<Event>,
    pub flaw: Flaw,
    open: Vec<(Location, Kind)>,
    /// As for an active call. It is final once there is none.
    relies_on: BTreeSet<usize>,
    /// A hypothesis that it has used has changed since.
    pub is_void: bool,
}

#[derive(Default)]
pub struct Summaries<'s> {
    pub known: FxHashMap<Context, Known<'s>>,
    pub active: Vec<Active<'s>>,
    pub records: Vec<Record>,
    pub work: FxHashMap<FunctionId, u64>,
}

impl Context {
    /// Whether it has so many single nodes of one type that joins must have mixed up a list.
    pub fn has_unravelled(&self) -> bool {
        const MOST_NODES: usize = 4;
        let nodes = || self.outer.iter().filter_map(|&(is_summary, _, size)| size.filter(|_| !is_summary));
        nodes().any(|size| nodes().filter(|&other| other == size).count() > MOST_NODES)
    }
}

impl<'s> Hypothesis<'s> {
    pub fn new(input: State<'s>) -> Self {
        Self { input: Growing::new(input), exits: Default::default() }
    }

    /// For one whose input has grown.
    pub fn renew(&mut self) {
        self.input.state.compact(false);
        self.exits = Default::default();
    }
}

impl<'s> Summaries<'s> {
    pub fn begin(&mut self, context: Context, hypothesis: Hypothesis<'s>, started: u64) {
        let (record, (relies_on, dependents)) = (self.records.len(), Default::default());
        self.records.push(Record::default());
        self.active.push(Active {
            context,
            hypothesis,
            record,
            started,
            has_input_grown: false,
            is_disturbed: false,
            relies_on,
            dependents,
        });
    }

    /// For the innermost call, whose hypothesis has changed.
    pub fn repeat(&mut self) {
        for record in self.active.last_mut().into_iter().flat_map(|active| active.dependents.drain(..)) {
            self.records[record] = Record { is_void: true, ..Record::default() };
        }
    }

    /// Tells whether an outer call of the same recursion will make the next pass in place of the innermost.
    pub fn defer(&mut self) -> bool {
        let Some((innermost, outer)) = self.active.split_last_mut() else { return false };
        let root = innermost.relies_on.first().and_then(|&depth| outer.get_mut(depth));
        root.map(|root| root.is_disturbed = true).is_some()
    }

    /// For the innermost call, whose hypothesis has held or is deferred. What has used that now rests on what the call itself does.
    pub fn end(&mut self, log: Vec<Event>) -> (Hypothesis<'s>, usize) {
        let Active { hypothesis, record, relies_on, dependents, .. } =
            self.active.pop().expect("it has begun");
        self.records[record] = self.record_of(log);
        for number in dependents.into_iter().chain([record]) {
            let own = &mut self.records[number].relies_on;
            own.extend(&relies_on);
            own.remove(&self.active.len());
            own.last().into_iter().for_each(|&deepest| self.active[deepest].dependents.push(number));
        }
        (hypothesis, record)
    }

    fn record_of(&self, log: Vec<Event>) -> Record {
        let (mut open, mut has_stop) = (BTreeSet::new(), false);
        for event in &log {
            match *event {
                Event::Call(inner, _) => {
                    open.extend(&self.records[inner].open);
                    has_stop |= self.records[inner].flaw.has_stop;
                }
                Event::Check { location, kind, is_proved: false } => _ = open.insert((location, kind)),
                Event::Stop(..) | Event::Gap(..) => has_stop = true,
                _ => {}
            }
        }
        let open: Vec<_> = open.into_iter().take(Flaw::ANY_CHECKS.open_count).collect();
        Record { flaw: Flaw { has_stop, open_count: open.len() }, open, log, ..Record::default() }
    }

    /// Gives up the calls from this depth on, with all that has been found since the record was the next.
    pub fn abandon(&mut self, depth: usize, first_record: usize) {
        self.active.truncate(depth);
        self.records[first_record..].fill_with(|| Record { is_void: true, ..Record::default() });
    }

    /// Notes that the running call uses a summary.
    pub fn rely_on(&mut self, record: usize) {
        if let Some(running) = self.active.last_mut() {
            running.relies_on.extend(&self.records[record].relies_on);
        }
    }
}
