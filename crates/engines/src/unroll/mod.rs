//! One pass over the program: runs every path as a guarded state, and merges those that meet.
//! Cycles are either bounded or cut.

mod bounds;
mod cut_calls;
mod cut_loops;
mod cutting;

use std::collections::BTreeMap;
use std::rc::Rc;

use bounds::Cycle;
use cinch_abstraction::{
    GuardedState, History, Moment, absorb, initial_state, look_for_loss, take_other_side, with_state,
    work_without_terms,
};
use cinch_ir::{FunctionId, Kind};
use cinch_machine::{Machine, is_dropped_early};
use cinch_proof::Event;
use cinch_smt::TermId;
use cinch_values::{Ending, Halt, Merged};
use cinch_verdict::{Location, Stop, StopReason};
use cut_calls::Template;
use cut_loops::LoopCut;
use cutting::Cutting;
use rustc_hash::FxHashMap;

pub use bounds::{Bounds, Cut};
pub use cutting::{CutProgram, Refinements, Strategy};

/// How many states that could not be merged are offered the next one.
const MOST_PARTNERS: usize = 4;

#[derive(Clone, PartialEq, Eq)]
pub enum Failure {
    Fault(Kind),
    Stop(StopReason),
}

/// Executions that must be impossible for the program to be safe.
pub struct Obligation {
    pub guard: TermId,
    pub failure: Failure,
    pub location: Location,
    pub moment: Moment,
}

/// How the executions of a pass end. Any guard may be impossible.
pub struct Pass {
    pub history: History,
    /// In the order in which any one execution meets them.
    pub obligations: Vec<Obligation>,
    pub cuts: BTreeMap<Cut, Vec<TermId>>,
    pub endings: Vec<(Ending, Location, TermId)>,
    /// Those that come to an assertion.
    pub assertions: Vec<TermId>,
    /// Those that pass each gap in the model.
    pub gaps: BTreeMap<Stop, Vec<TermId>>,
    pub merges: u64,
    /// States that met and had to stay apart.
    pub refusals: u64,
}

/// What a state does next.
#[derive(Clone, Copy)]
enum Action {
    Straight,
    /// The instruction that has forked, first at that much work. Until it is done, the sides must not merge.
    Again(u64),
    Cut(Cut),
    /// It has come back to a pattern, and ends as an idle iteration does.
    Close,
    LookForLoss,
}

/// A loop that is being unrolled.
struct Loop {
    end: u32,
    /// Only iterations in which some execution left count against the bound. The others are not a matter of choice.
    open_iterations: u32,
    was_left: bool,
    started_at: u64,
    cut: LoopCut,
}

impl Loop {
    fn new(end: u32, started_at: u64) -> Self {
        Self { end, open_iterations: 0, was_left: false, started_at, cut: LoopCut::default() }
    }
}

/// A call, with all the states that are in it.
struct Activation {
    /// Absent for the outermost.
    function: Option<FunctionId>,
    /// These go before any that waits.
    urgent: Vec<(GuardedState, Action)>,
    waiting: BTreeMap<u32, Vec<GuardedState>>,
    /// Innermost last.
    loops: Vec<Loop>,
    /// That of the instruction that ran last.
    rank: u32,
    template: Option<Rc<Template>>,
}

impl Activation {
    fn of(function: Option<FunctionId>) -> Self {
        Self {
            function,
            urgent: Vec::new(),
            waiting: BTreeMap::new(),
            loops: Vec::new(),
            rank: 0,
            template: None,
        }
    }

    /// Tells whether a state can leave them now.
    fn leave_loops_before(&mut self, rank: u32) -> bool {
        let mut can_leave = true;
        for inner in self.loops.iter_mut().rev().take_while(|inner| inner.end < rank) {
            inner.was_left = true;
            can_leave &= !inner.cut.is_in_assumed_iteration();
        }
        can_leave
    }
}

/// A running call of a function that may be recursive.
#[derive(Clone, Copy)]
struct Recursion {
    guard: TermId,
    /// How many of the calls down to this one were made under a new condition.
    open_depth: u32,
    /// When the outermost began.
    started_at: u64,
}

pub struct Unrolling<'u, 'm> {
    machine: &'u mut Machine<'m, Merged>,
    bounds: &'u Bounds,
    pass: Pass,
    calls: Vec<Activation>,
    recursions: FxHashMap<FunctionId, Vec<Recursion>>,
    /// The work of the stretches so far. Unlike the machine's, it is the same for terms that exist already.
    work: u64,
    waiting_count: usize,
    cutting: Option<Cutting<'u>>,
}

impl<'u, 'm> Unrolling<'u, 'm> {
    pub fn new(machine: &'u mut Machine<'m, Merged>, bounds: &'u Bounds) -> Self {
        let mut outermost = Activation::of(None);
        outermost.urgent.push((initial_state(machine), Action::Straight));
        let (obligations, cuts, endings, assertions, gaps) = Default::default();
        let pass = Pass {
            history: History::new(machine),
            obligations,
            cuts,
            endings,
            assertions,
            gaps,
            merges: 0,
            refusals: 0,
        };
        Self {
            machine,
            bounds,
            pass,
            calls: vec![outermost],
            recursions: FxHashMap::default(),
            work: 0,
            waiting_count: 0,
            cutting: None,
        }
    }

    /// Makes it cut cycles. The bounds then only limit the work of a recursion, and of an instruction's forks.
    pub fn cutting_into(
        self,
        program: &'u mut CutProgram,
        strategy: Strategy,
        refinements: &'u mut Refinements,
    ) -> Self {
        Self { cutting: Some(Cutting { strategy, refinements, program, choice_count: 0 }), ..self }
    }

    /// `goes_on` is told the machine's work and the pass so far. There is no pass if it says no.
    pub fn run(mut self, mut goes_on: impl FnMut(u64, &Pass) -> bool) -> Option<Pass> {
        while let Some(call) = self.calls.last_mut() {
            let before = work_without_terms(self.machine);
            if let Some((guarded, action)) = call.urgent.pop() {
                self.follow(guarded, action);
            } else if let Some((rank, states)) = call.waiting.pop_first() {
                self.waiting_count -= states.len();
                if self.cutting.is_some() {
                    self.cut_at(rank, states);
                } else {
                    let (action, states) = (self.pass_loop_head(rank, &states[0]), self.merged(states));
                    self.go_on(states, action);
                }
            } else if let Some(function) = self.calls.pop().and_then(|call| call.function) {
                self.recursions.entry(function).or_default().pop();
            }
            self.work += work_without_terms(self.machine) - before;
            if !goes_on(self.machine.work(), &self.pass) {
                return None;
            }
        }
        Some(self.pass)
    }

    fn running_call(&mut self) -> &mut Activation {
        self.calls.last_mut().expect("a state is in a call")
    }

    /// The latest arrivals have parted last, so they merge under the simplest conditions.
    fn merged(&mut self, mut states: Vec<GuardedState>) -> Vec<GuardedState> {
        if states.len() == 1 {
            return states;
        }
        let mut merged: Vec<GuardedState> = Vec::new();
        while let Some(guarded) = states.pop() {
            let mut partners = merged.iter_mut().rev().take(MOST_PARTNERS);
            if partners.any(|partner| with_state(self.machine, partner, |machine| absorb(machine, &guarded)))
            {
                self.pass.merges += 1;
            } else {
                self.pass.refusals += u64::from(!merged.is_empty());
                merged.push(guarded);
            }
        }
        merged
    }

    fn go_on(&mut self, states: Vec<GuardedState>, action: Action) {
        self.running_call().urgent.extend(states.into_iter().map(|guarded| (guarded, action)));
    }

    /// To stop for the work done is of use only if there is something else to run, or to check.
    fn is_overdue(&self, started_at: u64) -> bool {
        self.work - started_at > self.bounds.work()
            && (self.waiting_count > 0 || !self.pass.obligations.is_empty())
    }

    /// Counts the iteration, if the states of this rank are about to start one.
    fn pass_loop_head(&mut self, rank: u32, guarded: &GuardedState) -> Action {
        let (work, cycle) = (self.work, Cycle::Loop(guarded.state.point()));
        let loops = &mut self.running_call().loops;
        loops.truncate(loops.partition_point(|inner| inner.end >= rank));
        let Some(end) = guarded.state.spot().loop_end else { return Action::Straight };
        let Some(running) = loops.last_mut().filter(|inner| inner.end == end) else {
            loops.push(Loop::new(end, work));
            return Action::Straight;
        };
        running.open_iterations += u32::from(std::mem::take(&mut running.was_left));
        let Loop { open_iterations, started_at, .. } = *running;
        if open_iterations > self.bounds.of(cycle) {
            Action::Cut(Cut::Bound(cycle))
        } else if self.is_overdue(started_at) {
            Action::Cut(Cut::Work)
        } else {
            Action::Straight
        }
    }

    fn follow(&mut self, mut guarded: GuardedState, action: Action) {
        let spot = guarded.state.spot();
        let last_rank = spot.rank + if matches!(action, Action::Straight) { spot.straight - 1 } else { 0 };
        self.running_call().rank = last_rank;
        let Self { machine, pass, cutting, .. } = self;
        // An instruction that runs again must make the choices that it forked on.
        if let (Some(cutting), Action::Straight) = (&cutting, action) {
            guarded.skip_choices_to(cutting.choice_count);
        }
        let earlier_gaps = std::mem::take(&mut machine.observations.gaps);
        let (outcome, guard, other_side) = with_state(machine, &mut guarded, |machine| {
            let outcome = pass.history.record(machine, |machine| match action {
                Action::Straight => machine.run_straight(),
                Action::Again(_) => machine.run_one_step(),
                Action::Cut(_) | Action::LookForLoss => look_for_loss(machine),
                Action::Close => machine.end_stuck(),
            });
            let outcome = match outcome {
                Err(Halt::End(ending)) if cutting.is_some() && is_dropped_early(machine, ending) => {
                    Err(StopReason::UncheckedFault(Kind::InvalidDeref).into())
                }
                outcome => outcome,
            };
            if matches!(outcome, Err(Halt::Fault(_) | Halt::Stop(_))) {
                machine.domain.spend();
            }
            let other_side = matches!(outcome, Err(Halt::Fork)).then(|| take_other_side(machine));
            (outcome, machine.domain.condition(), other_side)
        });
        if std::mem::take(&mut machine.observations.reached_assertion) {
            pass.assertions.push(pass.history.latest_guard());
        }
        for gap in std::mem::replace(&mut machine.observations.gaps, earlier_gaps) {
            pass.gaps.entry(gap.clone()).or_default().push(pass.history.latest_guard());
            machine.observations.gaps.insert(gap);
        }
        if let Some(cutting) = cutting {
            cutting.choice_count = cutting.choice_count.max(guarded.choice_count());
        }
        let (failure, location) = match (outcome, action) {
            (Ok(()), Action::Cut(cut)) => {
                cutting.iter_mut().for_each(|cutting| {
                    cutting.refuse(guard, "a cycle that is no loop", guarded.state.location())
                });
                return pass.cuts.entry(cut).or_default().push(guard);
            }
            (Ok(()), Action::Straight | Action::Again(_) | Action::LookForLoss) => {
                return self.place(guarded, guard);
            }
            (Ok(()), Action::Close) => unreachable!("to close a state ends it"),
            (Err(Halt::Fork), _) => {
                let action =
                    if matches!(action, Action::Straight) { Action::Again(self.work) } else { action };
                // An instruction that forks for each value of a word may never be done.
                let is_endless = matches!(action, Action::Again(since) if self.is_overdue(since));
                let rest = (guarded, if is_endless { Action::Cut(Cut::Work) } else { action });
                let sides = [rest].into_iter().chain(other_side.map(|side| (side, action)));
                return self.running_call().urgent.extend(sides);
            }
            (Err(Halt::End(Ending::Excluded)), _) => return,
            (Err(Halt::End(ending)), _) => {
                return pass.endings.push((ending, guarded.state.location(), guard));
            }
            (Err(Halt::Fault(fault)), _) => {
                if self.cutting.is_some() && cutting::is_exact(&fault) && self.is_in_assumed_iteration() {
                    return self.cutting().program.system.events.push(Event::Assumed(guard));
                }
                (Failure::Fault(fault.kind()), fault.place_or(guarded.state.location()))
            }
            (Err(Halt::Stop(reason)), _) => (Failure::Stop(*reason), guarded.state.location()),
            (Err(Halt::NeedsEffort | Halt::Yield | Halt::Blocked | Halt::Folded(_)), _) => {
                unreachable!("there is no other thread, and an assumption asks no solver")
            }
        };
        self.cutting.iter_mut().for_each(|cutting| cutting.add_check(guard, failure.clone(), location));
        self.pass.obligations.push(Obligation { guard, failure, location, moment: self.pass.history.now() });
    }

    /// Lets a state wait where it stands, in the call that it is in now.
    fn place(&mut self, mut guarded: GuardedState, guard: TermId) {
        let (depth, cuts_cycles) = (guarded.state.depth(), self.cutting.is_some());
        if depth == self.calls.len() {
            if cuts_cycles {
                let Some(ordinary) = self.cut_call(guarded, guard) else { return };
                guarded = ordinary;
            }
            let function = guarded.state.point().function();
            let cut = self.enter(function, guard).filter(|_| !cuts_cycles);
            self.calls.push(Activation::of(Some(function)));
            if let Some(cut) = cut {
                return self.running_call().urgent.push((guarded, Action::Cut(cut)));
            }
        }
        let (spot, is_in_running_call) = (guarded.state.spot(), depth + 1 == self.calls.len());
        if !self.calls[depth + 1..].iter_mut().all(|left| left.leave_loops_before(u32::MAX)) {
            return;
        }
        let Some(guarded) = self.cut_return(guarded, depth + 1, guard) else { return };
        let is_late = self.is_overdue(0);
        let call = &mut self.calls[depth];
        // An edge back waits until the whole body has run.
        let rank = spot.loop_end.filter(|_| spot.rank <= call.rank).unwrap_or(spot.rank);
        // Only `longjmp` goes back any further, and no bound counts such iterations.
        if rank < call.rank && (cuts_cycles || spot.loop_end.is_none() && is_late) {
            return self.running_call().urgent.push((guarded, Action::Cut(Cut::Work)));
        }
        if spot.is_dead_end && is_in_running_call {
            return call.urgent.push((guarded, Action::Straight));
        }
        if call.leave_loops_before(rank) {
            call.waiting.entry(rank).or_default().push(guarded);
            self.waiting_count += 1;
        }
    }

    /// Counts a call, and says why it cannot be followed.
    fn enter(&mut self, function: FunctionId, guard: TermId) -> Option<Cut> {
        let running = self.recursions.entry(function).or_default();
        let Some(&outer) = running.last() else {
            running.push(Recursion { guard, open_depth: 0, started_at: self.work });
            return None;
        };
        let open_depth = outer.open_depth + u32::from(outer.guard != guard);
        running.push(Recursion { guard, open_depth, ..outer });
        let cycle = Cycle::Recursion(function);
        if open_depth > self.bounds.of(cycle) {
            return Some(Cut::Bound(cycle));
        }
        self.is_overdue(outer.started_at).then_some(Cut::Work)
    }
}
