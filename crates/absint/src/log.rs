//! What a pass has met. A pass that turns out not to be the last is struck from the log.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use cinch_ir::invariants::Invariants;
use cinch_ir::{BlockId, FunctionId, Kind, Module, ValueId};
use cinch_verdict::{Checks, Lessons, Location, Stop, StopReason};
use rustc_hash::FxHashSet;

use crate::invariants::{Holding, Snapshot};

/// A location is [`Location::NOWHERE`] in a summary of the C library, where it is that of the user's call.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Event {
    Check {
        location: Location,
        kind: Kind,
        is_proved: bool,
    },
    Leak,
    /// The analysis goes on past it, but proves nothing of the real program.
    Gap(Rc<StopReason>, Location),
    /// The analysis has dropped the path.
    Stop(Rc<StopReason>, Location),
    /// All that the summary with this number has met.
    Call(usize, Location),
    Snapshot(Rc<Snapshot>),
    /// A value of a watched function has the bits of a number between these two.
    Range(FunctionId, ValueId, (i128, i128)),
    External(FunctionId),
    /// A function with no body was lent an object, or a `volatile` one was read.
    Lending(FunctionId),
    VolatileRead(Location),
    Assumption(Rc<str>),
    Guess(Rc<str>),
    SparedFailure,
    CertainAllocation,
    Assertion,
    Exit,
    Abort,
}

/// What holds of every execution, up to its first failure.
#[derive(Default)]
pub struct Findings {
    pub checks: Checks,
    /// What may be reached and has no model. Any one rules out a proof.
    pub gaps: BTreeSet<Stop>,
    /// Paths were dropped there, so that the checks say nothing either.
    pub stops: BTreeSet<Stop>,
    pub external_calls: BTreeSet<FunctionId>,
    pub assumptions: BTreeSet<String>,
    pub lessons: Lessons,
    /// The options kept an allocation from failing.
    pub has_certain_allocation: bool,
    pub reaches_assertion: bool,
    pub reaches_exit: bool,
    pub reaches_abort: bool,
    snapshots: BTreeMap<(FunctionId, BlockId), Vec<Rc<Snapshot>>>,
    ranges: BTreeMap<FunctionId, BTreeMap<ValueId, (i128, i128)>>,
}

impl Findings {
    /// `log_of` gives that of a summary, and `name_of` a function's name.
    pub(crate) fn of<'l>(
        log: &'l [Event],
        log_of: impl Fn(usize) -> &'l [Event],
        name_of: impl Fn(FunctionId) -> String,
    ) -> Self {
        let (mut findings, mut seen) = (Self::default(), FxHashSet::default());
        let (mut pending, mut may_leak, mut lender, mut volatile_read) =
            (vec![(log, Location::NOWHERE)], false, None, None);
        while let Some((events, call)) = pending.pop() {
            let at = |location: Location| if location == Location::NOWHERE { call } else { location };
            let stop =
                |reason: &StopReason, location| Stop { reason: reason.clone(), location: at(location) };
            for event in events {
                match *event {
                    Event::Check { location, kind, is_proved } => {
                        findings.checks.note(kind, at(location), is_proved)
                    }
                    Event::Leak => may_leak = true,
                    Event::Gap(ref reason, location) => _ = findings.gaps.insert(stop(reason, location)),
                    Event::Stop(ref reason, location) => _ = findings.stops.insert(stop(reason, location)),
                    Event::Call(summary, location) => {
                        let Location { function, place } = at(location);
                        pending.extend(
                            seen.insert((summary, function, place)).then(|| (log_of(summary), at(location))),
                        );
                    }
                    Event::Snapshot(ref own) => {
                        findings.snapshots.entry(own.place).or_default().push(own.clone())
                    }
                    Event::Range(function, value, (low, high)) => {
                        let known =
                            findings.ranges.entry(function).or_default().entry(value).or_insert((low, high));
                        *known = (known.0.min(low), known.1.max(high));
                    }
                    Event::External(function) => _ = findings.external_calls.insert(function),
                    Event::Lending(function) => lender = Some(function),
                    Event::VolatileRead(location) => volatile_read = Some(at(location)),
                    Event::Assumption(ref text) => _ = findings.assumptions.insert(text.to_string()),
                    Event::Guess(ref text) => _ = findings.lessons.guesses.insert(text.to_string()),
                    Event::SparedFailure => findings.lessons.has_spared_failure = true,
                    Event::CertainAllocation => findings.has_certain_allocation = true,
                    Event::Assertion => findings.reaches_assertion = true,
                    Event::Exit => findings.reaches_exit = true,
                    Event::Abort => findings.reaches_abort = true,
                }
            }
        }
        for snapshots in findings.snapshots.values_mut() {
            snapshots.sort_unstable();
            snapshots.dedup();
        }
        // The function may have started a device, which goes on writing.
        findings.gaps.extend(
            lender
                .zip(volatile_read)
                .map(|(function, location)| Stop { reason: StopReason::NoBody(name_of(function)), location }),
        );
        // A state does not tell which allocation a lost block came from.
        let allocations = findings
            .checks
            .iter()
            .filter(|check| may_leak && matches!(check.0, Kind::MemoryLeak | Kind::UnfreedAtExit));
        for (kind, location, _) in allocations.collect::<Vec<_>>() {
            findings.checks.note(kind, location, false);
        }
        findings
    }

    /// The head of each loop that was not followed to its end, with what holds there.
    pub fn loops(&self, module: &Module) -> impl Iterator<Item = (FunctionId, BlockId, Holding)> {
        let loops = self.snapshots.iter().filter(|known| known.1.iter().any(|own| own.is_invariant));
        loops.filter_map(|(&(function, head), own)| Some((function, head, Holding::of(module, own)?)))
    }

    /// There are most for a function that was watched.
    pub fn invariants_of(&self, module: &Module, function: FunctionId) -> Invariants {
        let own = self.snapshots.iter().filter(|known| known.0.0 == function);
        let relations = own.filter_map(|(place, snapshots)| {
            Holding::of(module, snapshots).filter(|own| own.is_general).map(|own| (place.1, own.relations))
        });
        Invariants {
            relations: relations.collect(),
            ranges: self.ranges.get(&function).cloned().unwrap_or_default(),
        }
    }
}
