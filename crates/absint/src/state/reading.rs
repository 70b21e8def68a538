//! Reads from an object, at an offset that is known to lie within it.

use cinch_polyhedra::{Affine, Empty, Range};

use super::State;
use super::element::Element;
use super::layers::{ENDLESS, Positions, gcd, size_of};
use super::object::{Contents, Segment};
use super::value::{Base, ObjectId, Value};

pub(super) const MOST_RECENT: usize = 6;
/// An object with more cells gets lanes in their place.
pub(super) const MOST_CELLS: usize = 160;

impl State<'_> {
    /// Where an access can lie.
    pub fn positions(&self, offset: &Affine, size: i128) -> Positions {
        let offset = self.numbers.resolve(offset);
        let range = self.numbers.range(&offset);
        let (by_terms, by_bits) = (offset.stride().max(1), 1 << range.known_low_bits());
        let (stride, member) =
            if by_terms >= by_bits { (by_terms, offset.constant) } else { (by_bits, range.low()) };
        let (low, high) = (range.low().clamp(0, ENDLESS / 2), range.high().clamp(0, ENDLESS / 2));
        let first = low + (member - low).rem_euclid(stride);
        Positions::new(first, high.max(first), stride, size)
    }

    /// How far into the segment's stride the offset lies, modulo a divisor of that.
    pub(super) fn phase_in(&self, segment: &Segment, offset: &Affine) -> (i128, i128) {
        let distance = self.numbers.resolve(&(offset - &segment.start));
        let modulus = gcd(distance.stride(), segment.stride);
        (distance.constant.rem_euclid(modulus), modulus)
    }

    fn has_range(&self, segment: &Segment, offset: &Affine, length: &Affine) -> bool {
        self.numbers.is_at_most(&segment.start, offset)
            && self.numbers.is_at_most(&(offset + length), &segment.end)
    }

    pub fn is_in_phase(&self, segment: &Segment, offset: &Affine) -> bool {
        self.phase_in(segment, offset) == (0, segment.stride)
    }

    pub fn has_element(&self, segment: &Segment, offset: &Affine, size: i128) -> bool {
        segment.size() == size
            && self.is_in_phase(segment, offset)
            && self.has_range(segment, offset, &1.into())
    }

    /// What each byte of a range can be.
    pub fn bytes_in(&mut self, id: ObjectId, offset: &Affine, length: &Affine) -> Element {
        let object = self.object(id).clone();
        let start = self.positions(offset, 1).first;
        let last = self.positions(&(offset + length - 1), 1).last.max(start);
        let mut lost = Vec::new();
        let mut bytes =
            object.contents.layers.element_at(Positions::new(start, last, 1, 1), &self.numbers, &mut lost);
        self.lose(lost);
        for segment in object
            .contents
            .segments
            .iter()
            .filter(|segment| segment.is_dense() && self.has_range(segment, offset, length))
        {
            if segment.size() == 1 && segment.element.targets.is_empty() {
                let was_unwritten = bytes.may_be_unwritten;
                bytes = segment.element.clone();
                bytes.may_be_unwritten &= was_unwritten;
            }
            bytes.may_be_unwritten &= segment.element.may_be_unwritten;
        }
        bytes
    }

    /// The value that a cell or a recent access has for just these bytes.
    pub fn known_value<'c>(&self, contents: &'c Contents, offset: &Affine, size: i128) -> Option<&'c Value> {
        let is_same =
            |(own, value): &&(Affine, Value)| size_of(value) == size && self.numbers.resolve(own) == *offset;
        let cell =
            || contents.layers.cell_at(offset.as_constant()?, size).map(|at| &contents.layers.cells[at].1);
        contents.recent.iter().rev().find(is_same).map(|known| &known.1).or_else(cell)
    }

    /// For a resolved offset. A linear pointer must have been unfolded.
    pub fn read(&mut self, id: ObjectId, offset: &Affine, size: i128) -> Result<Value, Empty> {
        let object = self.object(id).clone();
        let known = self.known_value(&object.contents, offset, size);
        let value = match known.filter(|value| value.base != Base::Any && !value.may_be_unwritten) {
            Some(value) => value.clone(),
            None => {
                let value = self.read_anew(id, &object.contents, offset, size, known)?;
                if !id.is_summary() && !object.nature.is_read_only && value.as_constant().is_none() {
                    self.remember(id, offset, &value);
                }
                value
            }
        };
        if size == 1 && value.base == Base::Number && !id.is_summary() {
            for terminator in &object.contents.terminators {
                let distance = self.numbers.resolve(&(&terminator.offset - offset));
                let rough = self.numbers.rough_bounds(&distance);
                if rough.low <= 0 && rough.high >= 0 || terminator.is_first && value.as_constant().is_none() {
                    let bits = self
                        .numbers
                        .shifted_into(&value.bits, 8, -128)
                        .unwrap_or_else(|| self.numbers.wrapped(&value.bits, 8, 0));
                    self.numbers.assume_terminated(&bits, &distance, terminator.is_first)?;
                }
            }
        }
        if size == 1 && known.is_none() && value.base == Base::Number && !id.is_summary() {
            // A byte that differs from one that is known lies elsewhere.
            for (place, sentinel) in
                object.contents.recent.iter().filter(|known| self.is_sentinel(&known.1)).collect::<Vec<_>>()
            {
                let (difference, distance) =
                    (&value.bits - &sentinel.bits, self.numbers.resolve(&(place - offset)));
                if distance.as_constant().is_none() && self.numbers.is_within(&difference, -255, 255) {
                    self.numbers.assume_terminated(&difference, &distance, false)?;
                }
            }
        }
        Ok(value)
    }

    /// Whether it is a byte with only a few values.
    pub fn is_sentinel(&self, value: &Value) -> bool {
        let range = self.numbers.rough_range(&self.numbers.resolve(&value.bits));
        value.width == 8 && value.base == Base::Number && range.is_exact() && range.members().nth(4).is_none()
    }

    fn read_anew(
        &mut self,
        id: ObjectId,
        contents: &Contents,
        offset: &Affine,
        size: i128,
        known: Option<&Value>,
    ) -> Result<Value, Empty> {
        let width = 8 * size as u32;
        if let Some(segment) = contents
            .segments
            .iter()
            .find(|segment| !segment.element.is_linear() && self.has_element(segment, offset, size))
        {
            let value = self.instance(&segment.element);
            segment.limit.iter().try_for_each(|limit| self.numbers.assume(&(limit - &value.bits)))?;
            return Ok(value);
        }
        let is_written = || {
            contents.segments.iter().any(|segment| {
                segment.is_dense()
                    && !segment.element.may_be_unwritten
                    && self.has_range(segment, offset, &size.into())
            })
        };
        if let Some(known) = known {
            let mut value =
                Value { may_be_unwritten: known.may_be_unwritten && !is_written(), ..known.clone() };
            if value.base == Base::Any && width <= 64 {
                (value.base, value.bits) = (Base::Number, self.numbers.any(width));
            }
            return Ok(value);
        }
        let (positions, layers) = (self.positions(offset, size), &contents.layers);
        // The low bytes of a number are the same form.
        if let [(start, cell)] = &layers.cells[layers.cells_in(positions.first, positions.end())]
            && offset.as_constant() == Some(*start)
            && cell.base == Base::Number
            && size <= size_of(cell)
        {
            return Ok(Value { width: width as u8, ..cell.clone() });
        }
        let mut lost = Vec::new();
        let mut element = layers.element_at(positions, &self.numbers, &mut lost);
        element.may_be_unwritten = element.may_be_unwritten && !is_written();
        if let Some((image, shift)) = layers.image_in(positions.first, positions.end())
            && element.targets.is_empty()
            && lost.is_empty()
            && width <= 64
            && let Some(entry) = self.numbers.tabulate(offset, |at| {
                Some(Value::constant(width, image.bits_at(at + shift, size)).bits.constant)
            })
        {
            return Ok(Value::number(width, entry));
        }
        if element.is_linear() {
            self.share_contents(id);
            return self.read(id, offset, size);
        }
        self.lose(lost);
        Ok(self.instance(&element))
    }

    /// Makes the next read of the same bytes give the same symbols.
    pub fn remember(&mut self, id: ObjectId, offset: &Affine, value: &Value) {
        let Contents { layers, recent, .. } = &mut self.refined_object(id).contents;
        if let Some(start) = offset.as_constant().filter(|_| recent.iter().all(|known| known.0 != *offset)) {
            let hidden = layers.cells_in(start, start + size_of(value));
            if hidden.is_empty() && layers.cells.len() < MOST_CELLS
                || layers.cell_at(start, size_of(value)).is_some()
            {
                layers.cells.splice(hidden, [(start, value.clone())]);
                return;
            }
        }
        self.note_recent(id, offset, value);
    }

    pub(super) fn note_recent(&mut self, id: ObjectId, offset: &Affine, value: &Value) {
        let contents = &mut self.refined_object(id).contents;
        contents.recent.retain(|known| known.0 != *offset || known.1.width != value.width);
        if contents.recent.len() >= MOST_RECENT
            && let Some(oldest) =
                contents.recent.iter().position(|known| !known.1.has_target(|target| target.is_linear()))
        {
            contents.recent.remove(oldest);
        }
        contents.recent.push((offset.clone(), value.clone()));
    }

    /// The bytes of a constant string, without its terminator.
    pub fn constant_text(&self, pointer: &Value) -> Option<Vec<u8>> {
        const LONGEST: i128 = 4096;
        let (Base::Object(id), Some(start)) =
            (&pointer.base, self.numbers.resolve(&pointer.bits).as_constant())
        else {
            return None;
        };
        let (object, mut text) = (self.object(*id), Vec::new());
        for offset in start.max(0)..object.size.as_constant()?.min(start + LONGEST) {
            match object.contents.layers.constant_at(offset, 1, &self.numbers)? {
                0 => return Some(text),
                byte => text.push(byte as u8),
            }
        }
        None
    }

    /// A number from zero up to the limit.
    pub fn at_most(&mut self, limit: &Affine) -> Result<Affine, Empty> {
        let high = self.numbers.bounds(limit).high;
        let number = self.numbers.fresh(Range::between(0, high.clamp(0, u64::MAX.into())));
        self.numbers.assume(&(limit - &number)).map(|()| number)
    }
}
