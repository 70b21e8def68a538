//! Loops: unrolled while their tests are decided, and then iterated to a fixpoint, as in Bourdoncle's recursive strategy.

use super::blocks::Queue;
use crate::fixpoint::invariant::Invariant;
use crate::fixpoint::partitions::merge;
use crate::halt::Abandoned;
use crate::interpreter::Interpreter;
use crate::layout::{Layout, Position};
use crate::state::State;

/// The states of so many unrolled iterations are kept for the invariants.
const MOST_NOTED: u32 = 4;

/// What one iteration gives.
struct Pass<'s> {
    /// These come back to the head. They are tidy.
    back: Vec<State<'s>>,
    exits: Queue<'s>,
    /// The head has a way out, and no state has taken it.
    is_test_decided: bool,
}

fn is_concrete(state: &State) -> bool {
    state.frame().iter().all(|slot| slot.1.bits.as_constant().is_some())
}

/// Whether each state has come to a new place in constant text. Such a loop ends with the text.
fn reads_text(before: &[State], after: &[State]) -> bool {
    let earliest = before.iter().map(|state| state.text_positions().map(|own| own.1).sum::<i128>()).min();
    after.iter().all(|state| Some(state.text_positions().map(|own| own.1).sum()) > earliest)
}

impl<'s> Interpreter<'s> {
    /// `side` has the states that enter the loop elsewhere than at its head. `unrolled` counts the iterations before
    /// the states, unless they are an invariant.
    fn pass(
        &mut self,
        layout: &'s Layout<'s>,
        head: Position,
        states: Vec<State<'s>>,
        side: &Queue<'s>,
        unrolled: Option<u32>,
    ) -> Result<Pass<'s>, Abandoned> {
        let is_worthwhile = unrolled.is_none_or(|count| count < MOST_NOTED) && !self.level.is_rough;
        self.note_states(layout, layout.blocks[head], &states, (is_worthwhile, unrolled.is_none()));
        let (end, mut queue) = (layout.loop_end[head].expect("it is a head"), side.clone());
        self.run_block(layout, (head, 0), states, &mut queue)?;
        let is_outside = |position: Position| !(head..end).contains(&position);
        let successors = layout.body.blocks[layout.blocks[head]].terminator.successors();
        let is_test_decided = successors.iter().any(|&next| is_outside(layout.position_of[next]))
            && !queue.0.keys().any(|entry| is_outside(entry.0));
        self.run_region(layout, &mut queue, (head, 1), end, Some(head))?;
        let mut back = queue.take((head, 0));
        back.iter_mut().for_each(|state| state.fold(false));
        Ok(Pass { back, exits: queue, is_test_decided })
    }

    pub(super) fn run_loop(
        &mut self,
        layout: &'s Layout<'s>,
        queue: &mut Queue<'s>,
        head: Position,
    ) -> Result<(), Abandoned> {
        let (end, precision) = (layout.loop_end[head].expect("it is a head"), self.precision);
        let mut side = Queue(queue.0.split_off(&(head, 0)));
        queue.append(Queue(side.0.split_off(&(end, 0))));
        let (mut entries, outer_thresholds, started) =
            (side.take((head, 0)), std::mem::take(&mut self.thresholds), self.work());
        entries.iter_mut().for_each(|state| state.fold(false));
        // The C library searches tables, such as that of the descriptors, in which a few entries may be taken.
        let mut second_chances =
            if self.statics.module.functions[layout.function].in_runtime { 4 } else { 0 };
        for count in 0.. {
            entries = merge(entries, Some(layout), precision.paths, precision.loop_partitions);
            let mark = self.log.len();
            let first =
                self.pass(layout, head, entries.iter().map(State::fork).collect(), &side, Some(count))?;
            let is_short = !self.long_loops.contains(&(layout.function, head));
            let is_decided =
                first.exits.0.is_empty() || first.is_test_decided || reads_text(&entries, &first.back);
            let may_unroll = count < precision.unrolled && self.work() - started < precision.unrolling_work;
            let has_second_chance = !is_decided && second_chances > 0 && first.back.iter().all(is_concrete);
            second_chances -= u32::from(has_second_chance);
            if first.back.is_empty()
                || count < precision.peeled
                || has_second_chance
                || is_decided && is_short && may_unroll
            {
                queue.append(first.exits);
                (entries, side) = (first.back, Queue::default());
                if entries.is_empty() {
                    break;
                }
                continue;
            }
            if is_decided {
                self.long_loops.insert((layout.function, head));
            }
            self.log.truncate(mark);
            let mut exits = Queue::default();
            if precision.paths > 1 && entries.len() > 1 && side.0.is_empty() && layout.is_small_loop(head) {
                for entry in entries {
                    let back = self.pass(layout, head, vec![entry.fork()], &side, Some(count))?.back;
                    exits.append(self.iterate(layout, head, vec![entry], back, &side)?);
                }
            } else {
                exits = self.iterate(layout, head, entries, first.back, &side)?;
            }
            queue.append(exits);
            break;
        }
        self.note_thresholds(&outer_thresholds);
        Ok(())
    }

    /// Yields the exits of a pass that has started from an invariant and has stayed within it.
    fn iterate(
        &mut self,
        layout: &'s Layout<'s>,
        head: Position,
        entries: Vec<State<'s>>,
        back: Vec<State<'s>>,
        side: &Queue<'s>,
    ) -> Result<Queue<'s>, Abandoned> {
        let (mark, precision) = (self.log.len(), self.precision);
        let entered = |back: Vec<State<'s>>| {
            let mut invariant = Invariant::default();
            let mut entries: Vec<State> = entries.iter().map(State::fork).collect();
            entries.iter_mut().for_each(State::tidy);
            invariant.absorb(entries, Some(layout), &precision, &[])?;
            invariant.absorb(back, Some(layout), &precision, &[]).map(|_| invariant)
        };
        let mut invariant = entered(back)?;
        let wide = loop {
            self.log.truncate(mark);
            let pass = self.pass(layout, head, invariant.states(), side, None)?;
            if invariant.absorb(
                pass.back.iter().map(State::fork).collect(),
                Some(layout),
                &precision,
                &self.near_thresholds(),
            )? {
                break pass;
            }
        };
        if !invariant.has_widened {
            return Ok(wide.exits);
        }
        // Narrowing: what has come back, with the entries, is often an invariant too.
        let narrow = entered(wide.back)?;
        if invariant.states().iter().all(|state| narrow.covers(state, Some(layout))) {
            return Ok(wide.exits);
        }
        let wide_log = self.log.split_off(mark);
        let pass = self.pass(layout, head, narrow.states(), side, None)?;
        // An execution at the head has just entered, or has come back from within the wide invariant.
        Ok(if pass.back.iter().all(|state| narrow.covers(state, Some(layout))) {
            pass.exits
        } else {
            self.log.truncate(mark);
            self.log.extend(wide_log);
            wide.exits
        })
    }
}
