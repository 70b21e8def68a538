//! Keeps the number of objects finite. A block with one pointer to it is folded into a pool, or into the list that leads
//! to another block, and is unfolded when that pointer is read.
//!
//! In terms of separation logic, a pool is an inductive predicate for trees and an approach is one for list segments. They
//! are learnt from the blocks that are folded, as in Predator.

use std::rc::Rc;

use cinch_polyhedra::{Affine, Empty, Range};
use rustc_hash::FxHashMap;

use super::State;
use super::element::Element;
use super::layers::size_of;
use super::links::Link;
use super::object::{Approach, Life, Nodes, Object, Segment};
use super::value::{Base, ObjectId, Site, Target, Targets, Value, in_order};

/// Further objects of one site that cannot be folded become a summary.
const MOST_SINGLES: u32 = 4;

impl State<'_> {
    /// With `is_eager`, every site counts as one that makes many objects.
    pub fn fold(&mut self, is_eager: bool) {
        self.tidy();
        let singles = |state: &Self| {
            state
                .objects
                .iter()
                .filter_map(|(id, object)| {
                    if let ObjectId::Single(site, _) = *id { Some((*id, site, object.life)) } else { None }
                })
                .collect::<Vec<_>>()
        };
        let all = singles(self);
        if all.is_empty() {
            return;
        }
        let references = self.references();
        for &(id, site, life) in &all {
            if life == Life::Ended && !references.get(&id).is_some_and(|own| own.has_path || own.many) {
                self.remove_object(id);
            } else if is_eager
                || all.iter().any(|other| other.1 == site && other.0 != id && other.2 != Life::Ended)
            {
                self.statics.folded_sites.borrow_mut().insert(site);
            }
        }
        if self.statics.forgets_links {
            self.forget_back_links(&self.references());
        }
        // The ends of lists come first, and then what an object points to comes before it.
        let mut order = self.live_objects();
        order
            .sort_by_key(|id| references.get(id).is_some_and(|own| own.variables > 0 || own.links.len() > 1));
        for id in order.into_iter().rev() {
            if let Some(site) = self.foldable_site(id) {
                self.fold_object(id, site);
            }
        }
        self.objects.clone().into_iter().for_each(|(id, _)| self.gather_owned_elements(id));
        let (mut counts, mut names) = (FxHashMap::<Site, u32>::default(), FxHashMap::default());
        for id in self.live_objects() {
            let ObjectId::Single(site, _) = id else { continue };
            let count = counts.entry(site).or_default();
            if *count < MOST_SINGLES {
                names.insert(id, ObjectId::Single(site, *count));
                *count += 1;
                continue;
            }
            let holders: Vec<_> = self
                .objects
                .iter()
                .filter(|known| known.1.own_targets().any(|own| own == Target::Path(id)))
                .map(|known| known.0)
                .collect();
            holders.into_iter().for_each(|holder| self.share_contents(holder));
            self.retarget(|target| (target == Target::Path(id)).then(|| [Target::Forgotten][..].into()));
            self.share_object(id, site);
        }
        self.objects.retain(|known| !matches!(known.0, ObjectId::Single(..)) || names.contains_key(&known.0));
        if names.iter().any(|(old, new)| old != new) {
            self.rename(|id| names.get(&id).copied().unwrap_or(id));
        }
    }

    fn fold_object(&mut self, id: ObjectId, site: Site) {
        let references = self.references();
        let (object, Some(own)) = (self.object(id).clone(), references.get(&id)) else { return };
        let leads_to_list = |link: &&Link| {
            link.offset == object.approach.as_ref().map(|approach| approach.offset)
                && self.value_of(**link).is_some_and(|value| value.has_target(|own| own == Target::Path(id)))
        };
        // A join has put an empty list beside a longer one.
        if let Some(&link) = own.links.iter().find(leads_to_list) {
            self.redirect(link, id, Target::Path(id));
            return self.fold_object(id, site);
        }
        let offset = match (&own.links[..], own.has_path, &object.approach) {
            (&[Link { holder, offset: Some(offset), .. }, ..], false, _) if holder != id && !own.many => {
                offset
            }
            ([], true, Some(approach)) if !own.many => approach.offset,
            _ => return,
        };
        // A buffer that a variable's member holds would lose the relation between its size and the other members.
        let is_buffer = |link: &Link| {
            let is_of_site =
                |known: &&(ObjectId, _)| matches!(known.0, ObjectId::Single(own, _) if own == site);
            link.cell.is_some()
                && object.size.as_constant().is_none()
                && self.foldable_site(link.holder).is_none()
                && self.statics.node_size(self.object(link.holder)).is_none()
                && self.objects.iter().filter(is_of_site).count() <= MOST_SINGLES as usize
        };
        if own.links.first().is_some_and(is_buffer) {
            return;
        }
        if own.variables > 0 || own.links.len() > 1 {
            // As the end of an empty list, it can be joined with the end of a longer one.
            if let Some(&link) = own.links.first()
                && self.value_of(link).is_some_and(|value| value.base == Base::Object(id))
            {
                self.object_mut(id).approach = Some(Approach { offset, nodes: None });
                self.redirect(link, id, Target::Path(id));
            }
            return;
        }
        // In a summary, a pointer to the end of a list would be one of many.
        let is_end = |target| matches!(target, Target::Object(end) if references.get(&end).is_some_and(|own| own.has_path));
        if object.own_targets().any(is_end) {
            return;
        }
        // What a node owns is as many as the nodes are.
        for child in in_order(object.own_targets()) {
            if let Target::Object(child @ ObjectId::Single(inner, _)) = child
                && references.get(&child).is_some_and(|own| own.variables == 0 && own.links.len() == 1)
            {
                self.statics.folded_sites.borrow_mut().insert(inner);
                self.foldable_site(child).into_iter().for_each(|inner| self.fold_object(child, inner));
            }
        }
        let object = self.object(id).clone();
        let nodes = object.nodes().filter(|_| own.has_path);
        let mut paths = object
            .contents
            .layers
            .cells
            .iter()
            .filter(|cell| cell.1.has_target(|target| matches!(target, Target::Path(_))));
        let (onward, mut rest, mut lost) = ((paths.next(), paths.next()), Object::clone(&object), Vec::new());
        let replacement: Targets = match onward {
            (None, _) => {
                let pool = ObjectId::Pool(site, offset);
                let owners = in_order(
                    [pool]
                        .into_iter()
                        .chain(nodes.map(|nodes| ObjectId::Pool(nodes.site, offset)))
                        .map(Target::Owned),
                );
                let summary = self.summary_of(&rest, &mut lost);
                self.add_to_summary(pool, Rc::new(summary));
                nodes.into_iter().for_each(|nodes| {
                    self.add_to_summary(
                        ObjectId::Pool(nodes.site, offset),
                        self.linked(nodes, owners.clone(), offset),
                    )
                });
                owners
            }
            (Some((link, value)), None) => {
                let [Target::Path(end)] = value.pointees()[..] else { return };
                let Some(mut approach) = self
                    .object(end)
                    .approach
                    .clone()
                    .filter(|approach| approach.offset == offset && end != id && !end.is_outer())
                else {
                    return;
                };
                if nodes
                    .into_iter()
                    .chain(&approach.nodes)
                    .any(|nodes| (nodes.site, nodes.link) != (site, *link))
                {
                    return;
                }
                rest.contents.layers.put_cell(
                    *link,
                    Value::constant(value.width(), 0),
                    &mut Vec::new(),
                    &mut lost,
                );
                let mut summary = self.summary_of(&rest, &mut lost);
                nodes
                    .into_iter()
                    .chain(&approach.nodes)
                    .for_each(|nodes| summary.include_summary(&nodes.summary, false, &mut lost));
                approach.nodes = Some(Nodes { site, link: *link, summary: Rc::new(summary) });
                self.object_mut(end).approach = Some(approach);
                [Target::Path(end)][..].into()
            }
            (Some(_), Some(_)) => return,
        };
        if lost.iter().any(|target| target.object() == Some(id)) {
            self.statics.lose_track();
        }
        self.take_object(id);
        self.retarget(|target| (target.object() == Some(id)).then(|| replacement.clone()));
        self.lose(lost);
    }

    /// Makes one segment of the owning pointers that lie side by side in an array.
    fn gather_owned_elements(&mut self, id: ObjectId) {
        let is_owner = |value: &Value| {
            value.has_target(Target::is_linear)
                && !value.has_target(|target| matches!(target, Target::Object(_) | Target::Path(_)))
        };
        let Some(object) = self.find(id).filter(|object| {
            object.contents.recent.iter().any(|known| is_owner(&known.1))
                || object.contents.segments.iter().any(|own| own.element.is_linear())
        }) else {
            return;
        };
        let (mut recent, mut segments) = (object.contents.recent.clone(), object.contents.segments.clone());
        let mut pieces: Vec<Segment> =
            segments.extract_if(.., |segment| segment.element.is_linear()).collect();
        let stride = pieces.first().map(|piece| piece.stride);
        for (start, value) in recent.extract_if(.., |known| is_owner(&known.1)) {
            let stride = stride.unwrap_or(start.stride().max(size_of(&value)));
            pieces.push(Segment {
                end: &start + stride,
                start,
                stride,
                element: Element::of(&value, &self.numbers),
                limit: None,
            });
        }
        pieces.retain(|piece| !self.numbers.is_at_most(&piece.end, &piece.start));
        let adjoins = |a: &Segment, b: &Segment| {
            (a.stride, a.size()) == (b.stride, b.size())
                && self.numbers.are_equal(&a.end, &b.start)
                && [a, b].iter().all(|piece| self.numbers.is_at_most(&piece.start, &piece.end))
        };
        let pairs = |count: usize| {
            (0..count).flat_map(move |a| (0..count).filter(move |&b| b != a).map(move |b| (a, b)))
        };
        while let Some((a, b)) = pairs(pieces.len()).find(|&(a, b)| adjoins(&pieces[a], &pieces[b])) {
            let Segment { end, element, .. } = pieces[b].clone();
            pieces[a].end = end;
            pieces[a].element.include(&element, false);
            pieces.remove(b);
        }
        segments.extend(pieces);
        let contents = &mut self.object_mut(id).contents;
        (contents.recent, contents.segments) = (recent, segments);
    }

    /// One of the objects that a summary stands for.
    fn member_of(&mut self, summary: &Object) -> Object {
        let mut object = summary.clone();
        object.size = self
            .numbers
            .fresh(Range::between(summary.size.constant, summary.most_bytes.max(summary.size.constant)));
        (object.most_bytes, object.is_changed) = (0, true);
        object
            .contents
            .terminators
            .iter_mut()
            .for_each(|terminator| terminator.offset = &terminator.offset + &object.size);
        let layers = &mut object.contents.layers;
        for lane in layers.lanes.extract_if(.., |lane| lane.positions.stride == 0).collect::<Vec<_>>() {
            layers.put_cell(
                lane.positions.first,
                self.instance(&lane.element),
                &mut Vec::new(),
                &mut Vec::new(),
            );
        }
        object
    }

    /// If a segment owns what the element at this offset points to, takes the element out of it.
    pub fn split_owned_segment(&mut self, id: ObjectId, offset: &Affine, size: i128) {
        let segments = &self.object(id).contents.segments;
        let Some(at) =
            segments.iter().position(|own| own.element.is_linear() && self.has_element(own, offset, size))
        else {
            return;
        };
        let whole = segments[at].clone();
        let value = self.instance(&whole.element);
        let parts = [
            Segment { end: offset.clone(), ..whole.clone() },
            Segment { start: offset + whole.stride, ..whole },
        ];
        let parts: Vec<Segment> =
            parts.into_iter().filter(|part| !self.numbers.is_at_most(&part.end, &part.start)).collect();
        let contents = &mut self.object_mut(id).contents;
        contents.segments.splice(at..=at, parts);
        contents.recent.push((offset.clone(), value));
    }

    /// The cases of a pointer to a pool or to a list, each with the object that it then points to.
    pub fn unfold(&self, target: Target) -> Vec<(Self, Value)> {
        let case = |make: &dyn Fn(&mut Self) -> (ObjectId, u32)| {
            let mut state = self.fork();
            let (id, offset) = make(&mut state);
            let pointer = state.pointer(Target::Object(id), i128::from(offset).into());
            (state, pointer)
        };
        let add = |state: &mut Self, site: Site, summary: &Object| {
            let object = state.member_of(summary);
            state.add_object(site, object)
        };
        match target {
            Target::Owned(pool @ ObjectId::Pool(site, offset)) => {
                vec![case(&|state| (add(state, site, self.object(pool)), offset))]
            }
            Target::Path(end) => {
                // A summary can yield a path that only another of its callers has.
                let Some(Approach { offset, nodes }) = self.object(end).approach.clone() else {
                    return Vec::new();
                };
                let longer = nodes.map(|nodes| {
                    case(&|state| {
                        (add(state, nodes.site, &self.linked(&nodes, [target][..].into(), offset)), offset)
                    })
                });
                [case(&|_| (end, offset))].into_iter().chain(longer).collect()
            }
            _ => unreachable!("no other target stands for folded objects"),
        }
    }

    /// Puts an unfolded pointer in the place of the linear one with this choice.
    pub fn settle(
        &mut self,
        holder: ObjectId,
        linear: &Value,
        target: Target,
        pointer: &Value,
    ) -> Result<(), Empty> {
        self.restrict(linear, |own| own == target)?;
        let number =
            |value: &Value| if let Base::Choice(choice) = &value.base { Some(choice.number) } else { None };
        for value in
            self.object_mut(holder).values_mut().filter(|value| number(value) == number(linear)).take(1)
        {
            *value = pointer.clone().unwritten_if(linear.may_be_unwritten);
        }
        Ok(())
    }
}
