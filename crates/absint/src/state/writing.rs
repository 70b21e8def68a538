//! Writes to an object, and what becomes of the facts about its bytes.

use cinch_polyhedra::{Affine, Range};

use super::State;
use super::element::Element;
use super::layers::{ENDLESS, Filler, Layers, Positions, size_of};
use super::object::{Contents, Segment, Terminator};
use super::reading::MOST_CELLS;
use super::value::{Base, ObjectId, Target, Value};

const MOST_SEGMENTS: usize = 8;

/// Where a write goes, and how much to make of it.
pub struct Write {
    pub object: ObjectId,
    /// Resolved.
    pub offset: Affine,
    /// It certainly happens, to this one object.
    pub is_certain: bool,
    /// The start and the stride of the array whose element it seems to be. A write to the first starts a segment.
    pub array: Option<(i128, i128)>,
    /// A new segment of numbers gets a limit.
    pub has_limit: bool,
    /// Only the facts learn of a pointer to a block in an array, so that a segment can own that.
    pub passes_ownership: bool,
}

impl Write {
    pub fn plain(object: ObjectId, offset: Affine, is_certain: bool) -> Self {
        Self { object, offset, is_certain, array: None, has_limit: false, passes_ownership: false }
    }
}

impl State<'_> {
    fn are_apart(&self, [start, length]: [&Affine; 2], [other, other_length]: [&Affine; 2]) -> bool {
        self.numbers.is_at_most(&(start + length), other)
            || self.numbers.is_at_most(&(other + other_length), start)
    }

    fn are_out_of_phase(&self, offset: &Affine, size: i128, other: &Affine, other_size: i128) -> bool {
        let distance = self.numbers.resolve(&(offset - other));
        let stride = distance.stride();
        stride > 0 && (other_size..=stride - size).contains(&distance.constant.rem_euclid(stride))
    }

    /// Runs a change on the contents. It is given lists for the pointers that it drops, and for those that it loses.
    pub fn change_contents(
        &mut self,
        id: ObjectId,
        change: impl FnOnce(&Self, &mut Contents, &mut Vec<Target>, &mut Vec<Target>),
    ) {
        let mut contents = std::mem::replace(&mut self.object_mut(id).contents, Contents::of(Filler::Zero));
        let (mut dropped, mut lost) = (Vec::new(), Vec::new());
        change(self, &mut contents, &mut dropped, &mut lost);
        let object = self.object_mut(id);
        object.contents = contents;
        if object.has_escaped {
            lost.extend(object.own_targets());
        }
        self.drop_pointers(dropped);
        self.lose(lost);
    }

    fn forget_recent(
        &self,
        contents: &mut Contents,
        offset: &Affine,
        length: &Affine,
        dropped: &mut Vec<Target>,
    ) {
        contents.recent.retain(|(own, value)| {
            let size = size_of(value);
            let stays =
                length.as_constant().is_some_and(|length| self.are_out_of_phase(offset, length, own, size))
                    || self.are_apart([offset, length], [own, &size.into()]);
            dropped.extend(value.pointees().into_iter().filter(|_| !stays));
            stays
        });
    }

    pub fn write(&mut self, write: &Write, value: &Value) {
        let (offset, size) = (&write.offset, size_of(value));
        let is_strong = write.is_certain && !write.object.is_summary();
        let positions = self.positions(offset, size);
        let layers = &self.object(write.object).contents.layers;
        let has_room = layers.cells.len() < MOST_CELLS || layers.cell_at(positions.first, size).is_some();
        let is_cell = is_strong && positions.stride == 0 && has_room && !write.passes_ownership;
        if !is_cell {
            self.share_within(write.object, positions.first, positions.end());
        }
        self.change_contents(write.object, |state, contents, dropped, lost| {
            let element = std::cell::LazyCell::new(|| Element::of(value, &state.numbers));
            state.forget_recent(contents, offset, &size.into(), dropped);
            if !contents.segments.is_empty() || write.array.is_some() {
                state.update_segments(contents, write, value, &element, dropped);
            }
            if !contents.terminators.is_empty() || size == 1 {
                let byte = (size == 1 && value.base == Base::Number).then_some(&value.bits);
                state.update_terminators(
                    contents,
                    write,
                    &size.into(),
                    || state.bytes_of(value, &element),
                    byte,
                );
            }
            let layers = &mut contents.layers;
            if is_cell {
                return layers.put_cell(positions.first, value.clone(), dropped, lost);
            }
            let forgotten = Element::pointer(value.width(), Target::Forgotten, 0);
            layers.write_weakly(
                positions,
                if is_strong && write.passes_ownership { &forgotten } else { &element },
                &state.numbers,
                lost,
            );
        });
        self.drop_idle_segments(write.object);
        if is_strong && !is_cell {
            self.note_recent(write.object, offset, value);
        }
    }

    /// Those that say nothing would only burden the polyhedron with their ends.
    fn drop_idle_segments(&mut self, id: ObjectId) {
        let contents = &self.object(id).contents;
        let is_written = contents.layers.runs.iter().all(|run| !run.1.may_be_unwritten());
        let is_idle = |own: &Segment| {
            own.limit.is_none()
                && own.element.targets.is_empty()
                && own.element.covers(&Element::any(own.element.width(), !is_written))
        };
        if contents.segments.iter().any(is_idle) {
            self.object_mut(id).contents.segments.retain(|own| !is_idle(own));
        }
    }

    /// A write that may or may not hit an owning pointer leaves its object with no sure owner.
    fn share_within(&mut self, id: ObjectId, start: i128, end: i128) {
        if self.object(id).contents.layers.targets_in(start, end).any(Target::is_linear) {
            self.share_contents(id);
        }
    }

    /// What each byte of the value can be.
    fn bytes_of(&self, value: &Value, element: &Element) -> Element {
        match element.as_constant() {
            _ if value.width == 8 => element.clone(),
            Some(0) => Element::number(8, Range::single(0)),
            _ => Element::any(8, value.may_be_unwritten),
        }
    }

    fn update_segments(
        &self,
        contents: &mut Contents,
        write: &Write,
        value: &Value,
        element: &Element,
        dropped: &mut Vec<Target>,
    ) {
        let (offset, size, mut is_known) = (&write.offset, size_of(value), false);
        contents.segments.retain_mut(|segment| {
            let (phase, modulus) = self.phase_in(segment, offset);
            if (segment.size()..=modulus - size).contains(&phase) {
                return true;
            }
            let is_aligned = (phase, modulus, size) == (0, segment.stride, segment.size());
            let is_apart =
                self.are_apart([offset, &size.into()], [&segment.start, &(&segment.end - &segment.start)]);
            if segment.element.is_linear() {
                dropped.extend(segment.element.targets.iter().filter(|_| !is_apart));
                return is_apart;
            }
            is_known |= is_aligned;
            let extends = write.is_certain
                && !write.passes_ownership
                && (is_aligned || segment.is_dense() && size % segment.stride == 0)
                && self.numbers.are_equal(offset, &segment.end);
            if is_apart && !extends {
                return true;
            }
            if !is_aligned {
                return self.blur_segment(segment, value.may_be_unwritten || value.is_pointer()) && {
                    segment.end = if extends { offset + size } else { segment.end.clone() };
                    true
                };
            }
            let is_alone = write.is_certain
                && self
                    .numbers
                    .is_at_most(&segment.end, &(&segment.start + if extends { 0 } else { segment.stride }))
                && self.numbers.are_equal(offset, &segment.start);
            if is_alone {
                segment.element = element.clone();
            } else {
                let old = segment.element.clone();
                segment.element.include(element, false);
                // A limit speaks of the numbers in the range, so it does not survive a move of that.
                segment.limit = segment.limit.take().filter(|_| segment.element.has_members_of(&old));
            }
            segment.limit =
                segment.limit.take().zip(self.limit_for(&segment.element, value)).and_then(|(old, new)| {
                    if is_alone || self.numbers.is_at_most(&old, &new) {
                        Some(new)
                    } else {
                        self.numbers.is_at_most(&new, &old).then_some(old)
                    }
                });
            if extends {
                segment.end = offset + segment.stride;
            }
            true
        });
        if let (Some((start, stride)), Some(own)) = (write.array, offset.as_constant())
            && write.is_certain
            && !write.passes_ownership
            && !write.object.is_summary()
            && !is_known
            && (start..start + stride).contains(&own)
            && contents.segments.len() < MOST_SEGMENTS
        {
            let limit = self.limit_for(element, value).filter(|_| {
                write.has_limit && size > 1 && !element.covers(&Element::any(value.width(), false))
            });
            contents.segments.push(Segment {
                start: offset.clone(),
                end: offset + stride,
                stride,
                element: element.clone(),
                limit,
            });
            contents.segments.sort_by_key(|segment| segment.start.constant);
        }
    }

    /// The value as a number in the element's range.
    pub fn limit_for(&self, element: &Element, value: &Value) -> Option<Affine> {
        let range = element.range.filter(|_| element.targets.is_empty() && value.base == Base::Number)?;
        self.numbers.shifted_into(&self.numbers.resolve(&value.bits), value.width(), range.low())
    }

    /// Keeps only that the elements are written. Tells whether that is still so.
    fn blur_segment(&self, segment: &mut Segment, is_spoilt: bool) -> bool {
        let stays = !is_spoilt && !segment.element.may_be_unwritten && segment.element.targets.is_empty();
        (segment.element, segment.limit) = (Element::any(segment.element.width(), false), None);
        stays
    }

    /// `byte` is the value, if one byte is written.
    fn update_terminators(
        &self,
        contents: &mut Contents,
        write: &Write,
        length: &Affine,
        bytes: impl FnOnce() -> Element,
        byte: Option<&Affine>,
    ) {
        let (offset, bytes) = (&write.offset, bytes());
        let is_zero = bytes.as_constant() == Some(0);
        if write.object.is_summary() {
            let least = &self.object(write.object).size;
            contents
                .terminators
                .retain(|own| is_zero || self.numbers.is_at_most(&(offset + length), &(least + &own.offset)));
            return contents.terminators.iter_mut().for_each(|own| own.is_first &= !bytes.may_be_zero());
        }
        let nonzero_before = |segment: &Segment| {
            segment.stride == 1
                && !segment.element.may_be_zero()
                && segment.start.as_constant() == Some(0)
                && self.numbers.is_at_most(offset, &segment.end)
        };
        let is_first = is_zero
            && (offset.as_constant() == Some(0)
                || contents
                    .terminators
                    .iter()
                    .any(|own| own.is_first && self.numbers.is_at_most(offset, &own.offset))
                || contents.segments.iter().any(nonzero_before));
        contents.terminators.retain(|own| {
            own.is_first &= !bytes.may_be_zero() || self.numbers.is_at_most(&own.offset, offset);
            is_zero
                || self.are_apart([offset, length], [&own.offset, &1.into()])
                || byte.is_some_and(|byte| {
                    let mut there = self.numbers.clone();
                    there.charge(there.size());
                    there.assume_zero(&(offset - &own.offset)).is_err() || there.is_within(byte, 0, 0)
                })
        });
        if is_zero && write.is_certain && self.numbers.entails(&(length - 1)) {
            let last = Terminator {
                offset: offset + length - 1,
                is_first: is_first && length.as_constant() == Some(1),
            };
            Self::add_terminator(contents, last);
        }
    }

    pub fn add_terminator(contents: &mut Contents, new: Terminator) {
        match contents.terminators.iter_mut().find(|own| own.offset == new.offset) {
            Some(own) => own.is_first |= new.is_first,
            None => {
                contents.terminators.truncate(1);
                contents.terminators.push(new);
            }
        }
    }

    /// Writes a range, where each byte is one of `bytes`. With known bounds, `excerpt` says more of them.
    pub fn write_range(&mut self, write: &Write, length: &Affine, bytes: &Element, excerpt: Option<Layers>) {
        let (offset, length) = (&write.offset, &self.numbers.resolve(length));
        let is_strong = write.is_certain && !write.object.is_summary();
        let is_whole = is_strong
            && offset.as_constant() == Some(0)
            && self.numbers.is_at_most(&self.object(write.object).size, length);
        let first = self.positions(offset, 1);
        let end = self.positions(&(offset + length), 1).last;
        let is_exact = is_whole || is_strong && first.stride == 0 && length.as_constant().is_some();
        if !is_exact {
            self.share_within(write.object, first.first, end);
        }
        self.change_contents(write.object, |state, contents, dropped, lost| {
            state.forget_recent(contents, offset, length, dropped);
            state.update_terminators(contents, write, length, || bytes.clone(), None);
            let has_pointers =
                excerpt.as_ref().is_some_and(|excerpt| excerpt.targets_in(0, ENDLESS).next().is_some());
            let mut is_extended = false;
            contents.segments.retain_mut(|segment| {
                let is_whole_elements =
                    segment.is_dense() && state.phase_in(segment, &(offset + length)) == (0, segment.stride);
                let extends = is_strong
                    && is_whole_elements
                    && !has_pointers
                    && !segment.element.is_linear()
                    && state.numbers.is_at_most(offset, &segment.end)
                    && state.numbers.is_at_most(&segment.end, &(offset + length));
                if !extends
                    && state.are_apart([offset, length], [&segment.start, &(&segment.end - &segment.start)])
                {
                    return true;
                }
                dropped.extend(&segment.element.targets);
                let stays = match segment.size() {
                    _ if is_whole => false,
                    1 if !has_pointers => {
                        segment.element.include(bytes, false);
                        segment.limit = None;
                        true
                    }
                    _ => state.blur_segment(segment, bytes.may_be_unwritten || has_pointers),
                };
                if stays && extends {
                    (segment.end, is_extended) = (offset + length, true);
                }
                stays
            });
            let filler = if bytes.as_constant() == Some(0) {
                Filler::Zero
            } else {
                Filler::Any { may_be_unwritten: bytes.may_be_unwritten }
            };
            let (layers, is_vague) =
                (&mut contents.layers, filler == Filler::Zero || bytes.covers(&Element::any(8, false)));
            let all = Positions::new(first.first, (end - 1).max(first.first), 1, 1);
            match excerpt {
                Some(excerpt) if is_exact => layers.paste(first.first, end, excerpt, dropped, lost),
                _ if is_exact => {
                    layers.fill(first.first, if is_whole { ENDLESS } else { end }, filler, dropped, lost);
                    layers.lanes.extend(
                        (!is_vague).then(|| super::layers::Lane { positions: all, element: bytes.clone() }),
                    );
                    layers.lanes.sort_by_key(|lane| lane.positions.first);
                }
                excerpt => {
                    lost.extend(excerpt.iter().flat_map(|excerpt| excerpt.targets_in(0, ENDLESS)));
                    layers.write_weakly(all, bytes, &state.numbers, lost);
                }
            }
            let starts_array = first.stride == 0
                && (first.first == 0 || write.array.is_some_and(|array| array.0 == first.first));
            if is_strong
                && starts_array
                && !is_whole
                && !is_extended
                && !has_pointers
                && !bytes.may_be_unwritten
                && write.array.is_some()
                && contents.segments.len() < MOST_SEGMENTS
            {
                contents.segments.retain(|own| own.stride != 1 || own.start != *offset);
                contents.segments.push(Segment {
                    start: offset.clone(),
                    end: offset + length,
                    stride: 1,
                    element: bytes.clone(),
                    limit: None,
                });
                contents.segments.sort_by_key(|segment| segment.start.constant);
            }
        });
        self.drop_idle_segments(write.object);
    }

    /// Lets each byte keep its value, or have any other.
    pub fn blur_object(&mut self, id: ObjectId, may_be_unwritten: bool) {
        self.change_contents(id, |state, contents, _, lost| {
            lost.extend(contents.recent.drain(..).flat_map(|known| known.1.pointees()));
            contents.segments.retain_mut(|segment| {
                lost.extend(&segment.element.targets);
                state.blur_segment(segment, may_be_unwritten)
            });
            contents.terminators.clear();
            contents.layers.blur(0, ENDLESS, may_be_unwritten, lost);
            if !contents.layers.runs.iter().any(|run| run.1.may_be_unwritten()) {
                contents.layers.cells.retain(|cell| cell.1.may_be_unwritten);
                contents.layers.lanes.retain(|lane| lane.element.may_be_unwritten);
            }
        });
    }
}
