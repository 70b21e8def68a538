//! The abstract state: registers and objects, whose numbers are forms in the symbols of one polyhedron.

mod align;
pub mod element;
mod folding;
pub mod layers;
mod links;
pub mod object;
mod reach;
mod reading;
mod sharing;
pub mod statics;
pub mod value;
mod writing;

use std::rc::Rc;

use cinch_ir::{EntityRef, Global, GlobalId};
use cinch_polyhedra::{Affine, Empty, Polyhedron, Symbol};
use rustc_hash::FxHashSet;

use element::Element;
use layers::Filler;
use object::{Contents, Life, Object};
use statics::Statics;
use value::{Base, ObjectId, Site, Target, Targets, Value, in_order};
pub use writing::Write;

/// A register local, or after those an SSA value.
pub type Slot = u32;

/// The slots that have a value, ascending. A local with none has not been written.
pub type Frame = Vec<(Slot, Value)>;

/// The worst that has been done through a pointer to no known object.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Wildness {
    Harmless,
    Writes,
    Frees,
}

#[derive(Clone)]
pub struct State<'s> {
    pub statics: &'s Statics<'s>,
    /// Of the function that is being summarised, and of the calls that are inlined into it.
    pub frames: Vec<Rc<Frame>>,
    /// Arguments or results on their way, or what `longjmp` was given.
    pub carried: Vec<Value>,
    /// Ascending. A global that is missing is as [`Statics::object`] has it.
    pub objects: Vec<(ObjectId, Rc<Object>)>,
    /// What each symbol of the summary's input is.
    pub pins: Vec<(Symbol, Affine)>,
    /// The inequalities of that input, which stay true of the pins.
    pub premises: Rc<[Affine]>,
    pub numbers: Polyhedron,
    pub next_choice: u32,
    /// A long sum has been computed since the last join.
    pub has_long_form: bool,
    pub wildness: Wildness,
    /// The last pointer to a block may be gone.
    pub may_have_leaked: bool,
    /// There may be blocks that this state does not show.
    pub callers_have_blocks: bool,
}

impl<'s> State<'s> {
    pub fn new(statics: &'s Statics<'s>, numbers: Polyhedron) -> Self {
        let (frames, carried, objects, pins, premises) = Default::default();
        Self {
            statics,
            frames,
            carried,
            objects,
            pins,
            premises,
            numbers,
            next_choice: 0,
            has_long_form: false,
            wildness: Wildness::Harmless,
            may_have_leaked: false,
            callers_have_blocks: false,
        }
    }

    /// Before the program starts.
    pub fn first(statics: &'s Statics<'s>, numbers: Polyhedron) -> Self {
        let mut state = Self::new(statics, numbers);
        let untracked = statics.untracked.ones().map(|index| &statics.module.globals[GlobalId::new(index)]);
        let named =
            untracked.flat_map(Global::initial_symbols).filter_map(|symbol| statics.object_of(symbol));
        state.lose(named.map(Target::Object).collect());
        state
    }

    /// Where the running function stands in constant text, such as a format.
    pub fn text_positions(&self) -> impl Iterator<Item = (GlobalId, i128)> {
        let locals = self.objects.iter().filter(|known| matches!(known.0, ObjectId::Local(..)));
        let slots = self.frames.last().into_iter().flat_map(|frame| frame.iter().map(|slot| &slot.1));
        slots.chain(locals.flat_map(|known| known.1.values())).filter_map(|value| match value.base {
            Base::Object(id @ ObjectId::Global(global)) if self.statics.module.globals[global].read_only => {
                value
                    .bits
                    .as_constant()
                    .filter(|_| !self.object(id).contents.terminators.is_empty())
                    .map(|offset| (global, offset))
            }
            _ => None,
        })
    }

    pub fn fork(&self) -> Self {
        self.numbers.charge(12 + self.objects.len() / 2 + self.numbers.size() / 2);
        self.clone()
    }

    pub fn frame(&self) -> &Frame {
        self.frames.last().expect("a function is running")
    }

    pub fn frame_mut(&mut self) -> &mut Frame {
        Rc::make_mut(self.frames.last_mut().expect("a function is running"))
    }

    pub fn slot(&self, slot: Slot) -> Option<&Value> {
        let frame = self.frame();
        frame.binary_search_by_key(&slot, |known| known.0).ok().map(|at| &frame[at].1)
    }

    pub fn set_slot(&mut self, slot: Slot, value: Value) {
        let frame = self.frame_mut();
        match frame.binary_search_by_key(&slot, |known| known.0) {
            Ok(at) => frame[at].1 = value,
            Err(at) => frame.insert(at, (slot, value)),
        }
    }

    fn position_of(&self, id: ObjectId) -> Result<usize, usize> {
        self.objects.binary_search_by_key(&id, |known| known.0)
    }

    pub fn find(&self, id: ObjectId) -> Option<&Rc<Object>> {
        self.position_of(id).ok().map(|at| &self.objects[at].1).or_else(|| self.statics.object(id))
    }

    pub fn object(&self, id: ObjectId) -> &Rc<Object> {
        self.find(id).expect("a pointer leads only to objects of its state")
    }

    /// For a change that only says more of the same object.
    pub fn refined_object(&mut self, id: ObjectId) -> &mut Object {
        let at = self.position_of(id).unwrap_or_else(|at| {
            self.objects.insert(at, (id, self.object(id).clone()));
            at
        });
        Rc::make_mut(&mut self.objects[at].1)
    }

    pub fn object_mut(&mut self, id: ObjectId) -> &mut Object {
        let object = self.refined_object(id);
        object.is_changed = true;
        object
    }

    pub fn put_object(&mut self, id: ObjectId, object: Rc<Object>) {
        match self.position_of(id) {
            Ok(at) => self.objects[at].1 = object,
            Err(at) => self.objects.insert(at, (id, object)),
        }
    }

    pub fn take_object(&mut self, id: ObjectId) -> Option<Rc<Object>> {
        self.position_of(id).ok().map(|at| self.objects.remove(at).1)
    }

    pub fn unused_name(&self, site: Site) -> ObjectId {
        (0..)
            .map(|number| ObjectId::Single(site, number))
            .find(|&id| self.position_of(id).is_err())
            .expect("there is no end of names")
    }

    pub fn add_object(&mut self, site: Site, object: Object) -> ObjectId {
        let id = self.unused_name(site);
        self.put_object(id, Rc::new(object));
        id
    }

    pub fn end_object(&mut self, id: ObjectId) {
        let Some(object) = self.find(id).filter(|object| object.life != Life::Ended) else { return };
        self.drop_pointers(object.own_targets().collect());
        let object = self.object_mut(id);
        (object.life, object.contents) = (Life::Ended, Contents::of(Filler::Zero));
    }

    /// Makes its name free. What pointed to it dangles.
    pub fn remove_object(&mut self, id: ObjectId) {
        self.end_object(id);
        if self.take_object(id).is_some() {
            self.retarget(|target| (target == Target::Object(id)).then(|| [Target::Dangling][..].into()));
        }
    }

    pub fn new_choice(&mut self) -> u32 {
        self.next_choice += 1;
        self.next_choice - 1
    }

    pub fn instance(&mut self, element: &Element) -> Value {
        let choice = self.new_choice();
        element.instance(&mut self.numbers, choice)
    }

    pub fn pointer(&mut self, target: Target, offset: Affine) -> Value {
        let (mut value, choice) = (Value::number(self.statics.pointer_bits, offset), self.new_choice());
        value.set_targets([target][..].into(), &[], choice);
        value
    }

    /// Those outside memory.
    pub fn variables(&self) -> impl Iterator<Item = &Value> {
        self.frames.iter().flat_map(|frame| frame.iter().map(|slot| &slot.1)).chain(&self.carried)
    }

    /// Changes the values that need it, and copies nothing else. No object counts as changed by that.
    pub fn rewrite_values(&mut self, needs: impl Fn(&Value) -> bool, mut change: impl FnMut(&mut Value)) {
        self.numbers.charge(4 + 2 * self.objects.len());
        let frames = self.frames.iter_mut().filter(|frame| frame.iter().any(|slot| needs(&slot.1)));
        let objects = self.objects.iter_mut().filter(|known| known.1.values().any(&needs));
        let in_frames = frames.flat_map(|frame| Rc::make_mut(frame).iter_mut().map(|slot| &mut slot.1));
        let in_objects = objects.flat_map(|known| Rc::make_mut(&mut known.1).values_mut());
        in_frames
            .chain(&mut self.carried)
            .chain(in_objects)
            .filter(|value| needs(value))
            .for_each(&mut change);
    }

    pub fn forms(&self, visit: &mut impl FnMut(&Affine)) {
        self.variables()
            .flat_map(Value::forms)
            .chain(self.pins.iter().map(|pin| &pin.1))
            .for_each(&mut *visit);
        self.objects.iter().for_each(|known| known.1.forms(visit));
    }

    /// `change` gives nothing for a form that stays.
    pub fn rewrite_forms(
        &mut self,
        change: impl Fn(&Affine) -> Option<Affine>,
        needs: impl Fn(&Affine) -> bool,
    ) {
        let mut apply = |form: &mut Affine| {
            if let Some(new) = needs(form).then(|| change(form)).flatten() {
                *form = new;
            }
        };
        for frame in
            self.frames.iter_mut().filter(|frame| frame.iter().flat_map(|slot| slot.1.forms()).any(&needs))
        {
            Rc::make_mut(frame).iter_mut().flat_map(|slot| slot.1.forms_mut()).for_each(&mut apply);
        }
        self.carried
            .iter_mut()
            .flat_map(Value::forms_mut)
            .chain(self.pins.iter_mut().map(|pin| &mut pin.1))
            .for_each(&mut apply);
        for (_, object) in &mut self.objects {
            let mut is_needed = false;
            object.forms(&mut |form| is_needed |= needs(form));
            self.numbers.charge(2 + object.contents.layers.cells.len() / 2);
            if is_needed {
                Rc::make_mut(object).forms_mut(&mut apply);
            }
        }
    }

    /// Applies the equations that have been assumed, so that forms can be compared.
    pub fn resolve_forms(&mut self) {
        if self.numbers.has_definitions() {
            let numbers = self.numbers.clone();
            self.rewrite_forms(|form| Some(numbers.resolve(form)), |form| !numbers.is_resolved(form));
        }
    }

    pub fn symbols(&self) -> FxHashSet<Symbol> {
        let mut symbols = FxHashSet::default();
        self.forms(&mut |form| symbols.extend(form.symbols()));
        symbols
    }

    /// Drops the symbols that nothing holds.
    pub fn compact(&mut self, keeps_facts: bool) {
        self.resolve_forms();
        self.numbers.project(self.symbols(), keeps_facts);
    }

    /// Replaces each target for which `change` gives others. Pointers that were to one object get one choice.
    pub fn retarget(&mut self, change: impl Fn(Target) -> Option<Targets>) {
        let (number, is_hit) = (self.new_choice(), |target| change(target).is_some());
        let changed = |targets: &[Target]| {
            in_order(targets.iter().flat_map(|&target| change(target).unwrap_or([target][..].into())))
        };
        let successor =
            |id: ObjectId| match change(Target::Object(id)).or(change(Target::Path(id))).as_deref() {
                None => Some(id),
                Some([only]) => only.object(),
                Some(_) => None,
            };
        self.rewrite_values(
            |value| value.has_target(is_hit),
            |value| match value.base.clone() {
                Base::Choice(old) => value.set_targets(
                    changed(&old.targets),
                    &old.sure.iter().filter_map(|&id| successor(id)).collect::<Vec<_>>(),
                    old.number,
                ),
                _ => value.set_targets(changed(&value.pointees()), &[], number),
            },
        );
        let needs = |object: &Object| {
            object.elements().any(|element| element.targets.iter().any(|&target| is_hit(target)))
        };
        let rewrite = |object: &mut Object| {
            object.elements_mut().for_each(|element| element.set_targets(changed(&element.targets)))
        };
        for (_, object) in &mut self.objects {
            if needs(object) {
                rewrite(Rc::make_mut(object));
            }
            if object.nodes().is_some_and(|nodes| needs(&nodes.summary)) {
                let nodes = Rc::make_mut(object).approach.iter_mut().flat_map(|approach| &mut approach.nodes);
                nodes.for_each(|nodes| rewrite(Rc::make_mut(&mut nodes.summary)));
            }
        }
    }

    /// Gives objects other names, all at once. No two may get the same.
    pub fn rename(&mut self, name_of: impl Fn(ObjectId) -> ObjectId) {
        self.retarget(|target| {
            Some(target.renamed(&name_of)).filter(|new| *new != target).map(|new| [new][..].into())
        });
        self.objects.iter_mut().for_each(|known| known.0 = name_of(known.0));
        self.objects.sort_by_key(|known| known.0);
    }

    /// Assumes that the pointer's target is one of those that pass the test.
    pub fn restrict(&mut self, pointer: &Value, is_possible: impl Fn(Target) -> bool) -> Result<(), Empty> {
        let Base::Choice(choice) = &pointer.base else {
            return pointer.targets().into_iter().any(is_possible).then_some(()).ok_or(Empty);
        };
        let remains = |target: Target| choice.targets.binary_search(&target).is_ok() && is_possible(target);
        let (mut is_empty, mut absent) = (!pointer.has_target(remains), Vec::new());
        self.rewrite_values(
            |value| {
                matches!(&value.base, Base::Choice(own) if own.number == choice.number)
                    && value.has_target(|target| !remains(target))
            },
            |value| {
                let Base::Choice(own) = value.base.clone() else { return };
                let targets: Targets =
                    own.targets.iter().copied().filter(|&target| remains(target)).collect();
                absent.extend(
                    own.sure.iter().filter(|&&id| targets.iter().all(|target| target.object() != Some(id))),
                );
                is_empty |= targets.is_empty();
                if !is_empty {
                    value.set_targets(targets, &own.sure, own.number);
                }
            },
        );
        for id in absent.into_iter().filter(|id: &ObjectId| !id.is_static()) {
            let object = self.object_mut(id);
            (object.life, object.contents) = (Life::Ended, Contents::of(Filler::Zero));
        }
        if is_empty { Err(Empty) } else { Ok(()) }
    }
}
