//! Loads, stores, copies and fills, with the one check that every access passes.

use cinch_ir::{Kind, Operand, Signedness};
use cinch_polyhedra::{Affine, Empty, Range};
use cinch_semantics::Overlap;
use smallvec::SmallVec;

use super::Cursor;
use super::arithmetic::GUARD_BYTES;
use crate::halt::{Halt, Step};
use crate::state::element::Element;
use crate::state::layers::{ENDLESS, Positions, size_of};
use crate::state::object::{Class, Life, Terminator};
use crate::state::statics::survives;
use crate::state::value::{Base, Member, ObjectId, Target, Value};
use crate::state::{State, Wildness, Write};

/// A longer copy at an offset that is not known is not made cell by cell.
const LONGEST_PIECEWISE_COPY: i128 = 256;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Needs {
    Reading,
    Writing,
}

/// Where an access goes.
pub struct Access {
    pub objects: SmallVec<[ObjectId; 2]>,
    /// Resolved.
    pub offset: Affine,
    /// It may go to any object that has escaped.
    pub is_wild: bool,
    /// It may be invalid, and then reads anything or writes nothing.
    pub is_doubtful: bool,
}

impl Access {
    /// The object, if it certainly goes there.
    pub fn only(&self) -> Option<ObjectId> {
        self.objects
            .first()
            .copied()
            .filter(|_| self.objects.len() == 1 && !self.is_wild && !self.is_doubtful)
    }

    fn writes(&self) -> impl Iterator<Item = Write> {
        self.objects.iter().map(|&id| Write::plain(id, self.offset.clone(), self.only().is_some()))
    }
}

impl State<'_> {
    /// The offset as an integer. It is read as signed, so that one just below the object is near it.
    pub fn offset_in(&mut self, pointer: &Value, id: ObjectId) -> Affine {
        let (width, object) = (pointer.width(), self.object(id));
        let is_small =
            self.numbers.rough_bounds(&object.size).high.max(object.most_bytes) >> (width - 1) == 0;
        let low = if is_small { -1 << (width - 1) } else { 0 };
        self.numbers.wrapped(&pointer.bits, width, low)
    }

    fn permits(&self, id: ObjectId, needs: Needs) -> bool {
        let nature = &self.object(id).nature;
        !(matches!(nature.class, Class::Opaque | Class::Arguments | Class::Untouchable)
            || nature.is_read_only && needs == Needs::Writing)
    }

    fn is_in_member(&self, pointer: &Value, length: &Affine) -> bool {
        match &pointer.member {
            Member::Whole => true,
            Member::Within(bounds) => {
                let (within, size) = (&pointer.bits - &bounds.0, i128::from(bounds.1));
                let room = -&(&within + length) + size;
                // A range that starts before the member and covers it is the containing struct.
                self.numbers.entails(&within) && self.numbers.entails(&room)
                    || self.numbers.entails(&(-&within - 1)) && self.numbers.entails(&-&room)
            }
            Member::Unknown => false,
        }
    }

    /// For an access that has passed, at this offset within its object. It then leaves the other members alone.
    fn assume_in_member(&mut self, pointer: &Value, offset: &Affine, length: &Affine) -> Result<(), Empty> {
        let (Member::Within(bounds), true) = (&pointer.member, pointer.is_member_exact) else {
            return Ok(());
        };
        let (start, size) = (&bounds.0, i128::from(bounds.1));
        // A longer access may be one of the containing struct, and a start that is far off may have wrapped.
        if self.numbers.is_within(length, 1, size)
            && self.numbers.is_within(start, 0, i32::MAX.into())
            && size <= i32::MAX.into()
        {
            self.numbers.assume(&(offset - start))?;
            self.numbers.assume(&(&(start + size) - &(offset + length)))?;
        }
        Ok(())
    }

    /// Whether the access is certainly valid, if it goes to this object.
    pub fn is_valid(&mut self, pointer: &Value, id: ObjectId, length: &Affine, needs: Needs) -> bool {
        let offset = self.offset_in(pointer, id);
        let object = self.object(id);
        object.life == Life::Alive
            && self.permits(id, needs)
            && !(object.is_protected && needs == Needs::Writing)
            && self.numbers.entails(&offset)
            && self.numbers.is_at_most(&(&offset + length), &object.size)
            && self.is_in_member(pointer, length)
    }
}

impl<'s> Cursor<'_, 's> {
    pub fn survives(&self) -> bool {
        survives(self.semantics())
    }

    pub fn access(&mut self, pointer: &Value, length: &Affine, needs: Needs) -> Step<'s, Access> {
        self.require_written(pointer);
        let (targets, survives) = (pointer.targets(), self.survives());
        let is_untouchable = |state: &State, id| state.object(id).nature.class == Class::Untouchable;
        let mut objects: SmallVec<[ObjectId; 2]> = targets
            .iter()
            .filter_map(|target| target.object())
            .filter(|&id| !is_untouchable(self.state, id))
            .collect();
        if objects.len() > 1
            && !(needs == Needs::Reading
                && objects.iter().all(|&id| self.state.object(id).nature.is_read_only)
                && pointer.bits.as_constant().is_some())
        {
            self.single_out(pointer)?;
        }
        if targets.contains(&Target::Forgotten) {
            self.statics().lose_track();
        }
        let is_near_null =
            pointer.base == Base::Number && self.state.numbers.is_within(&pointer.bits, 0, GUARD_BYTES - 1);
        let has_no_model = objects.iter().any(|&id| {
            self.state.object(id).nature.class == Class::Opaque && !matches!(id, ObjectId::Function(_))
        });
        let is_wild = targets.contains(&Target::Number) && !is_near_null || has_no_model;
        let is_proved = targets.iter().all(|target| target.object().is_some())
            && objects.iter().all(|&id| self.state.is_valid(pointer, id, length, needs));
        self.check(Kind::InvalidDeref, is_proved);
        if has_no_model {
            self.state.lose(objects.iter().map(|&id| Target::Object(id)).collect());
        }
        objects.retain(|id| self.state.permits(*id, needs) && self.state.object(*id).life != Life::Ended);
        let mut offset = match objects[..] {
            [] => Affine::default(),
            [id] => self.state.offset_in(pointer, id),
            _ => self.state.numbers.wrapped(&pointer.bits, pointer.width(), 0),
        };
        if !survives && (!is_proved || objects.len() < targets.len()) {
            self.state.restrict(pointer, |target| {
                target
                    .object()
                    .map_or(target == Target::Number && is_wild, |id| objects.contains(&id) || has_no_model)
            })?;
            if let (&[id], false) = (&objects[..], is_wild) {
                let object = self.state.object(id).clone();
                let size = if id.is_summary() { object.most_bytes.into() } else { object.size.clone() };
                self.state.numbers.assume(&offset)?;
                self.state.numbers.assume(&(&size - &(&offset + length)))?;
                self.state.assume_in_member(pointer, &offset, length)?;
                if object.life == Life::Either && !id.is_summary() {
                    self.state.refined_object(id).life = Life::Alive;
                }
            }
        }
        offset = self.state.numbers.resolve(&offset);
        Ok(Access { objects, offset, is_wild, is_doubtful: survives && !is_proved })
    }

    /// Makes the pointer at this place one that can be copied.
    fn unfold(&mut self, id: ObjectId, offset: &Affine, size: i128) -> Step<'s> {
        if self.state.known_value(&self.state.object(id).contents, offset, size).is_none() {
            self.state.split_owned_segment(id, offset, size);
        }
        let linear = self
            .state
            .known_value(&self.state.object(id).contents, offset, size)
            .filter(|value| value.has_target(Target::is_linear));
        let Some(linear) = linear.cloned() else { return Ok(()) };
        let mut cases = Vec::new();
        for target in linear.pointees().into_iter().filter(|target| target.is_linear()) {
            let unfolded = if let Target::Unbuilt(site) = target {
                self.build_given(site, &linear.bits)
            } else {
                self.state.unfold(target)
            };
            cases.extend(unfolded.into_iter().filter_map(|(mut state, pointer)| {
                state.settle(id, &linear, target, &pointer).ok().map(|()| state)
            }));
        }
        let mut plain = self.state.fork();
        cases.extend(plain.restrict(&linear, |target| !target.is_linear()).ok().map(|()| plain));
        Err(Halt::Fork(cases))
    }

    /// Forks on the position in a small constant table, which keeps tables with one index in step.
    fn single_out_entry(&mut self, id: ObjectId, offset: &Affine, size: i128) -> Step<'s> {
        if offset.as_constant().is_some() || size == 1 || !self.state.object(id).nature.is_read_only {
            return Ok(());
        }
        let positions = self.state.positions(offset, size);
        let case = |index: i128| {
            let mut state = self.state.fork();
            state
                .numbers
                .assume_zero(&(offset - (positions.first + index * positions.stride)))
                .ok()
                .map(|()| state)
        };
        let is_few = (2..=self.interpreter.precision.table_cases).contains(&positions.count());
        if is_few { Err(Halt::Fork((0..positions.count()).filter_map(case).collect())) } else { Ok(()) }
    }

    fn read(&mut self, access: &Access, size: i128) -> Step<'s, Value> {
        let width = 8 * size as u32;
        if let Some(id) = access.only().filter(|id| !id.is_summary()) {
            self.unfold(id, &access.offset, size)?;
            self.single_out_entry(id, &access.offset, size)?;
            return Ok(self.state.read(id, &access.offset, size)?);
        }
        let may_be_unwritten = self.statics().unwritten().may_be_unwritten();
        let mut all = (access.is_wild || access.is_doubtful).then(|| Element::any(width, may_be_unwritten));
        for &id in &access.objects {
            self.state.share_contents(id);
            let mut lost = Vec::new();
            let element = self.state.object(id).contents.layers.element_at(
                self.state.positions(&access.offset, size),
                &self.state.numbers,
                &mut lost,
            );
            self.state.lose(lost);
            all.get_or_insert_with(|| element.clone()).include(&element, false);
        }
        Ok(self.state.instance(&all.ok_or(Halt::Empty)?))
    }

    pub fn load(&mut self, pointer: &Value, width: u32) -> Step<'s, Value> {
        let size = width.div_ceil(8).into();
        let access = self.access(pointer, &Affine::from(size), Needs::Reading)?;
        let mut value = self.read(&access, size)?;
        if value.width() != width {
            self.state.as_number(&mut value);
        }
        Ok(Value { width: width as u8, ..value })
    }

    /// A load whose bits do not matter, unless they are a pointer's.
    pub fn load_data(&mut self, pointer: &Value, width: u32) -> Step<'s, Value> {
        let size = Affine::from(i128::from(width.div_ceil(8)));
        let Base::Object(id) = pointer.base else { return self.load(pointer, width) };
        let range = self.state.numbers.rough_bounds(&pointer.bits);
        if self
            .state
            .object(id)
            .contents
            .layers
            .targets_in(range.low.max(0), range.high.max(0) + size.constant)
            .next()
            .is_some()
        {
            return self.load(pointer, width);
        }
        let access = self.access(pointer, &size, Needs::Reading)?;
        let is_tracked = self.statics().unwritten().may_be_unwritten();
        let known = self
            .state
            .known_value(&self.state.object(id).contents, &access.offset, size.constant)
            .map(|value| value.may_be_unwritten);
        let is_written = !is_tracked
            || access.only().is_some()
                && (known == Some(false) || !self.state.bytes_in(id, &access.offset, &size).may_be_unwritten);
        if is_written { Ok(Value::any(width)) } else { self.load(pointer, width) }
    }

    fn write_wildly(&mut self, access: &Access, pointers: Vec<Target>) {
        if access.is_wild {
            self.state.lose(pointers);
            self.state.act_wildly(Wildness::Writes);
        }
    }

    /// `stride` is as [`crate::layout::Layout::stride_of`] gives it.
    pub fn store(&mut self, pointer: &Value, mut value: Value, stride: Option<(i128, bool)>) -> Step<'s> {
        if !value.width.is_multiple_of(8) {
            let bits = (value.base == Base::Number).then(|| self.read_as(&value, Signedness::Unsigned));
            let width = value.width().next_multiple_of(8);
            value = bits
                .map_or(Value::any(width), |bits| Value::number(width, bits))
                .unwritten_if(value.may_be_unwritten);
        }
        let access = self.access(pointer, &size_of(&value).into(), Needs::Writing)?;
        let precision = self.interpreter.precision;
        for mut write in access.writes() {
            let object = self.state.object(write.object).clone();
            let (start, room) = match &pointer.member {
                Member::Within(bounds) => {
                    (self.state.numbers.resolve(&bounds.0).as_constant(), bounds.1.into())
                }
                Member::Whole | Member::Unknown => {
                    (Some(0), self.state.numbers.rough_bounds(&object.size).high)
                }
            };
            // What is written through a plain pointer into a struct is hardly the first of an array.
            let is_struct = object.nature.may_hold_pointers
                && object.size.as_constant().is_some()
                && pointer.member == Member::Whole;
            let is_array = |&(stride, is_subscript): &(i128, bool)| {
                room >= 2 * stride
                    && (is_subscript
                        || !is_struct
                            && (pointer.member != Member::Whole || object.size.divided(stride).is_some()))
            };
            write.array = start.zip(stride.filter(is_array).map(|stride| stride.0));
            write.has_limit = precision.relates_elements;
            let is_block = |id: ObjectId| {
                matches!(id, ObjectId::Single(..)) && self.state.object(id).nature.class == Class::Heap
            };
            write.passes_ownership = precision.arrays_own
                && write.array.is_some()
                && stride.is_some_and(|stride| stride.1)
                && matches!(value.base, Base::Object(id) if is_block(id));
            if let (Base::Object(ObjectId::Single(site, _)), true) = (&value.base, write.passes_ownership) {
                self.statics().folded_sites.borrow_mut().insert(*site);
            }
            // The greater of two forms is not a form.
            for segment in object
                .contents
                .segments
                .iter()
                .filter(|segment| {
                    segment.size() == size_of(&value)
                        && write.is_certain
                        && self.state.is_in_phase(segment, &write.offset)
                })
                .collect::<Vec<_>>()
            {
                let mut element = segment.element.clone();
                element.include(&Element::of(&value, &self.state.numbers), false);
                if let Some((limit, new)) =
                    segment.limit.as_ref().zip(self.state.limit_for(&element, &value)).filter(
                        |(limit, new)| {
                            !self.state.numbers.is_at_most(limit, new) && (*limit - new).terms().len() <= 4
                        },
                    )
                {
                    self.decide(&(limit - &new))?;
                }
            }
            self.state.write(&write, &value);
        }
        self.write_wildly(&access, value.pointees().into_vec());
        Ok(())
    }

    /// An argument that says how many bytes to touch.
    pub fn size(&mut self, operand: Operand) -> Step<'s, Affine> {
        let value = self.number(operand)?;
        self.require_written(&value);
        Ok(if value.base == Base::Number {
            self.read_as(&value, Signedness::Unsigned)
        } else {
            self.state.numbers.any(64)
        })
    }

    /// Whether the length is zero, which makes any pointer acceptable. It forks unless the pointers are valid anyway.
    pub fn touches_nothing(&mut self, pointers: &[(&Value, Needs)], length: &Affine) -> Step<'s, bool> {
        let is_valid = |&(pointer, needs): &(&Value, Needs)| matches!(pointer.base, Base::Object(id) if !pointer.may_be_unwritten && self.state.is_valid(pointer, id, length, needs));
        Ok(if length.as_constant().is_none() && pointers.iter().all(is_valid) {
            false
        } else {
            !self.decide(&(length - 1))?
        })
    }

    pub fn write_bytes(&mut self, pointer: &Value, length: &Affine, bytes: &Element) -> Step<'s> {
        if !self.touches_nothing(&[(pointer, Needs::Writing)], length)? {
            let access = self.access(pointer, length, Needs::Writing)?;
            self.write_range(pointer, &access, length, bytes, None);
        }
        Ok(())
    }

    fn write_range(
        &mut self,
        pointer: &Value,
        access: &Access,
        length: &Affine,
        bytes: &Element,
        excerpt: Option<crate::state::layers::Layers>,
    ) {
        let start =
            if let Member::Within(bounds) = &pointer.member { bounds.0.as_constant() } else { Some(0) };
        self.write_wildly(
            access,
            excerpt.iter().flat_map(|excerpt| excerpt.targets_in(0, ENDLESS)).collect(),
        );
        for write in access.writes() {
            let is_array = length.as_constant().is_none()
                || self.state.object(write.object).size.as_constant().is_none()
                || self.statics().unwritten().may_be_unwritten();
            self.state.write_range(
                &Write { array: start.filter(|_| is_array).map(|start| (start, 1)), ..write },
                length,
                bytes,
                excerpt.clone(),
            );
        }
    }

    pub fn fill(&mut self, target: Operand, byte: Operand, length: Operand) -> Step<'s> {
        let (target, byte, length) = (self.value(target)?, self.number(byte)?, self.size(length)?);
        let range = if byte.base == Base::Number {
            self.state.numbers.range(&byte.bits)
        } else {
            Range::window(0, 8)
        };
        self.write_bytes(&target, &length, &Element::number(8, range).unwritten_if(byte.may_be_unwritten))
    }

    pub fn copy(&mut self, target: Operand, source: Operand, length: Operand, overlap: Overlap) -> Step<'s> {
        let (target, source, length) = (self.value(target)?, self.value(source)?, self.size(length)?);
        self.copy_bytes(&target, &source, &length, overlap)
    }

    pub fn copy_bytes(
        &mut self,
        target: &Value,
        source: &Value,
        length: &Affine,
        overlap: Overlap,
    ) -> Step<'s> {
        if self.touches_nothing(&[(target, Needs::Writing), (source, Needs::Reading)], length)? {
            return Ok(());
        }
        let (from, to) =
            (self.access(source, length, Needs::Reading)?, self.access(target, length, Needs::Writing)?);
        if overlap != Overlap::Freely
            && self.semantics().policies.forbids_overlap
            && to.objects.iter().any(|id| from.objects.contains(id))
        {
            let (numbers, distance) = (&self.state.numbers, &to.offset - &from.offset);
            let is_apart = numbers.is_at_most(length, &distance) || numbers.is_at_most(length, &-&distance);
            self.check(
                Kind::InvalidDeref,
                is_apart || overlap == Overlap::Exactly && numbers.is_within(&distance, 0, 0),
            );
        }
        let (count, single) =
            (self.state.numbers.resolve(length).as_constant(), from.only().filter(|id| !id.is_summary()));
        let known = from.offset.as_constant().zip(count).zip(single);
        let has_one_cell = known.is_none_or(|((start, count), id)| {
            let layers = &self.state.object(id).contents.layers;
            layers.cell_at(start, count).is_some()
        });
        if let Some(size @ (1 | 2 | 4 | 8)) = count.filter(|_| has_one_cell) {
            let value = self.read(&from, size)?;
            return self.store(target, value, Some((size, false)));
        }
        if let Some(((start, count), id)) = known {
            // An owning pointer is unfolded before it is copied.
            let layers = self.state.object(id).contents.layers.clone();
            for (offset, value) in layers.cells[layers.cells_in(start, start + count)]
                .iter()
                .filter(|cell| cell.1.has_target(Target::is_linear))
            {
                self.unfold(id, &(*offset).into(), size_of(value))?;
            }
        }
        for &id in from.objects.iter().filter(|_| known.is_none()) {
            self.state.share_contents(id);
        }
        let terminator = single.and_then(|id| self.terminator_within(id, &from.offset, length));
        match known {
            Some(((start, count), id)) => self.copy_known((id, start, count), target, &to),
            None => self.copy_vaguely(&from, length, target, &to),
        }
        if let (Some(Terminator { offset, is_first }), Some(id)) =
            (terminator, to.only().filter(|id| !id.is_summary()))
        {
            let terminator = Terminator {
                offset: &to.offset + &offset,
                is_first: is_first && to.offset.as_constant() == Some(0),
            };
            State::add_terminator(&mut self.state.object_mut(id).contents, terminator);
        }
        Ok(())
    }

    /// A zero in the range, by its distance from the start.
    fn terminator_within(&self, id: ObjectId, offset: &Affine, length: &Affine) -> Option<Terminator> {
        let numbers = &self.state.numbers;
        let within = self
            .state
            .object(id)
            .contents
            .terminators
            .iter()
            .rev()
            .map(|own| Terminator { offset: &own.offset - offset, is_first: own.is_first });
        within
            .filter(|own| numbers.entails(&own.offset) && numbers.is_at_most(&(&own.offset + 1), length))
            .max_by_key(|own| own.is_first)
    }

    fn copy_known(&mut self, (id, start, count): (ObjectId, i128, i128), target: &Value, to: &Access) {
        let (mut lost, destination) =
            (Vec::new(), to.offset.as_constant().filter(|_| to.only().is_some_and(|id| !id.is_summary())));
        if self.state.object(id).contents.layers.targets_in(start, start + count).any(Target::is_linear) {
            self.state.share_contents(id);
        }
        let layers = self.state.object(id).contents.layers.clone();
        let excerpt = layers.excerpt(start, start + count, destination.unwrap_or(0), &mut lost);
        let mut bytes = layers.element_at(
            Positions::new(start, start + count - 1, 1, 1),
            &self.state.numbers,
            &mut Vec::new(),
        );
        let is_written = !bytes.may_be_unwritten
            || excerpt.targets_in(0, ENDLESS).next().is_none()
                && !self.state.bytes_in(id, &start.into(), &count.into()).may_be_unwritten;
        self.state.lose(lost);
        let covered: i128 = excerpt.cells.iter().map(|cell| size_of(&cell.1)).sum();
        if destination.is_none()
            && count <= LONGEST_PIECEWISE_COPY
            && 2 * covered > count
            && excerpt.lanes.is_empty()
            && !to.is_wild
        {
            // A struct goes into an array member by member. What lies between the members goes byte by byte.
            let mut offset = 0;
            while offset < count {
                let cell = excerpt
                    .cells
                    .binary_search_by_key(&offset, |cell| cell.0)
                    .ok()
                    .map(|at| excerpt.cells[at].1.clone());
                let value = cell.unwrap_or_else(|| {
                    let mut lost = Vec::new();
                    let byte = excerpt.element_at(Positions::one(offset, 1), &self.state.numbers, &mut lost);
                    self.state.lose(lost);
                    self.state.instance(&byte)
                });
                to.writes().for_each(|write| {
                    self.state.write(
                        &Write { offset: &write.offset + offset, array: Some((0, count)), ..write },
                        &value,
                    )
                });
                offset += size_of(&value);
            }
            return;
        }
        let says_more = bytes.may_be_unwritten && is_written;
        bytes.may_be_unwritten = !is_written;
        self.write_range(target, to, &count.into(), &bytes, Some(excerpt).filter(|_| !says_more));
    }

    fn copy_vaguely(&mut self, from: &Access, length: &Affine, target: &Value, to: &Access) {
        let may_be_unwritten = self.statics().unwritten().may_be_unwritten();
        let mut all = (from.is_wild || from.is_doubtful || from.objects.is_empty())
            .then(|| Element::any(8, may_be_unwritten));
        for &id in &from.objects {
            let bytes = self.state.bytes_in(id, &from.offset, length);
            all.get_or_insert_with(|| bytes.clone()).include(&bytes, false);
        }
        self.write_range(target, to, length, &all.expect("there is a source"), None);
    }
}
