//! Ways to know less of an object: it joins a summary, loses its only owner, or escapes.

use std::rc::Rc;

use cinch_ir::Kind;

use super::element::Element;
use super::layers::{ENDLESS, Positions};
use super::object::{Class, Life, Nature, Nodes, Object, Terminator};
use super::value::{Base, ObjectId, Site, Target, Targets, Value, in_order};
use super::{State, Wildness};

impl Nature {
    /// What is true of an object that has either. If they differ too much, it cannot be accessed.
    pub(super) fn join(self: &Rc<Self>, other: &Rc<Self>) -> Rc<Self> {
        if self == other {
            return self.clone();
        }
        let owner = |nature: &Self| nature.frame.map(|frame| frame.0);
        let is_alike = (self.class, owner(self), self.given, &self.arguments)
            == (other.class, owner(other), other.given, &other.arguments);
        Rc::new(Self {
            class: if is_alike { self.class } else { Class::Opaque },
            is_read_only: self.is_read_only || other.is_read_only,
            align_bytes: self.align_bytes.min(other.align_bytes),
            may_hold_pointers: self.may_hold_pointers || other.may_hold_pointers,
            is_volatile: self.is_volatile || other.is_volatile,
            frame: self
                .frame
                .map(|(function, order)| (function, order.filter(|_| self.frame == other.frame))),
            given: self.given.or(other.given),
            arguments: self.arguments.clone().filter(|_| is_alike),
        })
    }
}

impl Object {
    /// Joins all but the contents, the size and the approach. Tells whether a block may have gone out of sight.
    pub(super) fn include_attributes(&mut self, other: &Self) -> bool {
        let may_leak = self.may_leak() || other.may_leak();
        self.nature = self.nature.join(&other.nature);
        self.life = if self.life == other.life { self.life } else { Life::Either };
        self.has_escaped |= other.has_escaped;
        self.is_protected |= other.is_protected;
        self.is_held &= other.is_held;
        self.is_holder &= other.is_holder;
        self.is_changed |= other.is_changed;
        may_leak && !self.may_leak()
    }

    /// For two summaries.
    pub(super) fn include_summary(&mut self, other: &Self, widens: bool, lost: &mut Vec<Target>) {
        self.include_attributes(other);
        if other.size.constant < self.size.constant {
            self.size = if widens { other.size.constant.min(1) } else { other.size.constant }.into();
        }
        if other.most_bytes > self.most_bytes {
            self.most_bytes = if widens {
                [i32::MAX.into(), i64::MAX.into(), u64::MAX.into()]
                    .into_iter()
                    .find(|&most| most >= other.most_bytes)
                    .unwrap_or(other.most_bytes)
            } else {
                other.most_bytes
            };
        }
        let theirs = &other.contents.terminators;
        self.contents.terminators.retain(|own| {
            theirs
                .iter()
                .find(|other| other.offset == own.offset)
                .map(|other| own.is_first &= other.is_first)
                .is_some()
        });
        self.contents.layers.include_under_cells(&mut other.contents.layers.clone(), widens, lost);
    }
}

impl State<'_> {
    /// A summary that has just this object.
    pub(super) fn summary_of(&mut self, object: &Object, lost: &mut Vec<Target>) -> Object {
        let (mut summary, sizes) = (object.clone(), self.numbers.bounds(&object.size));
        let contents = &mut summary.contents;
        let mut dropped: Vec<Target> =
            contents.recent.drain(..).flat_map(|known| known.1.pointees()).collect();
        dropped.extend(contents.segments.drain(..).flat_map(|segment| segment.element.targets));
        contents.terminators.retain(|Terminator { offset, .. }| {
            self.numbers
                .range(&(&*offset - &object.size))
                .as_single()
                .map(|distance| *offset = distance.into())
                .is_some()
        });
        contents.layers.flatten(&self.numbers, lost);
        // Nothing could tell which of a lane's many pointers has been unfolded.
        for lane in contents
            .layers
            .lanes
            .iter_mut()
            .filter(|lane| lane.positions.stride != 0 && lane.element.is_linear())
        {
            lost.extend(&lane.element.targets);
            lane.element = Element::any(lane.element.width(), lane.element.may_be_unwritten);
        }
        self.drop_pointers(dropped);
        (summary.size, summary.most_bytes, summary.approach) = (sizes.low.max(0).into(), sizes.high, None);
        (summary.is_held, summary.is_changed) = (false, true);
        summary
    }

    pub fn add_to_summary(&mut self, id: ObjectId, summary: Rc<Object>) {
        let mut lost = Vec::new();
        match self.find(id) {
            Some(own) if Rc::ptr_eq(own, &summary) => return,
            Some(_) => self.object_mut(id).include_summary(&summary, false, &mut lost),
            None => self.put_object(id, summary),
        }
        if self.object(id).has_escaped {
            lost.extend(self.object(id).own_targets());
        }
        self.lose(lost);
    }

    /// The summary of a list's nodes, with these targets in the link.
    pub(super) fn linked(&self, nodes: &Nodes, targets: Targets, offset: u32) -> Rc<Object> {
        let (mut summary, width) = (Object::clone(&nodes.summary), self.statics.pointer_bits);
        let mut element =
            Element::pointer(width, Target::Object(ObjectId::Shared(nodes.site)), offset.into());
        element.set_targets(targets);
        let (positions, layers) =
            (Positions::one(nodes.link, self.statics.pointer_bytes()), &mut summary.contents.layers);
        layers.fill(
            positions.first,
            positions.end(),
            super::layers::Filler::Zero,
            &mut Vec::new(),
            &mut Vec::new(),
        );
        layers.lanes.push(super::layers::Lane { positions, element });
        layers.lanes.sort_by_key(|lane| lane.positions.first);
        Rc::new(summary)
    }

    /// For pointers that are overwritten, or whose object ends.
    pub fn drop_pointers(&mut self, mut targets: Vec<Target>) {
        let mut seen = Vec::new();
        targets.retain(|target| target.is_linear() && self.statics.semantics.watches_blocks());
        while let Some(target) = targets.pop() {
            let owned = match target {
                Target::Owned(pool) => self.find(pool),
                Target::Path(end) => self.find(end).and_then(|end| end.nodes()).map(|nodes| &nodes.summary),
                _ => None,
            };
            if let Some(owned) = owned.filter(|_| !seen.contains(&target)).cloned() {
                seen.push(target);
                self.may_have_leaked |= owned.may_leak();
                targets.extend(owned.own_targets().filter(|inner| inner.is_linear()));
            }
        }
    }

    /// What a linear pointer can point to once it may be copied, and at which offset.
    fn shared(&mut self, target: Target, seen: &mut Vec<Target>) -> (Targets, i128) {
        let is_new = !seen.contains(&target);
        seen.push(target);
        let (site, summary, offset, end) = match target {
            Target::Owned(pool @ ObjectId::Pool(site, offset)) => {
                (Some(site), Some(self.object(pool).clone()), offset, None)
            }
            Target::Path(end) => {
                let (object, end) = (self.object(end).clone(), Target::Object(end));
                let offset = object.approach.as_ref().map_or(0, |approach| approach.offset);
                let linked = |nodes: &Nodes| {
                    self.linked(nodes, in_order([end, Target::Object(ObjectId::Shared(nodes.site))]), offset)
                };
                (object.nodes().map(|nodes| nodes.site), object.nodes().map(linked), offset, Some(end))
            }
            _ => return ([Target::Number][..].into(), 0),
        };
        if let (Some(site), Some(summary), true) = (site, summary, is_new) {
            self.add_shared(site, summary, seen);
        }
        (
            in_order(site.map(|site| Target::Object(ObjectId::Shared(site))).into_iter().chain(end)),
            offset.into(),
        )
    }

    fn add_shared(&mut self, site: Site, mut summary: Rc<Object>, seen: &mut Vec<Target>) {
        self.may_have_leaked |= summary.may_leak() && self.statics.semantics.watches_blocks();
        for element in Rc::make_mut(&mut summary).elements_mut() {
            *element = self.shared_element(element, seen);
        }
        self.add_to_summary(ObjectId::Shared(site), summary);
    }

    fn shared_element(&mut self, element: &Element, seen: &mut Vec<Target>) -> Element {
        let mut all = element.clone();
        for &target in element.targets.iter().filter(|target| target.is_linear()) {
            let (targets, offset) = self.shared(target, seen);
            targets.into_iter().for_each(|target| {
                _ = all.include(&Element::pointer(element.width(), target, offset), false)
            });
        }
        all.set_targets(all.targets.iter().copied().filter(|target| !target.is_linear()).collect());
        all
    }

    /// Lets the pointers in the object's layers be copied.
    pub fn share_contents(&mut self, id: ObjectId) {
        if !self.object(id).contents.layers.targets_in(0, ENDLESS).any(Target::is_linear) {
            return;
        }
        let (mut layers, seen) = (self.object(id).contents.layers.clone(), &mut Vec::new());
        for (_, value) in layers.cells.iter_mut().filter(|cell| cell.1.has_target(Target::is_linear)) {
            let element = self.shared_element(&Element::of(value, &self.numbers), seen);
            *value = self.instance(&element);
        }
        layers.lanes.iter_mut().for_each(|lane| lane.element = self.shared_element(&lane.element, seen));
        self.object_mut(id).contents.layers = layers;
    }

    /// Makes the object one of the many of its site. The list that leads to it must be gone.
    pub(super) fn share_object(&mut self, id: ObjectId, site: Site) {
        self.share_contents(id);
        let (object, mut lost) = (self.object(id).clone(), Vec::new());
        let summary = self.summary_of(&object, &mut lost);
        self.add_shared(site, Rc::new(summary), &mut Vec::new());
        self.lose(lost);
        if self.object(id).has_escaped {
            self.lose(vec![Target::Object(ObjectId::Shared(site))]);
        }
        self.take_object(id);
        self.retarget(|target| {
            (target == Target::Object(id)).then(|| [Target::Object(ObjectId::Shared(site))][..].into())
        });
    }

    /// For pointers that have become numbers.
    pub fn lose(&mut self, mut targets: Vec<Target>) {
        while let Some(target) = targets.pop() {
            match target {
                Target::Object(ObjectId::Function(function)) => {
                    _ = self.statics.escaped_functions.borrow_mut().insert(function)
                }
                Target::Object(id) => {
                    let Some(object) = self.find(id).filter(|object| !object.has_escaped) else { continue };
                    // Nothing can change a constant, but what it points to can be read from it.
                    if !(id.is_static()
                        && object.nature.is_read_only
                        && object.own_targets().next().is_none())
                    {
                        self.object_mut(id).has_escaped = true;
                        self.share_contents(id);
                        targets.extend(self.object(id).own_targets());
                    }
                }
                Target::Owned(id) | Target::Path(id) if self.find(id).is_some() => {
                    targets.extend(self.shared(target, &mut Vec::new()).0)
                }
                Target::Forgotten => self.statics.lose_track(),
                Target::Null
                | Target::Number
                | Target::Dangling
                | Target::Owned(_)
                | Target::Path(_)
                | Target::Unbuilt(_) => {}
            }
        }
    }

    /// For a write or a `free` through a pointer that may lead to any object that has escaped.
    pub fn act_wildly(&mut self, wildness: Wildness) {
        let may_be_unwritten = self.statics.semantics.checks(Kind::Uninitialized);
        self.wildness = self.wildness.max(wildness);
        let is_hit =
            |object: &Object| object.has_escaped && !object.nature.is_read_only && object.life != Life::Ended;
        let hit: Vec<ObjectId> =
            self.objects.iter().filter(|known| is_hit(&known.1)).map(|known| known.0).collect();
        for id in hit.into_iter().filter(|_| wildness > Wildness::Harmless) {
            let object = self.object(id);
            let is_blurred = object.contents
                == super::object::Contents::of(super::layers::Filler::Any { may_be_unwritten });
            if wildness == Wildness::Frees && matches!(object.nature.class, Class::Heap | Class::Given) {
                self.object_mut(id).life = Life::Either;
            }
            if !is_blurred {
                self.blur_object(id, may_be_unwritten);
            }
        }
    }

    /// Gives up the single elements of the arrays that the other state has filled further. Else each takes a pass.
    pub fn smash_arrays(&mut self, other: &mut Self) {
        const FEWEST_CELLS: usize = 8;
        for (id, object) in self.objects.clone() {
            let Some(theirs) = other.find(id).cloned() else { continue };
            for segment in
                object.contents.segments.iter().filter(|own| own.is_dense() && !own.element.is_linear())
            {
                let Some((start, end)) = segment.start.as_constant().zip(segment.end.as_constant()) else {
                    continue;
                };
                let constants = |Object { contents, .. }: &Object| {
                    let cells = &contents.layers.cells[contents.layers.cells_in(start, end)];
                    cells.iter().filter(|cell| cell.1.as_constant().is_some()).count()
                };
                if (FEWEST_CELLS..constants(&object)).contains(&constants(&theirs)) {
                    let positions =
                        Positions::new(start, end - segment.stride, segment.stride, segment.stride);
                    [&mut *self, &mut *other]
                        .into_iter()
                        .for_each(|state| state.smash(id, positions, &segment.element));
                }
            }
        }
    }

    fn smash(&mut self, id: ObjectId, positions: Positions, element: &Element) {
        self.share_contents(id);
        self.change_contents(id, |state, contents, _, lost| {
            contents.layers.write_weakly(positions, element, &state.numbers, lost)
        });
    }

    /// Lets untracked globals hold anything again, which mostly takes them out of the state.
    pub fn forget_globals(&mut self, is_wanted: impl Fn(ObjectId) -> bool) {
        let ids = self.objects.iter().map(|known| known.0);
        for id in ids.filter(|&id| self.statics.is_untracked(id) && is_wanted(id)).collect::<Vec<_>>() {
            if !self.object(id).nature.is_read_only {
                self.blur_object(id, false);
            }
            self.object_mut(id);
            let usual =
                self.statics.object(id).map(|usual| Object { is_changed: true, ..Object::clone(usual) });
            if usual.as_ref() == Some(self.object(id)) {
                self.take_object(id);
            }
        }
    }

    /// The number that a pointer's bits are, of which nothing is known.
    pub fn as_number(&mut self, value: &mut Value) {
        if value.is_pointer() {
            self.lose(value.pointees().into_vec());
            *value = Value {
                is_flag: value.is_flag,
                ..Value::any(value.width()).unwritten_if(value.may_be_unwritten)
            };
        }
        if value.base == Base::Any && value.width() <= 64 {
            (value.base, value.bits) = (Base::Number, self.numbers.any(value.width()));
        }
    }

    /// What a receiver of another width finds, as in a call without a prototype.
    pub fn resized(&mut self, mut value: Value, width: u32) -> Value {
        if value.width() == width {
            return value;
        }
        self.as_number(&mut value);
        let resized = match value.base {
            Base::Number if width <= 64 => {
                Value::number(width, self.numbers.wrapped(&value.bits, value.width(), 0))
            }
            _ => Value::any(width),
        };
        resized.unwritten_if(value.may_be_unwritten)
    }
}
