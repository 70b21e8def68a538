//! A few states that together should cover all that comes to one place. They grow by joins, and then by widening.

use cinch_polyhedra::Widening;

use super::partitions::{Key, allowance, join_all};
use crate::halt::Abandoned;
use crate::layout::Layout;
use crate::precision::Precision;
use crate::state::State;

/// How often each way to widen is tried before the next.
const WITH_THRESHOLDS: u32 = 4;
const WITH_GUESSES: u32 = 8;
const WITH_INEQUALITIES: u32 = 12;
const MOST_STEPS: u32 = 40;
const MOST_FREE_STEPS: u32 = 24;

#[derive(Clone)]
pub struct Growing<'s> {
    pub state: State<'s>,
    steps: u32,
    free_steps: u32,
}

impl<'s> Growing<'s> {
    pub fn new(mut state: State<'s>) -> Self {
        state.compact(true);
        Self { state, steps: 0, free_steps: 0 }
    }

    /// For one that need not settle, since each step serves a call of its own. It keeps its inequalities.
    pub fn keep_growing(&mut self) {
        self.steps = self.steps.min(WITH_GUESSES);
    }

    /// Tells whether it has widened.
    pub fn grow(&mut self, mut other: State<'s>, joins: u32, thresholds: &[i128]) -> Result<bool, Abandoned> {
        let widening = match self.steps.checked_sub(joins) {
            None => Widening::None,
            Some(..WITH_THRESHOLDS) => Widening::ToThresholds(thresholds),
            Some(..WITH_GUESSES) => Widening::ToThresholds(&[]),
            Some(..WITH_INEQUALITIES) => Widening::ToLimits,
            Some(..MOST_STEPS) => Widening::ToRanges,
            Some(_) => {
                return Err(Abandoned::Lost);
            }
        };
        self.steps += 1;
        if self.steps > joins {
            self.state.smash_arrays(&mut other);
        }
        let has_grown;
        (self.state, has_grown) = self.state.fork().extended(other, widening);
        self.state.tidy();
        let has_widened = self.steps > joins;
        // The numbers keep their inequalities while it is the memory that grows.
        if has_grown && self.steps > joins + WITH_THRESHOLDS && self.free_steps < MOST_FREE_STEPS {
            (self.steps, self.free_steps) = (self.steps - 1, self.free_steps + 1);
        }
        Ok(has_widened)
    }
}

#[derive(Clone, Default)]
pub struct Invariant<'s> {
    parts: Vec<(Key, Growing<'s>)>,
    pub has_widened: bool,
}

impl<'s> Invariant<'s> {
    pub fn is_empty(&self) -> bool {
        self.parts.is_empty()
    }

    pub fn states(&self) -> Vec<State<'s>> {
        self.parts.iter().map(|part| part.1.state.fork()).collect()
    }

    /// For a tidy state. The nearest part is the likeliest.
    pub fn covers(&self, state: &State<'s>, layout: Option<&Layout>) -> bool {
        let key = Key::of(state, layout);
        let mut parts: Vec<_> = self.parts.iter().collect();
        parts.sort_by_key(|part| part.0.distance(&key));
        parts.into_iter().take(2).any(|part| part.1.state.cover(&mut state.fork()).is_some())
    }

    /// For tidy states. Tells whether it covered them already.
    pub fn absorb(
        &mut self,
        states: Vec<State<'s>>,
        layout: Option<&Layout>,
        precision: &Precision,
        thresholds: &[i128],
    ) -> Result<bool, Abandoned> {
        let mut keys: Vec<Key> = self.parts.iter().map(|part| part.0.clone()).collect();
        let mut groups: Vec<Vec<State>> = vec![Vec::new(); keys.len()];
        for state in states.into_iter().filter(|state| !self.covers(state, layout)) {
            let key = Key::of(&state, layout);
            if !keys.contains(&key)
                && keys.len() < allowance(keys.iter().chain([&key]), precision.loop_partitions)
            {
                keys.push(key.clone());
                groups.push(Vec::new());
            }
            let nearest = (0..keys.len()).min_by_key(|&at| keys[at].distance(&key)).expect("there is a part");
            groups[nearest].push(state);
        }
        let mut is_stable = true;
        for (at, (key, group)) in keys.into_iter().zip(groups).enumerate() {
            match (self.parts.get_mut(at), join_all(group)) {
                // A join can have a form in which it is seen to be covered, though its sides have not.
                (Some(part), Some(state))
                    if part.1.steps < WITH_GUESSES || part.1.state.cover(&mut state.fork()).is_none() =>
                {
                    self.has_widened |= part.1.grow(state, precision.joins, thresholds)?
                }
                (None, Some(state)) => self.parts.push((key, Growing::new(state))),
                _ => continue,
            }
            is_stable = false;
        }
        Ok(is_stable)
    }
}
