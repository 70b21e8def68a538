//! Finds the handles that a function may take to be in another state.

use cinch_ir::Kind;
use itertools::Itertools;

use super::{Argument, Trial};
use crate::model::{Fate, Function, Order, Slot};

impl Trial<'_> {
    /// What the last call needs of its handle, if the client may have broken the protocol.
    pub(super) fn unfit_handle(&mut self, calls: &[usize]) -> Option<String> {
        let (api, fault) = (self.api, self.fault);
        let functions = calls.iter().map(|&call| self.function_of(call)).collect_vec();
        if let Some(need) =
            (0..functions.len()).find_map(|own| broken_order(functions[own], &functions[..own]))
        {
            return Some(need);
        }
        let (last, earlier) = functions.split_last().filter(|_| !fault.needs_failure)?;
        let is_view = |own: &&&Function| {
            own.handles().any(|(_, handle)| {
                handle.fate == Fate::Shared
                    && handle.is_constant
                    && own.made.as_ref().is_some_and(|made| made.family == handle.family)
            })
        };
        if let Some(view) = earlier.iter().find(is_view).filter(|_| last.changes_handles) {
            return Some(format!("a handle of its own, which `{}` does not make", view.name));
        }
        // `close` may only end a phase, where there is a `delete` too.
        let ends = |own: &Function, family| {
            own.handles().any(|own| own.1.family == family && own.1.fate == Fate::Destroyed)
        };
        if let Some(family) = last
            .family()
            .filter(|&own| fault.kind == Kind::MemoryLeak && api.families[own].is_in_place && ends(last, own))
            && let Some(other) = api.functions.iter().find(|own| own.name != last.name && ends(own, family))
        {
            return Some(format!("a later call of `{}`", other.name));
        }
        let is_unready =
            fault.is_null || matches!(fault.kind, Kind::Assertion | Kind::Abort | Kind::Uninitialized);
        for (slot, handle) in
            last.handles().filter(|handle| handle.1.fate != Fate::Destroyed || fault.kind == Kind::Assertion)
        {
            let (name, family) = (&last.slots[slot].name, &api.families[handle.family]);
            if fault.is_overwrite
                && family.is_in_place
                && handle.fate != Fate::PerhapsEnded
                && earlier.iter().any(|own| own.allocates)
            {
                return Some(format!("`{name}` to hold no block, since it sets it up anew"));
            }
            let makers = || {
                api.functions
                    .iter()
                    .filter(|own| own.made.as_ref().is_some_and(|made| made.family == handle.family))
            };
            let mut used = makers().filter(|maker| earlier.iter().any(|own| own.name == maker.name));
            let is_one_of_two = |&(_, opposite): &(&str, &str)| {
                makers().any(|own| own.direction.is_some_and(|own| own.0 == opposite))
            };
            if let Some((direction, _)) = used.find_map(|maker| maker.direction.filter(is_one_of_two))
                && family.is_in_place
                && functions.iter().any(|own| {
                    own.family() == Some(handle.family) && own.direction.is_none_or(|own| own.0 != direction)
                })
            {
                return Some(format!("`{name}` to have been set up for the same purpose"));
            }
            let lender = earlier
                .iter()
                .find(|own| own.takes_handles() && own.result.as_ref().is_some_and(|own| own.is_buffer));
            if let Some(lender) = lender.filter(|_| fault.kind == Kind::Uninitialized) {
                return Some(format!("its caller to have filled in what `{}` returns", lender.name));
            }
            if is_unready && family.has_unset_pointer {
                return Some(format!("its caller to have set the members of `{name}`"));
            }
            let is_missing = |own: &&Function| {
                own.is_preparation
                    && own.family() == Some(handle.family)
                    && functions.iter().all(|called| called.name != own.name)
            };
            let is_new =
                earlier.iter().all(|own| own.made.is_some() || own.is_preparation || !own.takes_handles());
            if let Some(missing) = api.functions.iter().find(is_missing).filter(|_| is_unready && is_new)
                && self.fails_on_plain_input(calls)
            {
                return Some(format!("an earlier call on `{name}`, such as one of `{}`", missing.name));
            }
        }
        None
    }

    fn fails_on_plain_input(&mut self, calls: &[usize]) -> bool {
        let known = self.knobs.clone();
        for &call in calls {
            self.knobs = self.plain_knobs(call, None, 0, &|_, _| 0);
            for slot in self.function_of(call).slots.iter().positions(Slot::is_text) {
                let knob = self.knob_of(Argument { call, slot });
                self.knobs[knob + 2] = self.scenario.calls[call].givens[slot].bytes.len() as i64;
            }
        }
        self.probe.run(&std::mem::replace(&mut self.knobs, known)) == Some(true)
    }
}

/// A constructor may stand for those that the comment names.
fn broken_order(function: &Function, earlier: &[&Function]) -> Option<String> {
    let (Order { before, after }, name) = (&function.order, &function.name);
    let is_called = |name: &&String| earlier.iter().any(|own| own.name.trim_end_matches('_') == *name);
    let follows_none =
        !after.iter().any(|own| is_called(&own)) && earlier.iter().any(|own| own.made.is_none());
    (before.iter().find(is_called).map(|own| format!("`{name}` to come before `{own}`"))).or_else(|| {
        after.first().filter(|_| follows_none).map(|own| format!("`{name}` to come after `{own}`"))
    })
}
