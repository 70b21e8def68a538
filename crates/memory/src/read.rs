//! Reading a value out of an object's contents, at any offset.

use cinch_smt::{BinaryOp, eval};
use cinch_values::{Choice, Domain, Halt, ObjectId, Step};

use crate::contents::{Contents, Layer, Replacement, Under};
use crate::object::Object;
use crate::page::{Arbitrary, ByteSet, PAGE_BYTES, Piece, Run};
use crate::value::{Confinement, Provenance, Value};
use crate::view::Memory;

/// A read keeps this much stack for the solver, and takes a new segment when less is left.
const STACK_RESERVE_BYTES: usize = 16 << 20;
const STACK_SEGMENT_BYTES: usize = 64 << 20;

/// Its terms mostly exist already, and so are not counted as new ones.
const WORK_PER_ARM: u64 = 20;
/// A set of pointers takes terms in the square of its size, where single paths take one each.
const MOST_MERGED_POINTERS: usize = 1024;
const WINDOW_VALUES: u64 = 256;
const LEAST_ARBITRARY_STRETCH: usize = 16;

/// The value read if the condition holds and that of no earlier arm does.
type Arm<D> = (<D as Domain>::Word, Value<D>);

/// The values from addresses that a read has cut, or joined with others.
type Cuts<D> = Vec<Value<D>>;

impl<D: Domain> Memory<'_, D> {
    /// As [`Self::read_contents`], from what an object holds now.
    pub fn read_object(&mut self, id: ObjectId, offset: D::Word, size: u32) -> Step<Value<D>> {
        self.read_contents(&self.objects.get(id).contents.clone(), offset, size)
    }

    /// Reads `size` bytes, at most 16. Forks if the object that the value points to depends on the input.
    pub fn read_contents(&mut self, contents: &Contents<D>, offset: D::Word, size: u32) -> Step<Value<D>> {
        let value = self.read_guarded(contents, offset, size)?;
        self.single(value)
    }

    /// As [`Self::read_guarded`], unless the bytes of an address would have to be cut out or joined with others. That
    /// loses how many they were, and the bounds of a member.
    pub fn read_whole(
        &mut self,
        contents: &Contents<D>,
        offset: D::Word,
        size: u32,
    ) -> Step<Option<Value<D>>> {
        let mut cuts = Cuts::new();
        let value = self.read_noting(contents, offset, size, &mut cuts)?;
        Ok(cuts.is_empty().then_some(value))
    }

    /// As [`Self::read_contents`], but where paths merge the value may be a pointer set.
    pub fn read_guarded(&mut self, contents: &Contents<D>, offset: D::Word, size: u32) -> Step<Value<D>> {
        self.read_noting(contents, offset, size, &mut Cuts::new())
    }

    fn read_noting(
        &mut self,
        contents: &Contents<D>,
        mut offset: D::Word,
        size: u32,
        cuts: &mut Cuts<D>,
    ) -> Step<Value<D>> {
        let mut arms: Vec<Arm<D>> = Vec::new();
        let mut level = contents;
        let otherwise = loop {
            *self.work += 1;
            match D::as_small(offset) {
                _ if level.pages.is_empty() => {}
                Some(at) if level.is_flat(at, size.into()) => break self.read_flat(level, at, size, cuts)?,
                Some(at) if level.is_absent(at, size.into()) => {}
                Some(_) => break self.read_bytewise(level, offset, size, cuts)?,
                None => self.push_page_arms(level, offset, size, &mut arms, cuts)?,
            }
            let layer = match &level.under {
                Under::Zero => break Value::ZERO,
                Under::Arbitrary(source) => break self.arbitrary_bytes(*source, offset, size),
                Under::Layer(layer) => layer,
            };
            let inside = match self.lies_inside(layer, offset, size) {
                None if level.may_hold_pointers && 8 * size >= self.pointer_bits => {
                    self.decide_if_inside(layer, offset, size)?
                }
                inside => inside,
            };
            let Some(inside) = inside else {
                let layers_only = Contents { pages: Default::default(), ..level.clone() };
                break self.read_bytewise(&layers_only, offset, size, cuts)?;
            };
            // No recursion, because a loop can leave millions of copies of copies.
            if let Replacement::Copied { source, from } = &layer.with
                && inside == D::small(1)
                && arms.is_empty()
            {
                (level, offset) = (source, self.offset_in_source(layer, *from, offset));
                continue;
            }
            if inside != D::ZERO {
                let value = self.read_replacement(layer, offset, size, cuts)?;
                if inside == D::small(1) {
                    break value;
                }
                arms.push((inside, value));
            }
            level = &layer.below;
        };
        self.merge_arms(8 * size, arms, otherwise)
    }

    fn read_flat(
        &mut self,
        contents: &Contents<D>,
        offset: u64,
        size: u32,
        cuts: &mut Cuts<D>,
    ) -> Step<Value<D>> {
        if let Some(value) = contents.read_simple(offset, size) {
            return Ok(value);
        }
        // Neighbouring pieces of one stored value are joined first, which restores a pointer exactly.
        let mut runs: smallvec::SmallVec<[(u64, Run<D>); 4]> = smallvec::SmallVec::new();
        for (at, run) in contents.runs(offset, size.into()) {
            if let Run::Piece { piece: Piece::Stored { value, size, from }, length: more } = run
                && let Some((_, Run::Piece { piece: earlier, length })) = runs.last_mut()
                && matches!(earlier.skip(*length), Piece::Stored { value: same, size: whole, from: next }
                    if same == value && whole == size && next == from)
            {
                *length += more;
            } else {
                runs.push((at, run));
            }
        }
        let mut parts = smallvec::SmallVec::<[(u32, Value<D>); 4]>::new();
        for (at, run) in runs {
            let length = run.length() as u32;
            let value = match (run, &contents.under) {
                (Run::Plain(bytes), _) => {
                    let bits = bytes.iter().rfold(0, |bits, &byte| bits << 8 | u128::from(byte));
                    Value::number(self.domain.constant(8 * length, bits))
                }
                (Run::Piece { piece: Piece::Stored { value, size, from }, .. }, _) => {
                    self.cut(8 * u32::from(size), value, 8 * u32::from(from), 8 * length, cuts)?
                }
                (Run::Piece { piece: Piece::Arbitrary { source, from }, .. }, _) => {
                    self.arbitrary_bytes(source, D::small(from), length)
                }
                (Run::Absent { .. }, Under::Zero) => Value::ZERO,
                (Run::Absent { .. }, Under::Arbitrary(source)) => {
                    self.arbitrary_bytes(*source, D::small(at), length)
                }
                (Run::Absent { .. }, Under::Layer(_)) => unreachable!("the range is flat"),
            };
            parts.push((8 * length, value));
        }
        self.join(&parts, cuts)
    }

    fn read_bytewise(
        &mut self,
        contents: &Contents<D>,
        offset: D::Word,
        size: u32,
        cuts: &mut Cuts<D>,
    ) -> Step<Value<D>> {
        let (earlier, mut parts) = (cuts.len(), Vec::new());
        for byte in 0..size {
            let at = self.domain.add(self.pointer_bits, offset, D::small(byte.into()));
            let value = self.read_noting(contents, at, 1, cuts)?;
            parts.push((8, self.single(value)?));
        }
        let mut own = cuts[earlier..].to_vec();
        let joined = self.join(&parts, cuts)?;
        // A pointer that comes back whole gets its member's bounds back, as it does at known offsets.
        own.retain(|cut| {
            cut.object() == joined.object() && matches!(cut.provenance.confinement(), Confinement::Member(_))
        });
        own.dedup();
        for cut in own {
            let is_restored = self.domain.equal(self.pointer_bits, cut.bits, joined.bits);
            if self.domain.decide(is_restored)? {
                return Ok(Value { provenance: cut.provenance, ..joined });
            }
        }
        Ok(joined)
    }

    fn arbitrary_byte(&mut self, source: Arbitrary, offset: D::Word) -> D::Word {
        let byte = self.domain.choose_byte(source.choice, self.pointer_bits, offset);
        self.domain.note_never_written(source.choice, None, || {
            let is_given = |object: &Object<D>| {
                matches!(
                    object.class,
                    cinch_verdict::ObjectClass::Given | cinch_verdict::ObjectClass::Library
                )
            };
            matches!(source.choice, Choice::Contents(id) if !self.objects.try_get(id).is_some_and(is_given))
        });
        let is_excluded = source.except.runs().fold(D::ZERO, |is_excluded, (first, length)| {
            let is_in_run = match length {
                1 => self.domain.equal(8, byte, D::small(first)),
                _ => {
                    let past_first = self.domain.sub(8, byte, D::small(first));
                    self.domain.below(8, past_first, D::small(length))
                }
            };
            self.domain.or(1, is_excluded, is_in_run)
        });
        self.domain.select(8, is_excluded, D::small(ByteSet::SUBSTITUTE.into()), byte)
    }

    pub fn arbitrary_bytes(&mut self, source: Arbitrary, offset: D::Word, size: u32) -> Value<D> {
        let mut bits = self.arbitrary_byte(source, offset);
        for byte in 1..size {
            let at = self.domain.add(self.pointer_bits, offset, D::small(byte.into()));
            let high = self.arbitrary_byte(source, at);
            bits = self.domain.concat(8, high, 8 * byte, bits);
        }
        let unwritten = match source.choice {
            _ if source.unwritten.is_none() => D::ZERO,
            Choice::Numbered(number) if source.has_chosen_marks => {
                self.arbitrary_bytes(
                    Arbitrary::written(Choice::Numbered(number + 1), ByteSet::EMPTY),
                    offset,
                    size,
                )
                .bits
            }
            _ => self.domain.ones(8 * size),
        };
        Value { unwritten, blame: source.unwritten, ..Value::number(bits) }
    }

    /// The least and the greatest offset to reckon with. In a large table that is a window around the path's example, and a
    /// fork covers the rest, so that a read costs about what it touches.
    fn window_of(&mut self, level: &Contents<D>, offset: D::Word, stride: u64) -> Step<(u64, u64)> {
        let (least, greatest) = self.domain.range(offset);
        let (least, greatest) = (least as u64, greatest as u64);
        let (widest_bytes, mut pages) = (self.domain.widest_read() * stride, 0);
        if greatest - least >= widest_bytes {
            level.pages.for_each_in(least / PAGE_BYTES, greatest / PAGE_BYTES, |_, _| pages += 1);
            *self.work += pages / 2;
        }
        if pages * PAGE_BYTES.max(stride) <= widest_bytes {
            return Ok((least, greatest));
        }
        if D::MERGES {
            return Err(Halt::unsupported("an arbitrary index into so large a table, on many paths at once"));
        }
        let (width, length) = (self.pointer_bits, WINDOW_VALUES * stride);
        let first = self.domain.example(offset) as u64 / length * length;
        let within = self.domain.sub(width, offset, D::small(first));
        let is_inside =
            self.domain.at_most(width, within, D::small((length - 1).min(eval::mask(width) as u64)));
        let holds = self.domain.decide(is_inside)?;
        assert!(holds, "the path's example lies in the window");
        Ok((first.max(least), (first + (length - 1)).min(greatest)))
    }

    /// One arm for each stretch of equal values that a symbolic offset can select in the pages.
    fn push_page_arms(
        &mut self,
        level: &Contents<D>,
        offset: D::Word,
        size: u32,
        arms: &mut Vec<Arm<D>>,
        cuts: &mut Cuts<D>,
    ) -> Step<()> {
        let stride = 1u64 << self.domain.trailing_zeros(offset).min(32);
        let (least, greatest) = self.window_of(level, offset, stride)?;
        let reach = u64::from(size) - 1;
        let mut positions: Vec<u64> = Vec::new();
        level.pages.for_each_in(
            least / PAGE_BYTES,
            greatest.saturating_add(reach) / PAGE_BYTES,
            |number, page| {
                for byte in (0..PAGE_BYTES).filter(|byte| page.present() >> byte & 1 != 0) {
                    let at = number * PAGE_BYTES + byte;
                    let after_last = positions.last().map_or(0, |last| last + 1);
                    let first =
                        at.saturating_sub(reach).max(least).max(after_last).checked_next_multiple_of(stride);
                    positions.extend((first.unwrap_or(u64::MAX)..=at.min(greatest)).step_by(stride as usize));
                }
            },
        );
        *self.work += 4 * positions.len() as u64;
        self.push_arbitrary_arms(level, offset, size, &mut positions, arms);

        let mut stretches: Vec<(u64, u64, Value<D>)> = Vec::new();
        for position in positions {
            let value = self.read_noting(level, D::small(position), size, cuts)?;
            match stretches.last_mut() {
                Some((_, last, same)) if *last + stride == position && *same == value => *last = position,
                _ => stretches.push((position, position, value)),
            }
        }
        let width = self.pointer_bits;
        *self.work += WORK_PER_ARM * stretches.len() as u64;
        for (first, last, value) in stretches {
            let selected = if first == last {
                self.domain.equal(width, offset, D::small(first))
            } else {
                let past_first = self.domain.sub(width, offset, D::small(first));
                self.domain.at_most(width, past_first, D::small(last - first))
            };
            arms.push((selected, value));
        }
        Ok(())
    }

    /// A long stretch of arbitrary bytes is read at the offset itself, which takes one arm and shows a quantifier which
    /// element is meant. Its positions are taken from the list.
    fn push_arbitrary_arms(
        &mut self,
        level: &Contents<D>,
        offset: D::Word,
        size: u32,
        positions: &mut Vec<u64>,
        arms: &mut Vec<Arm<D>>,
    ) {
        // The source, and how far the offsets there lie from these.
        let source_at = |&position: &u64| {
            let mut runs = level.runs(position, size.into()).map(|(at, run)| match run {
                Run::Piece { piece: Piece::Arbitrary { source, from }, .. } => {
                    Some((source, from.wrapping_sub(at)))
                }
                _ => None,
            });
            let first = runs.next()?;
            first.filter(|_| runs.all(|next| next == first))
        };
        let (width, stride) = (self.pointer_bits, 1 << self.domain.trailing_zeros(offset).min(32));
        let all: Vec<_> = std::mem::take(positions).into_iter().map(|own| (own, source_at(&own))).collect();
        for stretch in all.chunk_by(|a, b| a.0 + stride == b.0 && a.1 == b.1) {
            let (first, last) = (stretch[0].0, stretch[stretch.len() - 1].0);
            let Some((source, distance)) = stretch[0].1.filter(|_| stretch.len() >= LEAST_ARBITRARY_STRETCH)
            else {
                positions.extend(stretch.iter().map(|own| own.0));
                continue;
            };
            let past_first = self.domain.sub(width, offset, D::small(first));
            let at = self.domain.add(width, past_first, D::small(first.wrapping_add(distance)));
            let selected = self.domain.at_most(width, past_first, D::small(last - first));
            arms.push((selected, self.arbitrary_bytes(source, at, size)));
        }
    }

    /// Whether the read lies inside what the layer replaced; absent if it may lie partly inside.
    fn lies_inside(&mut self, layer: &Layer<D>, offset: D::Word, size: u32) -> Option<D::Word> {
        let width = self.pointer_bits;
        let size_word = D::small(size.into());
        let distance = self.domain.sub(width, offset, layer.start);
        let is_aligned = |word| self.domain.trailing_zeros(word) >= size.trailing_zeros();
        let both_aligned = is_aligned(distance) || is_aligned(offset) && is_aligned(layer.start);
        if size.is_power_of_two() && both_aligned && is_aligned(layer.length) {
            let is_as_long = matches!(layer.with, Replacement::Stored { size: stored, .. } if stored == size);
            return Some(if is_as_long || layer.length == size_word {
                let (is_there, was_made) = (
                    self.domain.equal(width, offset, layer.start),
                    self.domain.non_zero(width, layer.length),
                );
                if was_made == D::small(1) { is_there } else { self.domain.and(1, is_there, was_made) }
            } else {
                self.domain.below(width, distance, layer.length)
            });
        }
        let inside = self.domain.fits(width, distance, size_word, layer.length);
        if inside == D::small(1) {
            return Some(inside);
        }
        let starts_inside = self.domain.below(width, distance, layer.length);
        let lead = self.domain.sub(width, layer.start, offset);
        let covers_start = self.domain.below(width, lead, size_word);
        (starts_inside == D::ZERO && covers_start == D::ZERO).then_some(D::ZERO)
    }

    /// As [`Self::lies_inside`], but forks, so that a pointer is read in pieces only where it is in pieces.
    fn decide_if_inside(&mut self, layer: &Layer<D>, offset: D::Word, size: u32) -> Step<Option<D::Word>> {
        let (width, size) = (self.pointer_bits, D::small(size.into()));
        let (distance, lead) =
            (self.domain.sub(width, offset, layer.start), self.domain.sub(width, layer.start, offset));
        let inside = self.domain.fits(width, distance, size, layer.length);
        if self.domain.decide(inside)? {
            return Ok(Some(D::small(1)));
        }
        let (starts_inside, covers_start) =
            (self.domain.below(width, distance, layer.length), self.domain.below(width, lead, size));
        let was_made = self.domain.non_zero(width, layer.length);
        let overlaps = self.domain.select(1, covers_start, was_made, starts_inside);
        Ok((!self.domain.decide(overlaps)?).then_some(D::ZERO))
    }

    /// The value read, given that the read lies inside what the layer replaced.
    fn read_replacement(
        &mut self,
        layer: &Layer<D>,
        offset: D::Word,
        size: u32,
        cuts: &mut Cuts<D>,
    ) -> Step<Value<D>> {
        let width = self.pointer_bits;
        match &layer.with {
            Replacement::Stored { value, size: stored } if *stored == size => Ok(*value),
            Replacement::Stored { value, size: stored } => {
                let stored_bits = 8 * stored;
                let distance = self.domain.sub(width, offset, layer.start);
                let distance = self.domain.resize(width, stored_bits, distance);
                let amount = self.domain.binary(BinaryOp::Shl, stored_bits, distance, D::small(3));
                let whole = self.at_cut(*value, cuts)?;
                let bits = self.domain.binary(BinaryOp::LShr, stored_bits, whole.bits, amount);
                let unwritten = self.domain.binary(BinaryOp::LShr, stored_bits, whole.unwritten, amount);
                self.cut(stored_bits, Value { bits, unwritten, ..whole }, 0, 8 * size, cuts)
            }
            Replacement::Repeated(byte) => self.join(&[(8, *byte); 16][..size as usize], cuts),
            Replacement::Copied { source, from } => {
                let at = self.offset_in_source(layer, *from, offset);
                // A loop can leave millions of copies of copies, each of which may or may not hold the value.
                stacker::maybe_grow(STACK_RESERVE_BYTES, STACK_SEGMENT_BYTES, || {
                    self.read_noting(source, at, size, cuts)
                })
            }
        }
    }

    fn offset_in_source(&mut self, copy: &Layer<D>, from: D::Word, offset: D::Word) -> D::Word {
        let distance = self.domain.sub(self.pointer_bits, offset, copy.start);
        self.domain.add(self.pointer_bits, from, distance)
    }

    fn merge_arms(&mut self, width: u32, mut arms: Vec<Arm<D>>, otherwise: Value<D>) -> Step<Value<D>> {
        if D::MERGES {
            if arms.chunk_by(|a, b| a.1.provenance == b.1.provenance).count() > MOST_MERGED_POINTERS {
                let what = "an arbitrary index into a table of so many pointers, on many paths at once";
                return Err(Halt::unsupported(what));
            }
            let guarded_union = |later, (selected, value)| self.guarded_union(width, selected, value, later);
            return Ok(arms.into_iter().rfold(otherwise, guarded_union));
        }
        arms.push((D::small(1), otherwise));
        if arms.iter().any(|arm| arm.1.provenance != otherwise.provenance) {
            // Settle on the provenance that the path's example has; a fork covers the others.
            let chosen = arms.iter().find(|arm| self.domain.example(arm.0) != 0);
            let provenance = chosen.map_or(otherwise.provenance, |arm| arm.1.provenance);
            let has_provenance = arms.iter().rfold(D::ZERO, |later, (selected, value)| {
                self.domain.select(1, *selected, D::small((value.provenance == provenance).into()), later)
            });
            let settled = self.domain.decide(has_provenance)?;
            assert!(settled, "the path's example satisfies the condition");
            arms.retain(|arm| arm.1.provenance == provenance);
        }
        let (_, last) = arms.pop().expect("one arm has the chosen provenance");
        Ok(arms.into_iter().rfold(last, |later, (selected, value)| self.blend(width, selected, value, later)))
    }

    /// A value that is about to be cut, or joined with another.
    fn at_cut(&mut self, value: Value<D>, cuts: &mut Cuts<D>) -> Step<Value<D>> {
        let value = self.single(value)?;
        cuts.extend((value.provenance != Provenance::NONE).then_some(value));
        Ok(self.absolute(value))
    }

    /// The `bits` bits of a value from bit `low` up.
    pub fn slice(&mut self, width: u32, value: Value<D>, low: u32, bits: u32) -> Step<Value<D>> {
        self.cut(width, value, low, bits, &mut Cuts::new())
    }

    fn cut(
        &mut self,
        width: u32,
        value: Value<D>,
        low: u32,
        bits: u32,
        cuts: &mut Cuts<D>,
    ) -> Step<Value<D>> {
        if bits == width {
            return Ok(value);
        }
        let whole = self.at_cut(value, cuts)?;
        let part = Value {
            bits: self.domain.extract(width, whole.bits, low, bits),
            unwritten: self.domain.extract(width, whole.unwritten, low, bits),
            ..whole
        };
        self.normalized(bits, part)
    }

    /// Concatenates values with their widths, least significant first.
    fn join(&mut self, parts: &[(u32, Value<D>)], cuts: &mut Cuts<D>) -> Step<Value<D>> {
        let (&(mut width, first), rest) = parts.split_first().expect("a read has at least one byte");
        if rest.is_empty() {
            return Ok(first);
        }
        let mut joined = self.at_cut(first, cuts)?;
        for &(high_width, high) in rest {
            let high = self.at_cut(high, cuts)?;
            joined = Value {
                bits: self.domain.concat(high_width, high.bits, width, joined.bits),
                unwritten: self.domain.concat(high_width, high.unwritten, width, joined.unwritten),
                provenance: self.provenances.united(joined.provenance, high.provenance),
                blame: joined.blame.or(high.blame),
            };
            width += high_width;
        }
        self.normalized(width, joined)
    }
}
