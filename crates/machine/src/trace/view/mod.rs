//! A state in the terms of C, and what a step changed of it, for any domain.
//!
//! Looking must not change a run. A read can place an object or fork, so a [`Viewer`] works on copies of the
//! states, and gives the machine its own back.

mod changes;
mod objects;
mod pointers;
mod sections;
mod steps;
mod values;
mod words;

pub use steps::{StepSink, Watcher, Window, show_run};
use words::Legible;

use crate::machine::Machine;
use crate::state::State;
use crate::value::ObjectId;
use objects::Catalogue;
use steps::Taken;

/// The machine holds the state that is looked at.
struct Viewer<'a, 'm, D: Legible> {
    machine: &'a mut Machine<'m, D>,
    catalogue: &'a mut Catalogue,
    /// The state before the step.
    earlier: State<D>,
    scope: Scope,
    /// How many more numbers may be read for the value at hand.
    reads_left: u32,
}

/// Where the reader stands.
#[derive(Default)]
struct Scope {
    function: Option<cinch_ir::FunctionId>,
    /// The variables that point to the start of a block.
    handles: Vec<(ObjectId, String)>,
}

/// What a step changed, and the state after it, as lines.
fn describe<D: Legible>(
    machine: &mut Machine<D>,
    catalogue: &mut Catalogue,
    step: &Taken<D>,
) -> (Vec<String>, Vec<String>) {
    let Taken { before, after, returned, .. } = step;
    let (own, work) = (std::mem::replace(&mut machine.state, after.clone()), machine.work);
    catalogue.number_blocks(&machine.sites, before);
    catalogue.number_blocks(&machine.sites, after);
    let setting = machine.domain.set_aside();
    let (intent, observations) =
        (std::mem::take(&mut machine.intent), std::mem::take(&mut machine.observations));
    let mut viewer =
        Viewer { machine, catalogue, earlier: before.clone(), scope: Scope::default(), reads_left: 0 };
    // The state comes first, because its pointers tell the types of untyped objects.
    let state = viewer.state();
    let changes = viewer.changes(*returned);
    machine.domain.take_up(setting);
    (machine.state, machine.work, machine.intent, machine.observations) = (own, work, intent, observations);
    (changes, state)
}
