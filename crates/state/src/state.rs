//! Everything that one path has done so far. A clone shares all but the running frame.

use derive_where::derive_where;
use std::rc::Rc;

use cinch_bytecode::{Opcode, Spot};
use cinch_ir::Kind;
use cinch_memory::{Encoder, Objects, Purpose, Roots, Trie, Visitor};
use cinch_values::{Domain, EDGE_COUNT, fingerprint};
use cinch_verdict::{Fault, Identity, Location};

use crate::environment::Environment;
use crate::frame::{Frame, Point, Retention};
use crate::schedule::{Claim, Schedule, Switch};
use crate::stack::Stack;
use crate::thread::{Obstacle, Thread, ThreadId};
use crate::threads::Threads;
use crate::transition::{Activity, Transition};

/// Loops share this many places for their copies.
pub const CHECKPOINT_COUNT: usize = 256;

/// Where a replay keeps the state with which the cycle starts. No loop has this key.
pub const CYCLE_KEY: u64 = CHECKPOINT_COUNT as u64;
/// A state with a deeper stack is not encoded, since each step down would cost as much again.
const MOST_ENCODED_FRAMES: usize = 256;

#[derive_where(Clone)]
pub struct State<D: Domain> {
    pub frame: Frame<D>,
    pub callers: Stack<D>,
    pub threads: Rc<Threads<D>>,
    pub objects: Objects<D>,
    pub environment: Environment<D::Word>,
    /// How many instructions have run. A replay counts alike, so this names a moment of the path.
    pub steps: u64,
    /// How many numbered choices were made.
    pub choices: u32,
    pub bookkeeping: Bookkeeping<D>,
}

impl<D: Domain> State<D> {
    pub fn new(frame: Frame<D>) -> Self {
        Self {
            frame,
            callers: Stack::EMPTY,
            threads: Rc::new(Threads::default()),
            objects: Objects::default(),
            environment: Environment::new(),
            steps: 0,
            choices: 0,
            bookkeeping: Bookkeeping {
                next_leak_search: 0,
                next_sweep: 0,
                first_own_step: 0,
                checkpoints: Trie::default(),
            },
        }
    }

    /// All but the objects that it refers to. Absent if it is not worth comparing.
    pub fn encode(&self, retention: &Retention<D>, out: &mut impl Encoder<D>) -> Option<()> {
        // The frames come with their thread. The counters only name what is yet to come.
        let Self {
            threads,
            objects,
            environment,
            frame: _,
            callers: _,
            steps: _,
            choices: _,
            bookkeeping: _,
        } = self;
        for thread in threads.all().into_iter().filter(|thread| thread.is_alive() || !thread.is_detached) {
            thread.encode(out);
            let mut is_waiting = false;
            for (depth, frame) in self.frames_of(thread).enumerate() {
                if depth == MOST_ENCODED_FRAMES {
                    return None;
                }
                frame.encode(is_waiting, retention, out);
                is_waiting = !frame.repeats_call;
            }
            out.number(0);
            out.boundary();
        }
        out.number(0);
        threads.encode(out);
        environment.encode(out);
        objects.encode(out)
    }

    pub fn agrees_with(&self, other: &Self, purpose: Purpose) -> bool {
        self.callers.is(&other.callers)
            && self.frame.agrees_with(&other.frame, purpose)
            && self.has_surroundings_of(other, purpose)
    }

    /// As [`Self::agrees_with`], for a caller that sees to the running thread's frames itself.
    pub fn has_surroundings_of(&self, other: &Self, purpose: Purpose) -> bool {
        let Self {
            threads,
            objects,
            environment,
            frame: _,
            callers: _,
            steps: _,
            choices: _,
            bookkeeping: _,
        } = self;
        // A grammar keeps bytes only as ranges, which would blur the marks of locks.
        (Rc::ptr_eq(threads, &other.threads)
            || purpose != Purpose::Fold && threads.agrees_with(&other.threads, purpose))
            && environment.agrees_with(&other.environment, purpose)
            && objects.agrees_with(&other.objects, purpose)
    }

    /// For one that agrees with it. The values are the caller's to join.
    pub fn join(&mut self, other: &Self) {
        let Self { objects, environment, steps, choices, bookkeeping, frame: _, callers: _, threads: _ } =
            self;
        (*steps, *choices) = (other.steps.max(*steps), other.choices.max(*choices));
        objects.join(&other.objects);
        environment.join(&other.environment);
        bookkeeping.join(&other.bookkeeping);
    }

    pub fn roots(&self, sort: Roots, visit: &mut impl Visitor) {
        // A checkpoint has its own objects.
        let Self { frame, callers, threads, objects, environment: _, steps: _, choices: _, bookkeeping: _ } =
            self;
        if threads.running.is_alive() {
            frame.roots(sort, false, visit);
            callers.frames().for_each(|caller| caller.roots(sort, true, visit));
        }
        threads.roots(sort, visit);
        objects.roots(sort, visit);
    }

    pub fn steps(&self) -> u64 {
        self.steps
    }

    /// Says that the path's condition already holds what another search decided up to a step. Until then the state
    /// stands for less than it seems to, so no later one may be closed for being like it.
    pub fn retrace_to(&mut self, step: u64) {
        self.bookkeeping.first_own_step = step + 1;
    }

    pub fn first_own_step(&self) -> u64 {
        self.bookkeeping.first_own_step
    }

    /// Those of the inputs whose length is arbitrary.
    pub fn input_lengths(&self) -> impl Iterator<Item = D::Word> {
        self.environment.extents.iter().copied()
    }

    pub fn point(&self) -> Point {
        Point { function: self.frame.code.function, position: self.frame.position }
    }

    /// Tells the instruction and the calls that lead to it from nearly all others.
    pub fn context(&self) -> u64 {
        self.frames().fold(0, |inner, frame| fingerprint((inner, frame.code.function, frame.position)))
    }

    /// That of a violation here.
    pub fn identity(&self, kind: Kind, location: Location) -> Identity {
        let user_frames = self.frames().filter(|frame| !frame.code.in_runtime).map(Frame::location);
        Identity::of(kind, std::iter::once(location).chain(user_frames))
    }

    pub fn is_in_library(&self) -> bool {
        self.frame.code.in_runtime
    }

    /// Whether it stands just after the call from which an earlier state had been made.
    pub fn has_returned_from(&self, call: &Self) -> bool {
        let caller = call.callers.frames().next();
        self.depth() + 1 == call.depth()
            && caller.is_some_and(|caller| caller.position + 1 == self.frame.position)
    }

    /// How many frames wait for the running one.
    pub fn depth(&self) -> usize {
        self.callers.depth() as usize
    }

    /// How many frames and objects it has.
    pub fn bulk(&self) -> usize {
        self.depth() + self.objects.count as usize
    }

    /// How many values a copy does not share.
    pub fn frame_size(&self) -> usize {
        self.frame.slots.len()
    }

    pub fn spot(&self) -> Spot {
        self.frame.code.spot(self.frame.position)
    }

    /// Where the user's code stands: in a library function, that is the call of it. After an invalid access,
    /// that is the place to tell of.
    pub fn location(&self) -> Location {
        let running = || self.frames().find(|frame| !frame.code.in_runtime).map(Frame::location);
        // What the C library does at the exit is put down to the end of the entry.
        let ended = || {
            let place = self.frames().last()?.location().place;
            place.filter(|_| self.threads.running.number == 0).map(|_| Location { function: None, place })
        };
        self.environment
            .invalid_access_at
            .or_else(running)
            .or_else(ended)
            .unwrap_or(self.threads.running.started_at)
    }

    /// Whether the frame that ran in an earlier state of the path still runs, or waits for a call.
    pub fn has_not_returned_since(&self, earlier: &Self) -> bool {
        // An outermost frame cannot be told from that of an exit handler, and `longjmp` returns with no trace.
        let may_wait = earlier.depth() > 0 && earlier.frame.jump_targets.is_empty();
        let added = if may_wait { self.depth().saturating_sub(earlier.depth()) } else { 0 };
        self.callers.tails().nth(added).is_some_and(|stack| stack.is(&earlier.callers))
    }

    /// The number under which a concrete run's probe counts this side of the branch here.
    pub fn edge(&self, side: bool) -> usize {
        self.frame.code.edge(self.frame.position, side) % EDGE_COUNT
    }

    pub fn is_at_branch(&self) -> bool {
        matches!(self.frame.opcode(), Opcode::Branch { .. })
    }

    /// Those of the running thread, innermost first.
    pub fn frames(&self) -> impl Iterator<Item = &Frame<D>> {
        std::iter::once(&self.frame).chain(self.callers.frames())
    }

    /// Innermost first. A thread that has ended has none.
    pub fn frames_of<'a>(&'a self, thread: &'a Thread<D>) -> impl Iterator<Item = &'a Frame<D>> {
        let is_running = thread.id == self.threads.running.id && thread.is_alive();
        let suspended = if is_running { &self.callers } else { &thread.stack };
        is_running.then_some(&self.frame).into_iter().chain(suspended.frames())
    }

    /// Nowhere, before the thread has entered the user's code and after it has left it.
    pub fn location_of(&self, thread: &Thread<D>) -> Location {
        self.frames_of(thread).find(|frame| !frame.code.in_runtime).map_or(Location::NOWHERE, Frame::location)
    }

    pub fn is_in_outermost_frame(&self) -> bool {
        self.callers.depth() == 0
    }

    #[inline]
    pub fn push_frame(&mut self, callee: Frame<D>) {
        let frame = std::mem::replace(&mut self.frame, callee);
        self.callers = std::mem::take(&mut self.callers).under(frame);
    }

    /// Outermost first.
    pub fn replace_frames(&mut self, frames: &[Frame<D>]) {
        (self.frame, self.callers) = (frames[0].clone(), Stack::EMPTY);
        frames[1..].iter().for_each(|frame| self.push_frame(frame.clone()));
    }

    /// Returns to the caller, and yields the frame that ran.
    #[inline]
    pub fn pop_frame(&mut self) -> Frame<D> {
        let frame;
        (frame, self.callers) = std::mem::take(&mut self.callers).split();
        std::mem::replace(&mut self.frame, frame)
    }

    /// Makes another thread's frames the running ones, and yields those that were.
    pub fn exchange_stack(&mut self, next: Stack<D>) -> Stack<D> {
        let (frame, callers) = next.split();
        std::mem::replace(&mut self.callers, callers).under(std::mem::replace(&mut self.frame, frame))
    }

    pub fn threads_mut(&mut self) -> &mut Threads<D> {
        Rc::make_mut(&mut self.threads)
    }

    pub fn running_thread(&self) -> ThreadId {
        self.threads.running.id
    }

    pub fn live_thread_count(&self) -> usize {
        self.threads.alive as usize
    }

    /// The threads that may be given the next transition.
    pub fn eligible_threads(&self) -> Vec<ThreadId> {
        if self.threads.transition.is_exclusive {
            return vec![self.running_thread()];
        }
        self.threads.all().into_iter().filter(|thread| thread.can_run()).map(|thread| thread.id).collect()
    }

    /// Those that the latest transition has started.
    pub fn new_threads(&self) -> &[ThreadId] {
        &self.threads.transition.started
    }

    pub fn is_alive(&self, id: ThreadId) -> bool {
        self.threads.get(id).is_some_and(Thread::is_alive)
    }

    /// What the running thread's transition has done so far.
    pub fn transition(&self) -> &Transition {
        &self.threads.transition
    }

    /// A hash of the innermost calls of a thread, which tells threads that stand at one place from others.
    pub fn call_context_of(&self, id: ThreadId) -> u64 {
        const TELLING_FRAMES: usize = 4;
        let frames = self.threads.get(id).into_iter().flat_map(|thread| self.frames_of(thread));
        frames
            .take(TELLING_FRAMES)
            .fold(0, |hash, frame| fingerprint((hash, frame.code.function, frame.position)))
    }

    /// Whether a thread has yielded before a plain access, with which another could race.
    pub fn has_pending_access(&self, id: ThreadId) -> bool {
        self.threads.pending.last().is_some_and(|pending| pending.thread == id)
    }

    pub fn waits_for_lock(&self) -> bool {
        matches!(self.threads.running.obstacle, Some(Obstacle::Lock(_)))
    }

    /// Of the running thread's transition so far.
    pub fn activity(&self) -> Activity {
        let transition = &self.threads.transition;
        Activity {
            stirs: transition.activity.stirs || self.choices != transition.first_choices,
            ..transition.activity
        }
    }

    /// The switches of the path so far.
    fn schedule(&self) -> Schedule {
        Schedule { switches: self.threads.history.switches(), claim: None }
    }

    /// The same, with the claim that it takes to show a fault of the next instruction.
    pub fn schedule_to(&self, fault: &Fault) -> Schedule {
        let claim = match *fault {
            Fault::Endless { cycle_steps, .. } => {
                Some(Claim::Cycle { from: self.steps - cycle_steps, to: self.steps })
            }
            _ => None,
        };
        Schedule { claim, ..self.schedule() }
    }

    /// The same, with the claim that no thread can go on from here.
    pub fn schedule_to_deadlock(&self) -> Schedule {
        let (mut switches, step) = (self.schedule().switches, self.steps);
        if self.threads.transition.ended_at_access {
            switches.push(Switch { step, thread: self.running_thread(), at_access: true });
        }
        Schedule { switches, claim: Some(Claim::Deadlock { step }) }
    }

    pub fn is_in_claimed_cycle(&self) -> bool {
        self.bookkeeping.checkpoints.get(CYCLE_KEY).is_some()
    }

    /// Whether it stands at the head of a loop, with nothing in its frames that a grammar cannot hold.
    pub fn can_be_folded(&self) -> bool {
        self.spot().loop_end.is_some()
            && !self.is_in_library()
            && self.frames().all(|frame| frame.outline().is_some())
    }
}

/// What the machine keeps for itself. Nothing that the program can do depends on it.
#[derive_where(Clone)]
pub struct Bookkeeping<D: Domain> {
    /// The step from which the next search for lost blocks is due.
    pub next_leak_search: u64,
    /// The number of tombstones at which the next sweep is due.
    pub next_sweep: u32,
    /// See [`State::retrace_to`].
    first_own_step: u64,
    /// Earlier states at the heads of loops.
    pub checkpoints: Trie<Rc<Checkpoint<D>>>,
}

impl<D: Domain> Bookkeeping<D> {
    /// Keeps the checkpoints that both have passed.
    fn join(&mut self, other: &Self) {
        let Self { next_sweep, checkpoints, next_leak_search: _, first_own_step: _ } = self;
        *next_sweep = other.next_sweep.max(*next_sweep);
        checkpoints.clone().agrees_with(&other.checkpoints, |key, _, _| {
            checkpoints.remove(key);
            true
        });
    }
}

/// The state at an earlier iteration of a loop, or at the start of an earlier call.
pub struct Checkpoint<D: Domain> {
    pub state: State<D>,
    pub decisions: usize,
    /// How long the search for an endless loop keeps it.
    pub lifetime_steps: u64,
}
