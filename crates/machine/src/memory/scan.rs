//! Looks along arrays for the element that ends a span, as `strlen` and `memcmp` do. The answer is one term
//! that chooses among the positions, so arbitrary data costs no fork for each element.

use cinch_verdict::UnwrittenUse;

use super::contents::{Contents, Replacement, Under};
use super::object::Permission;
use super::page::PAGE_BYTES;
use crate::domain::Domain;
use crate::halt::Step;
use crate::machine::Machine;
use crate::value::Value;

/// After this many possible ends, one fork separates the spans that end among them from the longer ones.
const MOST_OPEN_ENDS: usize = 128;
const LONGEST_NOTED_INPUT: u64 = 1 << 16;

/// One of the arrays of a scan.
struct Lane<D: Domain> {
    contents: Contents<D>,
    start: D::Word,
    /// How many whole elements lie between `start` and the object's end.
    room: D::Word,
}

/// A position at which the span may end.
struct End<D: Domain> {
    condition: D::Word,
    index: D::Word,
    /// Has its one bit marked if a never-written element ends the span here.
    verdict: Value<D>,
}

impl<D: Domain> Machine<'_, D> {
    /// How many elements come before the first that is outside `set`, or else inside it.
    pub(crate) fn span(
        &mut self,
        start: Value<D>,
        limit: D::Word,
        element_bytes: u32,
        set: &[D::Word],
        stays_inside: bool,
    ) -> Step<D::Word> {
        let sought = match set {
            &[only] if element_bytes == 1 && !stays_inside => D::as_small(only).map(|byte| byte as u8),
            _ => None,
        };
        self.scan([start], limit, element_bytes, sought, |domain, [element]| {
            let is_member = set.iter().fold(D::ZERO, |found, &member| {
                let equal = domain.equal(8 * element_bytes, element, member);
                domain.or(1, found, equal)
            });
            if stays_inside { domain.not(1, is_member) } else { is_member }
        })
    }

    pub(crate) fn common_span(
        &mut self,
        starts: [Value<D>; 2],
        limit: D::Word,
        element_bytes: u32,
        ends_at_zero: bool,
        folds_case: bool,
    ) -> Step<D::Word> {
        let width = 8 * element_bytes;
        self.scan(starts, limit, element_bytes, None, |domain, mut pair| {
            if ends_at_zero && pair.contains(&D::ZERO) {
                return D::small(1);
            }
            for element in pair.iter_mut().filter(|_| folds_case) {
                let letter = domain.sub(width, *element, D::small(b'A'.into()));
                let is_upper = domain.below(width, letter, D::small(26));
                let lower = domain.or(width, *element, D::small(0x20));
                *element = domain.select(width, is_upper, lower, *element);
            }
            let differ = domain.compare(cinch_smt::CompareOp::Ne, width, pair[0], pair[1]);
            let is_end = ends_at_zero && pair.iter().all(|&element| D::as_small(element).is_none());
            let is_zero = if is_end { domain.equal(width, pair[0], D::ZERO) } else { D::ZERO };
            domain.or(1, differ, is_zero)
        })
    }

    /// `sought` is the only byte that `ends` holds of, if there is one such.
    fn scan<const N: usize>(
        &mut self,
        starts: [Value<D>; N],
        limit: D::Word,
        element_bytes: u32,
        sought: Option<u8>,
        ends: impl Fn(&mut D, [D::Word; N]) -> D::Word,
    ) -> Step<D::Word> {
        let (width, element_size) = (self.pointer_bits, D::small(element_bytes.into()));
        let is_empty = self.domain.equal(width, limit, D::ZERO);
        if self.domain.decide(is_empty)? {
            return Ok(D::ZERO);
        }
        let mut lanes = smallvec::SmallVec::<[Lane<D>; 2]>::new();
        for start in &starts {
            let (id, start) = self.check_access(start, element_size, Permission::Read)?;
            let object = self.state.objects.get(id);
            let bytes = self.domain.sub(width, object.size, start);
            let room = self.domain.binary(cinch_smt::BinaryOp::UDiv, width, bytes, element_size);
            lanes.push(Lane { contents: object.contents.clone(), start, room });
        }
        let end = self.find_end(&lanes, limit, element_bytes, sought, ends)?;

        let is_cut_short = self.domain.below(width, end.index, limit);
        let ending_element = self.domain.zero_extend(1, width, is_cut_short);
        let read = self.domain.add(width, end.index, ending_element);
        let read_bytes = self.domain.binary(cinch_smt::BinaryOp::Mul, width, read, element_size);
        for start in &starts {
            self.check_access(start, read_bytes, Permission::Read)?;
        }
        self.require_written(1, &end.verdict, UnwrittenUse::Branch)?;
        Ok(end.index)
    }

    /// The first position that is at the limit, outside an object, never written, or that `ends` holds of.
    fn find_end<const N: usize>(
        &mut self,
        lanes: &[Lane<D>],
        limit: D::Word,
        element_bytes: u32,
        sought: Option<u8>,
        ends: impl Fn(&mut D, [D::Word; N]) -> D::Word,
    ) -> Step<End<D>> {
        let width = self.pointer_bits;
        let mut bounds: smallvec::SmallVec<[D::Word; 3]> = lanes.iter().map(|lane| lane.room).collect();
        // No object is long enough to reach the greatest limit.
        if D::as_small(limit).is_none_or(|limit| u128::from(limit) < cinch_smt::eval::mask(width)) {
            bounds.push(limit);
        }
        let most = bounds.iter().map(|&bound| self.domain.range(bound).1).min().unwrap_or(0);
        let mut open: Vec<End<D>> = Vec::new();
        let (mut index, mut visited) = (D::ZERO, 0);
        let last = loop {
            if let Some(byte) = sought.filter(|_| open.is_empty()) {
                index = self.skip_runs_without(byte, &lanes[0], index, &bounds)?;
            }
            let outside = bounds.iter().fold(D::small((visited >= most).into()), |outside, &bound| {
                let reached = self.domain.at_most(width, bound, index);
                self.domain.or(1, outside, reached)
            });
            let mut end = End { condition: outside, index, verdict: Value::ZERO };
            if outside != D::small(1) {
                self.examine(lanes, element_bytes, &mut end, &ends)?;
            }
            if end.condition == D::small(1) {
                break end;
            }
            if end.condition != D::ZERO {
                open.push(end);
            }
            if open.len() == MOST_OPEN_ENDS {
                let any = open.iter().fold(D::ZERO, |any, end| self.domain.or(1, any, end.condition));
                if self.domain.decide(any)? {
                    break open.pop().expect("the list is full");
                }
                open.clear();
            }
            (index, visited) = (self.domain.add(width, index, D::small(1)), visited + 1);
            self.work += 2;
        };
        Ok(open.into_iter().rfold(last, |later, end| End {
            index: self.domain.select(width, end.condition, end.index, later.index),
            verdict: self.blend(1, end.condition, end.verdict, later.verdict),
            ..later
        }))
    }

    /// Adds to an end's condition what the elements at its index say.
    fn examine<const N: usize>(
        &mut self,
        lanes: &[Lane<D>],
        element_bytes: u32,
        end: &mut End<D>,
        ends: &impl Fn(&mut D, [D::Word; N]) -> D::Word,
    ) -> Step<()> {
        let width = self.pointer_bits;
        let distance =
            self.domain.binary(cinch_smt::BinaryOp::Mul, width, end.index, D::small(element_bytes.into()));
        let (mut elements, mut marks) = ([D::ZERO; N], D::ZERO);
        for (lane, element) in lanes.iter().zip(&mut elements) {
            let at = self.domain.add(width, lane.start, distance);
            let simple = D::as_small(at).and_then(|at| lane.contents.read_simple(at, element_bytes));
            let value = simple.map_or_else(|| self.read_contents(&lane.contents, at, element_bytes), Ok)?;
            *element = self.number(&value)?;
            marks = self.domain.or(8 * element_bytes, marks, value.unwritten);
            end.verdict.blame = end.verdict.blame.or(value.blame);
        }
        let mut ends_here = ends(&mut self.domain, elements);
        if marks != D::ZERO {
            let (is_unwritten, is_inside) =
                (self.domain.non_zero(8 * element_bytes, marks), self.domain.not(1, end.condition));
            end.verdict.unwritten = self.domain.and(1, is_unwritten, is_inside);
            ends_here = self.domain.or(1, ends_here, is_unwritten);
        }
        end.condition = self.domain.or(1, end.condition, ends_here);
        Ok(())
    }

    /// Advances `index` over whole ranges that were written so as not to hold `byte`, but not past a bound.
    fn skip_runs_without(
        &mut self,
        byte: u8,
        lane: &Lane<D>,
        mut index: D::Word,
        bounds: &[D::Word],
    ) -> Step<D::Word> {
        let width = self.pointer_bits;
        if !lane.contents.may_hold_runs {
            return Ok(index);
        }
        loop {
            let at = self.domain.add(width, lane.start, index);
            let Some(mut lengths) = self.run_without(byte, &lane.contents, at)? else { return Ok(index) };
            lengths.extend(bounds.iter().map(|&bound| self.domain.sub(width, bound, index)));
            let mut shortest = lengths[0];
            for &length in &lengths[1..] {
                let is_shorter = self.domain.below(width, length, shortest);
                if self.domain.decide(is_shorter)? {
                    shortest = length;
                }
            }
            let is_at_bound = self.domain.equal(width, shortest, D::ZERO);
            if self.domain.decide(is_at_bound)? {
                return Ok(index);
            }
            index = self.domain.add(width, index, shortest);
        }
    }

    /// If `offset` lies in a range that cannot hold `byte`: lengths, the least of which stays in that range.
    fn run_without(
        &mut self,
        byte: u8,
        contents: &Contents<D>,
        mut offset: D::Word,
    ) -> Step<Option<Vec<D::Word>>> {
        let width = self.pointer_bits;
        let (mut level, mut lengths) = (contents, Vec::new());
        while level.may_hold_runs {
            let from = D::as_small(offset).unwrap_or(0);
            if let Some((first, last)) = written_hull(level, from) {
                let (before, after) = (
                    self.domain.below(width, offset, D::small(first)),
                    self.domain.below(width, D::small(last), offset),
                );
                if self.domain.decide(before)? {
                    lengths.push(self.domain.sub(width, D::small(first), offset));
                } else if !self.domain.decide(after)? {
                    break;
                }
            }
            let layer = match &level.under {
                Under::Zero => break,
                Under::Arbitrary(source) => return Ok((source.except == Some(byte)).then_some(lengths)),
                Under::Layer(layer) => layer,
            };
            let distance = self.domain.sub(width, offset, layer.start);
            let inside = self.domain.below(width, distance, layer.length);
            if self.domain.decide(inside)? {
                let Replacement::Copied { source, from } = &layer.with else { break };
                lengths.push(self.domain.sub(width, layer.length, distance));
                (level, offset) = (source, self.domain.add(width, *from, distance));
            } else {
                let lies_ahead = self.domain.below(width, offset, layer.start);
                if self.domain.decide(lies_ahead)? {
                    lengths.push(self.domain.sub(width, layer.start, offset));
                }
                level = &layer.below;
            }
        }
        Ok(None)
    }

    /// A byte, with no check: zero where there is no object to read.
    pub(crate) fn peek(&mut self, pointer: &Value<D>) -> Step<D::Word> {
        let found = if pointer.origin == crate::value::Origin::NONE { None } else { self.resolve(pointer)? };
        let Some((id, offset)) = found else { return Ok(D::ZERO) };
        let contents = self.state.objects.get(id).contents.clone();
        let byte = self.read_contents(&contents, offset, 1)?;
        self.number(&byte)
    }

    /// The bytes of a range in a replay.
    pub(crate) fn example_bytes(&mut self, start: &Value<D>, length: D::Word) -> Step<Vec<u8>> {
        let length = (self.domain.example(length) as u64).min(LONGEST_NOTED_INPUT);
        let mut bytes = Vec::new();
        for offset in 0..length {
            let at = self.advanced(*start, D::small(offset));
            let byte = self.peek(&at)?;
            bytes.push(self.domain.example(byte) as u8);
        }
        Ok(bytes)
    }
}

/// The first and the last offset, from `from` on, that the pages hold.
fn written_hull<D: Domain>(contents: &Contents<D>, from: u64) -> Option<(u64, u64)> {
    let mut hull = None;
    contents.pages.for_each_in(from / PAGE_BYTES, u64::MAX, |number, page| {
        let start = number * PAGE_BYTES;
        let present = page.present() & u64::MAX << from.saturating_sub(start);
        if present != 0 {
            let first = hull.map_or(start + u64::from(present.trailing_zeros()), |(first, _)| first);
            hull = Some((first, start + u64::from(present.ilog2())));
        }
    });
    hull
}
