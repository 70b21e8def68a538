//! Runs states through the blocks of one function, in weak topological order.

use std::collections::BTreeMap;
use std::rc::Rc;

use cinch_ir::{BlockId, Check, EntityRef, FunctionId, Instruction, Op, ValueId};
use cinch_polyhedra::{Pair, usual_window};

use crate::fixpoint::invariant::Invariant;
use crate::fixpoint::partitions::merge;
use crate::fixpoint::summary::Outcome;
use crate::halt::{Abandoned, Halt, Step};
use crate::interpreter::Interpreter;
use crate::layout::{Layout, Position};
use crate::log::Event;
use crate::state::element::Element;
use crate::state::value::{Base, ObjectId, Target};
use crate::state::{Frame, State};
use crate::transfer::{Cursor, Exit, settle_tests};

/// One instruction may make so many cases of a state.
const MOST_FORKS: usize = 2000;
/// A polyhedron that has not been joined for long is rid of its dead symbols from this size on.
const CLUTTER: usize = 400;
/// A state with so many objects besides its tracked globals is rid of the other globals.
const CROWD: usize = 64;

/// A block, and the instruction to start at.
pub type Entry = (Position, usize);
/// Where states wait that have returned, and that `longjmp` has sent on their way.
pub const RETURNED: Entry = (Position::MAX, 0);
pub const JUMPED: Entry = (Position::MAX, 1);

/// The states that wait at each place.
#[derive(Clone, Default)]
pub struct Queue<'s>(pub BTreeMap<Entry, Vec<State<'s>>>);

impl<'s> Queue<'s> {
    pub fn push(&mut self, entry: Entry, states: impl IntoIterator<Item = State<'s>>) {
        states.into_iter().for_each(|state| self.0.entry(entry).or_default().push(state));
    }

    pub fn take(&mut self, entry: Entry) -> Vec<State<'s>> {
        self.0.remove(&entry).unwrap_or_default()
    }

    pub fn append(&mut self, other: Self) {
        other.0.into_iter().for_each(|(entry, states)| self.push(entry, states));
    }
}

impl<'s> Interpreter<'s> {
    /// The state carries the arguments, and after them any pointer to the variadic ones.
    pub fn run_function(
        &mut self,
        function: FunctionId,
        mut state: State<'s>,
    ) -> Result<Outcome<'s>, Abandoned> {
        let layout = self.survey.layout(function);
        let parameters = (0..self.statics.module.functions[function].parameters.len())
            .map(|position| layout.slot(ValueId::new(position)));
        let mut frame: Frame =
            parameters.chain([layout.arguments_slot()]).zip(std::mem::take(&mut state.carried)).collect();
        frame.sort_by_key(|slot| slot.0);
        state.frames.push(Rc::new(frame));
        self.turn_to(function);
        if self.watched.contains(&function) {
            self.note_states(layout, layout.blocks[0], std::slice::from_ref(&state), (true, false));
        }
        let mut queue = if layout.sets_jump {
            self.run_with_jumps(layout, state)?
        } else {
            self.run_body(layout, state, Queue::default())?
        };
        let [returns, jumps] = [RETURNED, JUMPED].map(|entry| {
            let mut states = queue.take(entry);
            states.iter_mut().for_each(|state| leave_function(state, function));
            merge(states, None, self.precision.paths, self.precision.partitions)
        });
        Ok(Outcome { returns, jumps })
    }

    fn run_body(
        &mut self,
        layout: &'s Layout<'s>,
        state: State<'s>,
        mut queue: Queue<'s>,
    ) -> Result<Queue<'s>, Abandoned> {
        queue.push((0, 0), [state]);
        self.run_region(layout, &mut queue, (0, 0), layout.blocks.len(), None).map(|()| queue)
    }

    /// Each `setjmp` heads a cycle. Its token is a pointer to the frame, whose offset says which call it is.
    fn run_with_jumps(&mut self, layout: &'s Layout<'s>, state: State<'s>) -> Result<Queue<'s>, Abandoned> {
        let (mark, own) = (self.log.len(), Target::Object(ObjectId::Frame(layout.function)));
        let mut invariants: BTreeMap<Entry, Invariant> = BTreeMap::new();
        loop {
            self.log.truncate(mark);
            let resumed =
                Queue(invariants.iter().map(|(&entry, invariant)| (entry, invariant.states())).collect());
            let (mut queue, mut is_stable) = (self.run_body(layout, state.fork(), resumed)?, true);
            for state in queue.take(JUMPED) {
                if state.carried[0].has_target(|target| target == own) {
                    for (entry, mut state) in Cursor::resumptions(layout, &state) {
                        state.fold(false);
                        is_stable &= invariants.entry(entry).or_default().absorb(
                            vec![state],
                            Some(layout),
                            &self.precision,
                            &[],
                        )?;
                    }
                }
                queue.push(JUMPED, (state.carried[0].targets()[..] != [own]).then_some(state));
            }
            if is_stable {
                return Ok(queue);
            }
        }
    }

    /// Runs what waits from `first` up to the block `end`, which are the body of the loop `head` or else all.
    pub(super) fn run_region(
        &mut self,
        layout: &'s Layout<'s>,
        queue: &mut Queue<'s>,
        first: Entry,
        end: Position,
        head: Option<Position>,
    ) -> Result<(), Abandoned> {
        while let Some(&entry) = queue.0.range(first..(end, 0)).next().map(|waiting| waiting.0) {
            let own = layout.loop_end[entry.0].map(|_| entry.0).or(layout.outer_head[entry.0]);
            let heads = std::iter::successors(own, |&inner| layout.outer_head[inner]);
            match heads.take_while(|&inner| Some(inner) != head).last() {
                Some(inner) => self.run_loop(layout, queue, inner)?,
                None => {
                    let (mut states, precision) = (queue.take(entry), self.precision);
                    if layout.is_merge[entry.0] && entry.1 == 0
                        || states.len() > precision.partitions.max(precision.paths)
                    {
                        states = merge(states, Some(layout), precision.paths, precision.partitions);
                    }
                    self.run_block(layout, entry, states, queue)?;
                }
            }
        }
        Ok(())
    }

    pub(super) fn run_block(
        &mut self,
        layout: &'s Layout<'s>,
        (position, first): Entry,
        mut states: Vec<State<'s>>,
        queue: &mut Queue<'s>,
    ) -> Result<(), Abandoned> {
        self.turn_to(layout.function);
        let (id, precision) = (layout.blocks[position], self.precision);
        let block = &layout.body.blocks[id];
        states.iter_mut().filter(|state| state.has_long_form).for_each(State::shorten_forms);
        for state in
            states.iter_mut().filter(|state| state.numbers.size() > CLUTTER + 8 * state.objects.len())
        {
            state.compact(true);
        }
        for state in states.iter_mut().filter(|state| state.objects.len() > precision.globals + CROWD) {
            state.forget_globals(|_| true);
        }
        for (index, Instruction { op, place }) in block.instructions.iter().enumerate().skip(first) {
            let is_call = matches!(op, Op::Call(_));
            if is_call || matches!(op, Op::Check(Check::Holds { .. })) {
                states.iter_mut().for_each(|state| drop_spent_pointers(layout, state, (position, index)));
            }
            self.step_each(layout, &mut states, queue, ((position, index), *place), |cursor| {
                cursor.execute(op)
            })?;
            if matches!(op, Op::Load { .. } | Op::Call(_)) && self.watched.contains(&layout.function) {
                self.note_ranges(layout, op, &states);
            }
            if states.len() > precision.partitions.max(precision.paths) * if is_call { 1 } else { 4 } {
                for state in &mut states {
                    state.frame_mut().retain(|slot| layout.is_needed_after(slot.0, index));
                    settle_tests(state);
                }
                states = merge(states, Some(layout), precision.paths, precision.partitions);
            }
        }
        let mut edges = Vec::new();
        self.step_each(
            layout,
            &mut states,
            queue,
            ((position, block.instructions.len()), block.terminator_place),
            |cursor| cursor.terminate(&block.terminator, &mut edges),
        )?;
        for (exit, mut state) in edges {
            match exit {
                Exit::Return => queue.push(RETURNED, [state]),
                Exit::To(next) => {
                    follow_edge(layout, &mut state, id, next);
                    queue.push((layout.position_of[next], 0), [state]);
                }
            }
        }
        Ok(())
    }

    fn note_ranges(&mut self, layout: &Layout, op: &Op, states: &[State]) {
        for (&result, state) in
            op.results().iter().flat_map(|result| states.iter().map(move |state| (result, state)))
        {
            let value = state
                .slot(layout.slot(result))
                .filter(|value| value.base == Base::Number && !value.may_be_unwritten);
            let range = value
                .and_then(|value| Element::of(value, &state.numbers).range)
                .unwrap_or(usual_window(Pair::EXACT));
            self.log.push(Event::Range(layout.function, result, (range.low(), range.high())));
        }
    }

    fn step_each(
        &mut self,
        layout: &'s Layout<'s>,
        states: &mut Vec<State<'s>>,
        queue: &mut Queue<'s>,
        (entry, place): (Entry, Option<cinch_ir::Place>),
        mut step: impl FnMut(&mut Cursor<'_, 's>) -> Step<'s>,
    ) -> Result<(), Abandoned> {
        let (mut at, most) = (0, MOST_FORKS + states.len());
        for _ in 0..most {
            let Some(state) = states.get_mut(at) else { return Ok(()) };
            self.pace(8)?;
            let mut cursor = Cursor::new(self, state, layout, entry, place);
            let outcome = step(&mut cursor);
            let jumps = cursor.jumps;
            queue.push(JUMPED, jumps);
            if matches!(outcome, Err(Halt::Empty))
                && entry.1 < layout.body.blocks[layout.blocks[entry.0]].instructions.len()
            {
                state.look_for_leaks();
            }
            if state.may_have_leaked && self.log.last() != Some(&Event::Leak) {
                self.log.push(Event::Leak);
            }
            match outcome {
                Ok(()) => at += 1,
                Err(Halt::Empty) => drop(states.remove(at)),
                Err(Halt::Fork(cases)) => drop(states.splice(at..=at, cases)),
                Err(Halt::Done(results)) => {
                    let count = results.len();
                    states.splice(at..=at, results);
                    at += count;
                }
                Err(Halt::Abandoned(abandoned)) => return Err(abandoned),
            }
        }
        Err(Abandoned::Lost)
    }
}

/// A run may end in the instruction at this place, and then only variables keep a block from leaking.
pub(super) fn drop_spent_pointers(layout: &Layout, state: &mut State, entry: Entry) {
    if state.statics.semantics.watches_blocks() && state.has_blocks() {
        state.frame_mut().retain(|(slot, value)| {
            *slot <= layout.arguments_slot()
                || value.pointees().is_empty()
                || layout.is_read_from(entry, *slot)
        });
    }
}

fn leave_function(state: &mut State, function: FunctionId) {
    state.frames.pop();
    let is_own = |id: ObjectId, frame: Option<FunctionId>| match id {
        ObjectId::Local(owner, _) | ObjectId::Frame(owner) => owner == function,
        _ => frame == Some(function) && !id.is_outer(),
    };
    let own =
        state.objects.iter().filter(|(id, object)| is_own(*id, object.nature.frame.map(|frame| frame.0)));
    own.map(|known| known.0).collect::<Vec<_>>().into_iter().for_each(|id| state.remove_object(id));
}

/// Gives the phis their values, and drops what is dead. A dead variable stays if it alone keeps a block from leaking.
fn follow_edge<'s>(layout: &Layout<'s>, state: &mut State<'s>, from: BlockId, to: BlockId) {
    let (position, phis) = (layout.position_of[to], &layout.body.blocks[to].phis);
    let incoming = phis
        .iter()
        .filter_map(|phi| Some((phi.result, phi.incoming.iter().find(|incoming| incoming.0 == from)?.1)));
    let values: Vec<_> = incoming
        .map(|(result, operand)| (layout.slot(result), crate::transfer::value_of(state, layout, operand)))
        .collect();
    values.into_iter().for_each(|(slot, value)| state.set_slot(slot, value));
    let dead: Frame = state.frame_mut().extract_if(.., |slot| !layout.is_live(position, slot.0)).collect();
    settle_tests(state);
    if !state.statics.semantics.watches_blocks() {
        return;
    }
    for (slot, value) in dead.into_iter().filter(|dead| dead.0 < layout.allocations_slot()) {
        let mut blocks = value
            .pointees()
            .into_iter()
            .filter_map(Target::object)
            .filter(|&id| value.is_sure_of(id) && state.object(id).may_leak())
            .peekable();
        if blocks.peek().is_some() && {
            let held = state.held();
            blocks.any(|id| !held.contains(&id))
        } {
            state.set_slot(slot, value);
        }
    }
}
