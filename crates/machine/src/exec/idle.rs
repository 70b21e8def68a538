//! Closes a path that comes back to the head of a loop with nothing changed.
//!
//! Whatever can follow now could follow then, under fewer conditions, and that is explored.

use std::rc::Rc;

use cinch_ir::Kind;
use cinch_verdict::StopReason;

use crate::code::{Code, Slot};
use crate::domain::Domain;
use crate::halt::{Ending, Halt, Step};
use crate::machine::Machine;
use crate::state::State;
use crate::value::Value;

/// A loop that decides nothing is compared for so many steps after each copy of its state,
const WATCHED_STEPS: u64 = 1 << 10;
/// and copied again after so many.
const STEPS_BETWEEN_COPIES: u64 = 1 << 16;
/// Loops share this many places for their copies.
const ANCHOR_COUNT: usize = 256;

/// The state at an earlier turn of a loop.
pub struct Anchor<D: Domain> {
    state: State<D>,
    decisions: usize,
}

impl<D: Domain> Machine<'_, D> {
    #[inline(never)]
    pub(super) fn pass_loop_head(&mut self, code: &Code<D>) -> Step<()> {
        self.yield_if_looping()?;
        if self.state.objects.is_watched || self.state.steps < self.state.first_own_step() {
            return Ok(());
        }
        let key = (self.state.edge(false) / 2 % ANCHOR_COUNT) as u64;
        let decisions = self.domain.decisions();
        if let Some(anchor) = self.state.anchors.get(key) {
            let (age, has_decided) = (self.state.steps - anchor.state.steps, anchor.decisions != decisions);
            if (has_decided || age <= WATCHED_STEPS) && self.is_as_in(&anchor.state, code) {
                if self.semantics.checks(Kind::Nontermination) {
                    return Err(StopReason::MayNotEnd.into());
                }
                return Err(Halt::End(Ending::Idle));
            }
            if !has_decided && age < STEPS_BETWEEN_COPIES {
                return Ok(());
            }
        }
        let mut state = self.state.clone();
        state.anchors = Default::default();
        self.state.anchors.insert(key, Rc::new(Anchor { state, decisions }));
        self.work += 20;
        Ok(())
    }

    fn is_as_in(&self, earlier: &State<D>, code: &Code<D>) -> bool {
        let now = &self.state;
        // A search covers every value of a later choice. A concrete run may still get another.
        let can_only_repeat = D::IS_SYMBOLIC
            || (now.choices, now.objects.next_id()) == (earlier.choices, earlier.objects.next_id());
        let mut slots = now.frame.slots.iter().zip(&earlier.frame.slots).enumerate();
        can_only_repeat
            && now.has_surroundings_of(earlier)
            && slots.all(|(index, (new, old))| {
                new == old
                    || self.is_inert(now, new) && self.is_inert(earlier, old) && self.is_dead(code, index)
            })
            && now.objects.are_as_in(&earlier.objects)
    }

    /// Whether a value that is never read again makes no difference: it neither holds a block nor names a local.
    fn is_inert(&self, state: &State<D>, value: &Value<D>) -> bool {
        let is_live = |&id| state.objects.try_get(id).is_some_and(|object| object.is_live());
        !self.objects_of(value.origin).iter().any(is_live)
    }

    fn is_dead(&self, code: &Code<D>, index: usize) -> bool {
        // After a `longjmp`, any slot may be read.
        self.state.frame.jump_targets.is_empty()
            && !code.is_read_later(self.state.frame.position, Slot(index as u32))
    }
}
