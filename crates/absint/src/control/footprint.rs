//! What a call can reach of its caller's state, and how a summary's exit is put back in its place.
//!
//! As in Rinetzky's local heaps, a callee gets only its footprint, with the caller's objects named by the order in which
//! the arguments reach them.

use std::rc::Rc;

use cinch_ir::{FunctionId, ValueId};
use cinch_polyhedra::Substitution;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::fixpoint::summary::Context;
use crate::interpreter::Interpreter;
use crate::state::State;
use crate::state::layers::{ENDLESS, Filler};
use crate::state::object::{Class, Contents, Nature, Object};
use crate::state::value::{Base, Member, ObjectId, Target, Value};

/// What a call can reach.
pub struct Footprint<'s> {
    /// With the caller's whole polyhedron.
    pub input: State<'s>,
    /// The caller's name for each outer object.
    pub outer: Vec<ObjectId>,
    /// Those that it reaches through pointers.
    pub globals: FxHashSet<ObjectId>,
}

/// A summary says nothing of the untracked globals, so the caller must not rely on those that the callee can come to.
pub fn forget_untracked(interpreter: &Interpreter, callee: FunctionId, caller: &mut State) {
    if caller.objects.iter().any(|known| caller.statics.is_untracked(known.0)) {
        let reached: FxHashSet<ObjectId> = reached_by(interpreter, callee, caller).into_iter().collect();
        caller.forget_globals(|id| reached.contains(&id));
    }
}

fn is_named(interpreter: &Interpreter, callee: FunctionId, id: ObjectId) -> bool {
    matches!(id, ObjectId::Global(global) if interpreter.survey.may_name(callee, global))
}

fn reached_by(interpreter: &Interpreter, callee: FunctionId, caller: &State) -> Vec<ObjectId> {
    let named = caller.objects.iter().map(|known| known.0).filter(|&id| is_named(interpreter, callee, id));
    caller.reached_from(caller.carried.iter().flat_map(Value::pointees).chain(named.map(Target::Object)))
}

impl<'s> Footprint<'s> {
    pub fn of(interpreter: &Interpreter<'s>, callee: FunctionId, caller: &State<'s>) -> Self {
        let reached = reached_by(interpreter, callee, caller);
        let is_library = caller.statics.module.functions[callee].in_runtime;
        // A constant string or table that only an argument leads to may as well be any other.
        let is_anonymous = |id: ObjectId| {
            let object = caller.object(id);
            object.nature.is_read_only
                && !is_library
                && !is_named(interpreter, callee, id)
                && object.own_targets().next().is_none()
                && caller.carried.iter().any(|argument| argument.base == Base::Object(id))
                && reached.iter().all(|&other| {
                    caller.object(other).contents.layers.runs_in(0, ENDLESS).all(|(start, end, filler)| {
                        filler.targets_in(start, end).all(|target| target != Target::Object(id))
                    })
                })
        };
        let outer: Vec<ObjectId> = reached
            .iter()
            .copied()
            .filter(|&id| if id.is_static() { is_anonymous(id) } else { !matches!(id, ObjectId::Pool(..)) })
            .collect();
        let inside: FxHashSet<ObjectId> = reached.into_iter().collect();
        let mut input = State::new(caller.statics, caller.numbers.clone());
        (input.carried, input.next_choice) = (caller.carried.clone(), caller.next_choice);
        let is_outside = |id: ObjectId| !inside.contains(&id);
        let watches_blocks = caller.statics.semantics.watches_blocks();
        let held = (watches_blocks && caller.has_blocks()).then(|| {
            let mut rest = caller.fork();
            rest.objects
                .iter_mut()
                .filter(|known| inside.contains(&known.0))
                .for_each(|known| Rc::make_mut(&mut known.1).is_holder = false);
            rest.carried.clear();
            rest.held()
        });
        input.callers_have_blocks = watches_blocks
            && (caller.callers_have_blocks
                || caller
                    .objects
                    .iter()
                    .any(|(id, object)| object.may_leak() && (is_outside(*id) || id.is_summary())));
        for (id, object) in caller.objects.iter().filter(|known| inside.contains(&known.0)) {
            let is_held = object.may_leak() && held.as_ref().is_some_and(|held| held.contains(id));
            let mut object =
                Object { is_changed: matches!(id, ObjectId::Pool(..)), is_held, ..Object::clone(object) };
            object.contents.recent.retain(|known| known.1.is_pointer());
            input.objects.push((*id, Rc::new(object)));
        }
        outer.iter().filter(|id| id.is_static()).for_each(|&id| {
            input.put_object(id, Rc::new(Object { is_changed: false, ..Object::clone(caller.object(id)) }))
        });
        let names: FxHashMap<ObjectId, ObjectId> = outer
            .iter()
            .zip(0..)
            .map(|(&id, number)| {
                (id, if id.is_summary() { ObjectId::OuterShared(number) } else { ObjectId::Outer(number) })
            })
            .collect();
        input.rename(|id| names.get(&id).copied().unwrap_or(id));
        Self { input, outer, globals: inside.into_iter().filter(|id| id.is_static()).collect() }
    }

    /// `may_fail` is whether the C library's allocations can.
    pub fn context(&self, function: FunctionId, caller: &State, may_fail: bool) -> Context {
        let kind_of = |&id: &ObjectId| {
            let object = caller.object(id);
            (id.is_summary(), object.nature.class, caller.statics.node_size(object))
        };
        Context {
            function,
            outer: self.outer.iter().map(kind_of).collect(),
            arguments: self.outer.iter().find_map(|&id| caller.object(id).nature.arguments.clone()),
            may_fail,
            literals: self.literals(function),
            cursors: self.cursors(function),
            members: self.members(),
        }
    }

    /// Turns the pointers that lead into it into numbers, so that hardly anything is left of it.
    pub fn forget(&self, caller: &mut State) {
        let is_outer = |target: Target| target.object().is_some_and(|id| !id.is_static());
        let mut holders: Vec<ObjectId> = self.globals.iter().copied().collect();
        for at in 0..caller.carried.len() {
            let mut argument = caller.carried[at].clone();
            match argument.base {
                Base::Object(id) if caller.object(id).nature.class == Class::Arguments => holders.push(id),
                _ if argument.has_target(is_outer) => caller.as_number(&mut argument),
                _ => {}
            }
            caller.carried[at] = argument;
        }
        holders.retain(|&id| caller.object(id).targets().any(is_outer));
        holders.sort_unstable();
        holders.into_iter().for_each(|id| caller.blur_object(id, false));
        caller.tidy();
    }

    fn members(&self) -> Vec<(i128, i128)> {
        const LARGE_BYTES: i128 = 32;
        let member = |argument: &Value| {
            let Base::Object(id) = argument.base else { return None };
            let size = self.input.object(id).size.as_constant()?;
            let is_struct = size > LARGE_BYTES && self.input.statics.member_loads.contains_key(&size);
            argument
                .bits
                .as_constant()
                .filter(|_| is_struct && argument.member == Member::Whole)
                .map(|offset| (size, offset))
        };
        self.input.carried.iter().filter_map(member).collect()
    }

    fn cursors(&self, callee: FunctionId) -> Vec<i128> {
        let is_library = self.input.statics.module.functions[callee].in_runtime;
        let outer = self.input.objects.iter().filter(|known| is_library && known.0.is_outer());
        let cursor = |value: &Value| {
            let Base::Object(id) = value.base else { return None };
            let nature = &self.input.object(id).nature;
            value.bits.as_constant().filter(|_| nature.is_read_only || nature.class == Class::Arguments)
        };
        outer.flat_map(|known| known.1.values()).filter_map(cursor).collect()
    }

    fn literals(&self, callee: FunctionId) -> Vec<ObjectId> {
        let is_library = self.input.statics.module.functions[callee].in_runtime;
        let mut literals: Vec<ObjectId> = self
            .globals
            .iter()
            .copied()
            .filter(|&id| is_library && self.input.object(id).nature.is_read_only)
            .collect();
        literals.sort_unstable();
        literals
    }

    pub fn has_sums(&self) -> bool {
        let mut has_sums = false;
        self.input.forms(&mut |form| has_sums |= form.terms().len() > 2);
        has_sums
    }

    /// The input with no more of the polyhedron than it needs.
    pub fn on_its_own(&self) -> State<'s> {
        let mut input = self.input.fork();
        input.compact(false);
        if self.has_sums() {
            input.shorten_forms();
            input.compact(false);
        }
        input
    }
}

/// Leaves of an exit only what a caller does not know already.
pub fn trimmed<'s>(mut exit: State<'s>, input: &State<'s>) -> State<'s> {
    // A scan tells its caller where it has stopped, and at what.
    for (id, object) in exit
        .objects
        .clone()
        .into_iter()
        .filter(|(id, object)| !object.is_changed && (id.is_static() || id.is_outer()))
    {
        let recent: Vec<_> =
            object.contents.recent.iter().filter(|known| exit.is_sentinel(&known.1)).cloned().collect();
        exit.take_object(id);
        if !recent.is_empty() && id.is_outer() {
            let contents = Contents { recent, ..Contents::of(Filler::Zero) };
            exit.put_object(
                id,
                Rc::new(Object {
                    contents,
                    is_changed: false,
                    ..Object::new(Nature::clone(&object.nature), 0.into(), Filler::Zero)
                }),
            );
        }
    }
    exit.resolve_forms();
    let pins = std::mem::take(&mut exit.pins);
    let mut used = exit.symbols();
    used.extend(pins.iter().filter(|pin| pin.1.as_symbol() != Some(pin.0)).flat_map(|pin| pin.1.symbols()));
    let is_idle = |(symbol, form): &(_, cinch_polyhedra::Affine)| {
        form.as_symbol() == Some(*symbol)
            && !used.contains(symbol)
            && !exit.numbers.is_constrained(*symbol)
            && exit.numbers.rough_range(form) == input.numbers.rough_range(form)
    };
    exit.pins = pins.into_iter().filter(|pin| !is_idle(pin)).collect();
    exit.compact(true);
    exit
}

impl<'s> Interpreter<'s> {
    /// Absent if the exit does not fit this call.
    pub(super) fn apply(
        &mut self,
        callee: FunctionId,
        mut state: State<'s>,
        footprint: &Footprint<'s>,
        exit: &State<'s>,
        values: &Substitution,
        wrapper: Option<(FunctionId, ValueId)>,
    ) -> Option<State<'s>> {
        let images = state.numbers.import(&exit.numbers, &exit.pins, values).ok()?;
        let (mut exit, statics) = (exit.fork(), self.statics);
        exit.pins.clear();
        let image_of = |form: &_| {
            images.apply(form).or_else(|| {
                statics.lose_track();
                Some(Default::default())
            })
        };
        exit.rewrite_forms(image_of, |form| form.as_constant().is_none());
        let mut choices = FxHashMap::default();
        exit.rewrite_values(
            |value| matches!(value.base, Base::Choice(_)),
            |value| {
                if let Base::Choice(choice) = &mut value.base {
                    Rc::make_mut(choice).number =
                        *choices.entry(choice.number).or_insert_with(|| state.new_choice());
                }
            },
        );
        state.act_wildly(exit.wildness);
        let mut names = FxHashMap::default();
        for (id, object) in &exit.objects {
            let ObjectId::Single(mut site, _) = *id else { continue };
            let points_to_it = |value: &Value| value.has_target(|target| target == Target::Object(*id));
            // A buffer that grows is the same buffer, whoever has asked for room.
            let is_kept =
                || exit.objects.iter().any(|known| known.0.is_outer() && known.1.values().any(points_to_it));
            if let Some(wrapper) = wrapper.filter(|_| exit.carried.iter().any(points_to_it) && !is_kept()) {
                site = self.site_through(wrapper, site);
            }
            names.insert(*id, state.unused_name(site));
            state.put_object(names[id], object.clone());
        }
        let was_outer: Vec<bool> = exit.objects.iter().map(|known| known.0.is_outer()).collect();
        let name_of = |id| match id {
            ObjectId::Outer(number) | ObjectId::OuterShared(number) => footprint.outer[number as usize],
            _ => names.get(&id).copied().unwrap_or(id),
        };
        exit.retarget(|target| {
            Some(target.renamed(name_of)).filter(|new| *new != target).map(|new| [new][..].into())
        });
        let mut summaries = Vec::new();
        for ((id, mut object), was_outer) in exit.objects.into_iter().zip(was_outer) {
            match id {
                ObjectId::Global(global)
                    if !self.survey.may_name(callee, global) && !footprint.globals.contains(&id) => {}
                _ if was_outer && name_of(id).is_static() => {}
                _ if was_outer && !object.is_changed => {
                    object.contents.recent.iter().for_each(|(offset, value)| {
                        state.remember(name_of(id), &state.numbers.resolve(offset), value)
                    })
                }
                ObjectId::Pool(..) | ObjectId::Shared(_) => summaries.push((id, object)),
                _ => {
                    if was_outer {
                        let (own, new) = (state.object(name_of(id)), Rc::make_mut(&mut object));
                        (new.nature, new.is_held, new.size, new.approach) =
                            (own.nature.clone(), own.is_held, own.size.clone(), own.approach.clone());
                    }
                    state.put_object(name_of(id), object);
                }
            }
        }
        summaries
            .iter()
            .filter(|(id, _)| state.find(*id).is_none())
            .cloned()
            .collect::<Vec<_>>()
            .into_iter()
            .for_each(|(id, summary)| state.put_object(id, summary));
        summaries.into_iter().for_each(|(id, summary)| state.add_to_summary(id, summary));
        state.carried = exit.carried;
        state.may_have_leaked |= exit.may_have_leaked;
        Some(state)
    }
}
