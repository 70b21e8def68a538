//! Sizes of allocations, natively and on every platform.

mod formula;

use formula::Formula;

use crate::domain::Domain;
use crate::machine::Machine;
use crate::site::Interner;
use crate::value::{Origin, Value};

pub struct Sizes<W> {
    pub formulas: Interner<Formula<W>>,
}

impl<W> Default for Sizes<W> {
    fn default() -> Self {
        Self { formulas: Interner::default() }
    }
}

impl<D: Domain> Machine<'_, D> {
    /// For a value whose bits are about to be cut up or shifted, so that its formula no longer describes them.
    pub(crate) fn without_formula(&mut self, value: Value<D>) -> Value<D> {
        match value.origin.formula() {
            Some(_) => {
                Value { origin: Origin::derived(self.derived_sets.intern(Default::default())), ..value }
            }
            None => value,
        }
    }
}
