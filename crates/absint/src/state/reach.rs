//! Which objects the variables lead to: possibly, for dropping garbage, and certainly, for finding leaks.

use rustc_hash::FxHashSet;

use super::State;
use super::object::{Class, Life, Object};
use super::value::{ObjectId, Target, Value};

impl State<'_> {
    /// What the roots may lead to, in the order of a depth-first search.
    pub fn reached_from(&self, roots: impl Iterator<Item = Target>) -> Vec<ObjectId> {
        let (mut order, mut seen) = (Vec::new(), FxHashSet::default());
        let mut pending: Vec<ObjectId> = roots.filter_map(Target::object).collect();
        pending.reverse();
        while let Some(id) = pending.pop() {
            let Some(object) =
                self.find(id).filter(|_| !matches!(id, ObjectId::Function(_)) && seen.insert(id))
            else {
                continue;
            };
            self.numbers.charge(6 + object.contents.layers.cells.len() / 2);
            order.push(id);
            let count = pending.len();
            pending.extend(object.targets().filter_map(Target::object));
            pending[count..].reverse();
        }
        order
    }

    /// Those that stay whether or not anything points to them.
    fn is_root(id: ObjectId, object: &Object) -> bool {
        id.is_static()
            || id.is_outer()
            || object.life != Life::Ended && matches!(object.nature.class, Class::Stack | Class::Arguments)
            || object.life != Life::Ended && matches!(id, ObjectId::Local(..) | ObjectId::Frame(_))
            || object.life != Life::Ended && object.nature.frame.is_some()
    }

    pub(super) fn live_objects(&self) -> Vec<ObjectId> {
        let roots = self.objects.iter().filter(|known| Self::is_root(known.0, &known.1));
        // A global's first contents lead only to other globals.
        let roots = roots.filter(|known| {
            !known.0.is_static()
                || known.1.targets().any(|target| target.object().is_some_and(|id| !id.is_static()))
        });
        self.reached_from(
            self.variables().flat_map(Value::pointees).chain(roots.map(|known| Target::Object(known.0))),
        )
    }

    /// The objects that are certainly reached if they are alive: from the variables, and from the objects that cannot leak.
    pub fn held(&self) -> FxHashSet<ObjectId> {
        let roots =
            self.objects.iter().filter(|(_, object)| object.is_held || object.nature.class != Class::Heap);
        let mut held: FxHashSet<ObjectId> = roots.map(|known| known.0).collect();
        let contents = |id: ObjectId| {
            Some(self.object(id))
                .filter(|object| object.life == Life::Alive && object.is_holder)
                .into_iter()
                .flat_map(|object| object.values())
        };
        let mut pending: Vec<&Value> =
            self.variables().chain(held.iter().flat_map(|&id| contents(id))).collect();
        while let Some(value) = pending.pop() {
            for id in
                value.pointees().into_iter().filter_map(Target::object).filter(|&id| value.is_sure_of(id))
            {
                if held.insert(id) {
                    pending.extend(contents(id));
                }
            }
        }
        held
    }

    pub fn has_blocks(&self) -> bool {
        self.objects.iter().any(|known| known.1.may_leak())
    }

    pub fn look_for_leaks(&mut self) {
        if self.statics.semantics.watches_blocks() && !self.may_have_leaked && self.has_blocks() {
            let held = self.held();
            self.may_have_leaked = self.objects.iter().any(|(id, object)| {
                object.may_leak() && !matches!(id, ObjectId::Pool(..)) && !held.contains(id)
            });
        }
    }

    /// Brings the state into the form in which it is compared.
    pub fn tidy(&mut self) {
        self.resolve_forms();
        if self.objects.iter().all(|known| Self::is_root(known.0, &known.1) && !known.1.may_leak()) {
            return;
        }
        self.look_for_leaks();
        let live: FxHashSet<ObjectId> = self.live_objects().into_iter().collect();
        let is_garbage = |(id, _): &&(ObjectId, _)| !id.is_static() && !live.contains(id);
        let garbage: Vec<_> = self
            .objects
            .iter()
            .filter(is_garbage)
            .filter(|known| !known.0.is_summary())
            .flat_map(|known| known.1.own_targets())
            .collect();
        self.drop_pointers(garbage);
        self.objects.retain(|known| !is_garbage(&known));
    }
}
