//! The pointers between blocks, and which of them owns its block. The choice is not trusted.
//!
//! The member that the code reads most is taken for the link of a list or a tree. Another pointer to the same block either
//! marks the end of a list, as a queue's tail does, or leads back, and is then forgotten.

use rustc_hash::FxHashMap;

use super::State;
use super::object::{Class, Life};
use super::value::{Base, Member, ObjectId, Site, Target, Value, in_order};

/// A pointer in a cell or a recent access.
#[derive(Clone, Copy)]
pub struct Link {
    pub holder: ObjectId,
    /// Absent for a recent access.
    pub cell: Option<i128>,
    /// Where it points, if that is a small constant.
    pub offset: Option<u32>,
}

/// The pointers to one object.
#[derive(Default)]
pub struct References {
    pub variables: usize,
    /// In lanes, which can hold any number of them.
    pub many: bool,
    pub has_path: bool,
    /// The likeliest owner comes first.
    pub links: Vec<Link>,
}

impl State<'_> {
    /// How often the text reads the member.
    fn weight_of(&self, holder: ObjectId, cell: Option<i128>) -> Option<u32> {
        let (size, offset) = (self.object(holder).size.as_constant()?, cell?);
        Some(self.statics.member_loads.get(&size)?.get(&offset).copied().unwrap_or(0))
    }

    pub(super) fn references(&self) -> FxHashMap<ObjectId, References> {
        let mut all: FxHashMap<ObjectId, References> = FxHashMap::default();
        self.variables()
            .flat_map(Value::pointees)
            .filter_map(Target::object)
            .for_each(|id| all.entry(id).or_default().variables += 1);
        for &(holder, ref object) in &self.objects {
            let (cells, recent) = (&object.contents.layers.cells, &object.contents.recent);
            self.numbers.charge(6 + cells.len());
            let in_nodes = object.nodes().into_iter().flat_map(|nodes| nodes.summary.elements());
            let in_lanes = object.elements().chain(in_nodes).flat_map(|element| &element.targets);
            for id in in_lanes.filter_map(|target| target.object()) {
                all.entry(id).or_default().many = true;
            }
            let cells = cells.iter().map(|(at, value)| (Some(*at), value));
            for (cell, value) in cells.chain(recent.iter().map(|known| (None, &known.1))) {
                let offset = value.bits.as_constant().and_then(|offset| u32::try_from(offset).ok());
                let link = Link { holder, cell, offset: offset.filter(|_| value.member == Member::Whole) };
                for target in value.pointees() {
                    match target {
                        Target::Object(id) => all.entry(id).or_default().links.push(link),
                        Target::Path(id) => all.entry(id).or_default().has_path = true,
                        _ => {}
                    }
                }
            }
        }
        let site_of = |id| if let ObjectId::Single(site, _) = id { Some(site) } else { None };
        for (&id, own) in all.iter_mut().filter(|known| known.1.links.len() > 1) {
            own.links.sort_by_key(|link| {
                let weight = std::cmp::Reverse(self.weight_of(link.holder, link.cell));
                (link.holder == id, site_of(link.holder) != site_of(id), weight)
            });
        }
        all
    }

    /// Forgets the pointers that lead back in a list or a tree, and the further ones that nothing reads.
    pub(super) fn forget_back_links(&mut self, references: &FxHashMap<ObjectId, References>) {
        let mut forgotten = Vec::new();
        for (&id, own) in references.iter().filter(|known| !known.0.is_static() && !known.0.is_summary()) {
            for &link @ Link { holder, cell, .. } in &own.links {
                let Some(weight) = self.foldable_site(holder).and_then(|_| self.weight_of(holder, cell))
                else {
                    continue;
                };
                let leads_on = |(at, value): &(i128, Value)| {
                    value.has_target(|target| target.object() == Some(holder))
                        && self.weight_of(id, Some(*at)) > Some(weight)
                };
                let is_idle = weight == 0
                    && (own.has_path
                        || holder == id
                        || own.links[0].cell != cell
                        || own.links[0].holder != holder);
                if is_idle || self.object(id).contents.layers.cells.iter().any(leads_on) {
                    forgotten.push((link, id));
                }
            }
        }
        for (link, id) in forgotten {
            self.statics.has_forgotten_link.set(true);
            self.redirect(link, id, Target::Forgotten);
        }
    }

    /// Absent for a recent access.
    pub(super) fn value_of(&self, Link { holder, cell, .. }: Link) -> Option<&Value> {
        self.object(holder).contents.layers.cells.iter().find(|own| Some(own.0) == cell).map(|own| &own.1)
    }

    /// Gives a cell another target in the place of the object.
    pub(super) fn redirect(&mut self, Link { holder, cell, .. }: Link, id: ObjectId, target: Target) {
        let number = self.new_choice();
        let cells = &mut self.object_mut(holder).contents.layers.cells;
        for (_, value) in cells.iter_mut().filter(|own| Some(own.0) == cell) {
            let rest = value.pointees().into_iter().filter(|&own| own != Target::Object(id));
            let sure = if let Base::Choice(choice) = &value.base { choice.sure.to_vec() } else { Vec::new() };
            value.set_targets(in_order(rest.chain([target])), &sure, number);
        }
    }

    /// The blocks that may be parts of a list or a tree: each on its own, and with each variable that points to it.
    pub fn nodes(&self) -> impl Iterator<Item = (ObjectId, Option<usize>)> {
        let is_node = |&id: &ObjectId| {
            let object = self.object(id);
            !id.is_summary()
                && object.life == Life::Alive
                && !object.has_escaped
                && self.statics.node_size(object).is_some()
        };
        let slots = self
            .frames
            .last()
            .into_iter()
            .flat_map(|frame| frame.iter().map(|slot| (slot.0 as usize, &slot.1)));
        let pointed =
            slots.chain(self.carried.iter().enumerate()).filter_map(|(slot, value)| match value.base {
                Base::Object(id) if !id.is_static() => Some((id, Some(slot))),
                _ => None,
            });
        let all = self.objects.iter().filter(|known| !known.0.is_static()).map(|known| (known.0, None));
        all.chain(pointed).filter(move |node| is_node(&node.0))
    }

    /// The members that point to a block of varying size, each with that block.
    pub fn buffers(&self) -> impl Iterator<Item = (ObjectId, i128, ObjectId)> {
        let holders = self.objects.iter().filter(|known| self.statics.node_size(&known.1).is_none());
        let cells =
            holders.flat_map(|(id, holder)| holder.contents.layers.cells.iter().map(move |cell| (*id, cell)));
        cells.filter_map(|(holder, (offset, value))| {
            let Base::Object(id @ ObjectId::Single(..)) = value.base else { return None };
            (self.object(id).size.as_constant().is_none() && !self.object(id).has_escaped)
                .then_some((holder, *offset, id))
        })
    }

    pub fn has_folded_nodes(&self) -> bool {
        self.objects.iter().any(|(id, object)| {
            object.nodes().is_some()
                || matches!(id, ObjectId::Pool(..)) && self.statics.node_size(object).is_some()
        })
    }

    pub(super) fn foldable_site(&self, id: ObjectId) -> Option<Site> {
        let (ObjectId::Single(site, _), Some(object)) = (id, self.find(id)) else { return None };
        let is_plain = matches!(object.nature.class, Class::Heap | Class::Given | Class::Library)
            && object.life == Life::Alive
            && !object.has_escaped;
        (is_plain && self.statics.folded_sites.borrow().contains(&site)).then_some(site)
    }
}
