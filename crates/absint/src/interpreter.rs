//! One analysis of a program at one precision, and all that it keeps besides the states.

use std::collections::BTreeSet;
use std::rc::Rc;

use cinch_ir::{BlockId, CTypeId, FunctionId, Module, SecondaryMap, ValueId};
use cinch_polyhedra::{Polyhedron, Shared};
use cinch_semantics::Semantics;
use cinch_verdict::{Location, Stop, StopReason};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::fixpoint::summary::Summaries;
use crate::halt::Abandoned;
use crate::invariants::Snapshot;
use crate::layout::{Layout, Position};
use crate::log::{Event, Findings};
use crate::precision::Precision;
use crate::state::State;
use crate::state::statics::{Statics, survives};
use crate::state::value::Site;
use crate::survey::Survey;

/// How often the analysis reports its work.
const PACE_WORK: u64 = 50_000;
/// So many of the engines' units of work make one of the polyhedra's.
const WORK_SCALE: u64 = 2;

/// What makes the objects of a site.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) enum Origin {
    /// The instruction that defines this value, or with none, the call of this variadic function.
    Instruction(FunctionId, Option<ValueId>),
    /// A call whose result leads to an object of the inner site.
    Through(FunctionId, ValueId, Site),
    Given(Rc<Given>),
}

/// A kind of pointer that the entry is given.
#[derive(PartialEq, Eq, Hash)]
pub(crate) struct Given {
    /// The name of a parameter, or that of a member with a dot before it. Empty for an argument of `main`.
    pub label: String,
    pub pointee: Option<CTypeId>,
    /// The name of what counts its elements.
    pub count: Option<String>,
    pub is_member: bool,
}

/// The analyses of one program.
pub struct Analysis<'s> {
    module: &'s Module,
    semantics: &'s Semantics,
    survey: Survey<'s>,
    start: FunctionId,
    /// Of these functions it also notes the arguments, and the integers that they load or get from calls.
    pub watched: BTreeSet<FunctionId>,
    work: u64,
    /// The entry's pointers that the code has been seen to compare with null.
    nullable: BTreeSet<String>,
}

pub(crate) struct Interpreter<'s> {
    pub statics: &'s Statics<'s>,
    pub survey: &'s Survey<'s>,
    pub watched: &'s BTreeSet<FunctionId>,
    pub level: Precision,
    /// That of the running function.
    pub precision: Precision,
    pub log: Vec<Event>,
    pub summaries: Summaries<'s>,
    /// Where the user's code has called the C library, and whether an allocation for that function can fail.
    pub caller: (Location, bool),
    /// The inlined calls of wrappers that are running.
    pub wrappers: Vec<(FunctionId, ValueId)>,
    /// The constants that the running loop has compared with.
    pub thresholds: Vec<i128>,
    /// Those that were unrolled in vain.
    pub long_loops: FxHashSet<(FunctionId, Position)>,
    pub nullable: BTreeSet<String>,
    /// The fewest escaped functions that a call through a number has allowed for.
    pub escaped_at_first_call: Option<usize>,
    origins: Vec<Origin>,
    sites: FxHashMap<Origin, Site>,
    pub shared: Rc<Shared>,
    goes_on: &'s dyn Fn(u64) -> bool,
    next_pace: u64,
    last_work: u64,
    /// What each function's own code has taken, which function ran last, and the work when that was charged.
    own_work: SecondaryMap<FunctionId, u64>,
    running: (FunctionId, u64),
}

impl<'s> Analysis<'s> {
    /// For a program with one thread.
    pub fn new(module: &'s Module, start: FunctionId, semantics: &'s Semantics) -> Self {
        let (watched, work, nullable) = Default::default();
        Self { module, semantics, survey: Survey::of(module, semantics), start, watched, work, nullable }
    }

    /// Whether the level is worth its time. The roughest is for large programs with few checks.
    pub fn suits(&self, precision: Precision) -> bool {
        const LARGE: usize = 200;
        !precision.is_rough || survives(self.semantics) && self.module.functions.len() > LARGE
    }

    /// `goes_on` is told the work from time to time.
    pub fn run(
        &mut self,
        precision: Precision,
        goes_on: &dyn Fn(u64) -> bool,
    ) -> Result<Findings, Abandoned> {
        let finds_slopes = precision.finds_slopes.into();
        let shared = Rc::new(Shared { work: self.work.into(), finds_slopes, ..Shared::default() });
        let findings = self.run_until_settled(precision, &shared, goes_on);
        self.work = shared.work.get();
        // The findings join their snapshots with it.
        shared.keeps_only_equations.set(false);
        findings
    }

    fn run_until_settled(
        &mut self,
        precision: Precision,
        shared: &Rc<Shared>,
        goes_on: &dyn Fn(u64) -> bool,
    ) -> Result<Findings, Abandoned> {
        let mut escaped_functions: BTreeSet<FunctionId> =
            self.survey.address_taken.iter().copied().filter(|_| precision.is_rough).collect();
        const SMALL_PROGRAM: u64 = 5000;
        let most_work = precision.most_work.saturating_mul(SMALL_PROGRAM + self.survey.instruction_count());
        let (mut forgets_links, last_work) = (true, most_work.saturating_add(self.work));
        loop {
            let untracked = self.survey.ranking.untracked(precision);
            let mut statics = Statics::new(self.module, self.semantics, untracked, &self.survey.member_loads);
            (statics.forgets_links, statics.arrays_own) = (forgets_links, precision.arrays_own);
            statics.escaped_functions.replace(escaped_functions.clone());
            let (log, summaries, wrappers, thresholds, long_loops, origins, sites) = Default::default();
            let mut interpreter = Interpreter {
                statics: &statics,
                survey: &self.survey,
                watched: &self.watched,
                level: precision,
                precision,
                log,
                summaries,
                caller: (Location::NOWHERE, false),
                wrappers,
                thresholds,
                long_loops,
                nullable: self.nullable.clone(),
                escaped_at_first_call: None,
                origins,
                sites,
                shared: shared.clone(),
                goes_on,
                next_pace: 0,
                last_work,
                own_work: SecondaryMap::new(),
                running: (self.start, shared.work.get()),
            };
            let first = State::first(&statics, Polyhedron::new(shared.clone()));
            let outcome = match (interpreter.run_function(self.start, first), statics.has_lost_track.get()) {
                (Ok(_) | Err(Abandoned::Lost), true) if statics.has_forgotten_link.get() => {
                    forgets_links = false;
                    continue;
                }
                (Ok(_), true) => return Err(Abandoned::Lost),
                (outcome, _) => outcome?,
            };
            let name_of = |function: FunctionId| self.module.functions[function].name.clone();
            let log_of = |record: usize| &interpreter.summaries.records[record].log[..];
            let mut findings = Findings::of(&interpreter.log, log_of, name_of);
            if !outcome.jumps.is_empty() {
                findings
                    .stops
                    .insert(Stop::from(StopReason::Unsupported("a `longjmp` to an unknown place".into())));
            }
            // What was learnt late must be allowed for from the start.
            let escaped = statics.escaped_functions.borrow().clone();
            let is_settled = interpreter.nullable == self.nullable
                && interpreter.escaped_at_first_call.is_none_or(|count| count == escaped.len());
            let nullable = std::mem::take(&mut interpreter.nullable);
            drop((interpreter, outcome));
            self.nullable = nullable;
            if is_settled {
                return Ok(findings);
            }
            escaped_functions = escaped;
        }
    }
}

impl Interpreter<'_> {
    pub fn work(&self) -> u64 {
        self.shared.work.get()
    }

    pub fn pace(&mut self, work: u64) -> Result<(), Abandoned> {
        self.shared.work.set(self.work() + work);
        if self.work() >= self.next_pace {
            self.next_pace = self.work() + PACE_WORK;
            if self.statics.has_lost_track.get() {
                return Err(Abandoned::Lost);
            } else if self.work() > self.last_work {
                return Err(Abandoned::Slow);
            }
            return (self.goes_on)(WORK_SCALE * self.work()).then_some(()).ok_or(Abandoned::Interrupted);
        }
        Ok(())
    }

    /// Sets the precision for the code of this function, which runs from now on.
    pub fn turn_to(&mut self, function: FunctionId) {
        let now = (function, self.work());
        let (previous, since) = std::mem::replace(&mut self.running, now);
        self.own_work[previous] += now.1 - since;
        let is_in_library = self.statics.module.functions[function].in_runtime;
        self.precision = if is_in_library { self.level.for_library() } else { self.level };
        self.shared.keeps_only_equations.set(self.own_work[function] >= self.precision.relational_work);
    }

    /// Notes the states at the start of a block. With `is_worthwhile` unset, only that there were some.
    pub fn note_states(
        &mut self,
        layout: &Layout,
        block: BlockId,
        states: &[State],
        (is_worthwhile, is_invariant): (bool, bool),
    ) {
        for state in states.iter().filter(|_| !self.statics.module.functions[layout.function].in_runtime) {
            let (state, work) = (Some(state).filter(|_| is_worthwhile), (self.work(), self.log.len()));
            self.log.push(Event::Snapshot(Snapshot::of(layout, block, state, work, is_invariant).into()));
        }
    }

    pub fn note_thresholds(&mut self, bounds: &[i128]) {
        const MOST_THRESHOLDS: usize = 32;
        for &bound in bounds {
            if self.thresholds.len() < MOST_THRESHOLDS && !self.thresholds.contains(&bound) {
                self.thresholds.push(bound);
            }
        }
    }

    /// A bound may be strict or not.
    pub fn near_thresholds(&self) -> Vec<i128> {
        self.thresholds.iter().flat_map(|bound| [bound - 1, *bound]).collect()
    }

    pub fn site(&mut self, origin: Origin) -> Site {
        *self.sites.entry(origin).or_insert_with_key(|origin| {
            self.origins.push(origin.clone());
            Site(self.origins.len() as u32 - 1)
        })
    }

    pub fn origin_of(&self, site: Site) -> &Origin {
        &self.origins[site.0 as usize]
    }

    /// The site of what a wrapper returns to this call, so that its callers' objects are told apart.
    pub fn site_through(&mut self, (function, result): (FunctionId, ValueId), inner: Site) -> Site {
        const DEEPEST: usize = 3;
        let chain = std::iter::successors(Some(self.origin_of(inner)), |origin| {
            if let Origin::Through(.., inner) = origin { Some(self.origin_of(*inner)) } else { None }
        });
        let is_plain = chain.enumerate().all(|(depth, origin)| {
            depth < DEEPEST
                && !matches!(origin, Origin::Given(_))
                && !matches!(*origin, Origin::Through(own, value, _) if (own, value) == (function, result))
        });
        if is_plain { self.site(Origin::Through(function, result, inner)) } else { inner }
    }
}
