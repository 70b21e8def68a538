//! The sizes of allocations.

use cinch_verdict::StopReason;

use super::{Invocation, Returned, Summary};
use crate::domain::Domain;
use crate::halt::Step;
use crate::machine::Machine;

pub(super) const SUMMARY: Summary = Summary::Opaque { reads: false, writes: false };

impl<D: Domain> Machine<'_, D> {
    pub(super) fn call_size_primitive(&mut self, call: &Invocation<D>) -> Step<Returned<D>> {
        Err(StopReason::LibraryCall(call.name.to_owned()).into())
    }
}
