//! The bytes of an object at known offsets, in three layers. A cell hides the lanes and runs under it, and a lane the runs.
//!
//! An operation that can no longer tell where a pointer lies adds its targets to `lost`.

use std::rc::Rc;

use cinch_polyhedra::{Polyhedron, Range};
use smallvec::SmallVec;

use super::element::Element;
use super::value::{Base, Target, Value};

/// The end of the last run.
pub const ENDLESS: i128 = 1 << 66;
/// A read among more initial values gives any.
const MOST_SCANNED: i128 = 1 << 13;

/// The first contents of a global.
#[derive(Debug, Default)]
pub struct Image {
    /// The rest are zero.
    pub bytes: Vec<u8>,
    /// Ascending by offset, each with its target and the offset into that.
    pub addresses: Vec<(i128, Target, i128)>,
    pub pointer_bytes: i128,
}

#[derive(Clone, Debug)]
pub enum Filler {
    Zero,
    Any {
        may_be_unwritten: bool,
    },
    /// What the image has so many bytes further on.
    Initial(Rc<Image>, i128),
}

/// Equally spaced accesses of one size: at `first`, and so on up to `last`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Positions {
    pub first: i128,
    pub last: i128,
    pub stride: i128,
    pub size: i128,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Overlap {
    None,
    /// Two accesses that overlap are the same.
    Aligned,
    Skewed,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Lane {
    pub positions: Positions,
    pub element: Element,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Layers {
    /// Ascending and disjoint.
    pub cells: Vec<(i128, Value)>,
    /// Disjoint, and ascending by their first positions.
    pub lanes: Vec<Lane>,
    /// Each goes from the end of the one before up to its own.
    pub runs: SmallVec<[(i128, Filler); 1]>,
}

impl PartialEq for Filler {
    fn eq(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Zero, Self::Zero) => true,
            (Self::Any { may_be_unwritten: own }, Self::Any { may_be_unwritten: theirs }) => own == theirs,
            (Self::Initial(own, shift), Self::Initial(theirs, other)) => {
                Rc::ptr_eq(own, theirs) && shift == other
            }
            _ => false,
        }
    }
}

pub fn gcd(a: i128, b: i128) -> i128 {
    cinch_domains::gcd(a.unsigned_abs(), b.unsigned_abs()) as i128
}

pub fn size_of(value: &Value) -> i128 {
    (value.width / 8).into()
}

impl Positions {
    pub fn one(offset: i128, size: i128) -> Self {
        Self { first: offset, last: offset, stride: 0, size }
    }

    pub fn new(first: i128, last: i128, stride: i128, size: i128) -> Self {
        let last = last - (last - first) % stride.max(1);
        Self { first, last, stride: if first == last { 0 } else { stride.max(1) }, size }
    }

    pub fn end(self) -> i128 {
        self.last + self.size
    }

    pub fn width(self) -> u32 {
        8 * self.size as u32
    }

    pub fn count(self) -> i128 {
        1 + (self.last - self.first) / self.stride.max(1)
    }

    /// Those that start between the two offsets.
    pub fn between(self, low: i128, high: i128) -> Option<Self> {
        let stride = self.stride.max(1);
        let first = self.first + ((low - self.first).max(0) + stride - 1) / stride * stride;
        (first <= high.min(self.last)).then(|| Self::new(first, high.min(self.last), stride, self.size))
    }

    pub fn overlap(self, other: Self) -> Overlap {
        if self.end() <= other.first || other.end() <= self.first {
            return Overlap::None;
        }
        let stride = gcd(self.stride, other.stride);
        if stride == 0 {
            return if self == other { Overlap::Aligned } else { Overlap::Skewed };
        }
        match (self.first - other.first).rem_euclid(stride) {
            0 if self.size == other.size && self.size <= stride => Overlap::Aligned,
            ahead if ahead < other.size || stride - ahead < self.size => Overlap::Skewed,
            _ => Overlap::None,
        }
    }

    fn includes(self, other: Self) -> bool {
        self.size == other.size && self.hull(other) == self
    }

    fn hull(self, other: Self) -> Self {
        let stride = gcd(gcd(self.stride, other.stride), self.first - other.first);
        Self::new(self.first.min(other.first), self.last.max(other.last), stride, self.size)
    }
}

impl Image {
    pub fn bits_at(&self, offset: i128, size: i128) -> u128 {
        let byte =
            |at: i128| usize::try_from(at).ok().and_then(|at| self.bytes.get(at)).copied().unwrap_or(0);
        (0..size).rfold(0, |bits, index| bits << 8 | u128::from(byte(offset + index)))
    }

    pub fn addresses_in(&self, start: i128, end: i128) -> &[(i128, Target, i128)] {
        let from = self.addresses.partition_point(|address| address.0 + self.pointer_bytes <= start);
        &self.addresses[from..from.max(self.addresses.partition_point(|address| address.0 < end))]
    }

    fn element_at(&self, positions: Positions, lost: &mut Vec<Target>) -> Element {
        let (width, addresses) = (positions.width(), self.addresses_in(positions.first, positions.end()));
        let overlap_of =
            |address: &(i128, Target, i128)| positions.overlap(Positions::one(address.0, self.pointer_bytes));
        let hit: Vec<_> = addresses.iter().filter(|address| overlap_of(address) != Overlap::None).collect();
        let stored = positions.between(0, self.bytes.len() as i128 - 1);
        if hit.iter().any(|address| overlap_of(address) == Overlap::Skewed)
            || stored.is_some_and(|stored| stored.count() > MOST_SCANNED)
        {
            lost.extend(hit.iter().map(|address| address.1));
            return Element::any(width, false);
        }
        let offsets = stored
            .iter()
            .flat_map(|stored| (0..stored.count()).map(|index| stored.first + index * stored.stride));
        let plain = offsets.filter(|offset| hit.binary_search_by_key(offset, |address| address.0).is_err());
        let beyond = (stored != Some(positions)).then_some(0);
        let bits =
            plain.map(|offset| Value::constant(width, self.bits_at(offset, positions.size)).bits.constant);
        let numbers = Range::of_members(bits.chain(beyond)).map(|range| Element::number(width, range));
        let offsets = Range::of_members(hit.iter().map(|address| address.2));
        let pointers = offsets.map(|range| {
            let mut all = Element::pointer(width, hit[0].1, 0);
            (all.range, all.targets) =
                (Some(range), super::value::in_order(hit.iter().map(|address| address.1)));
            all
        });
        let mut all = None;
        numbers.iter().chain(&pointers).for_each(|part| gather(&mut all, part));
        all.expect("there is a position")
    }
}

fn gather(all: &mut Option<Element>, part: &Element) {
    match all {
        Some(all) => drop(all.include(part, false)),
        None => *all = Some(part.clone()),
    }
}

impl Filler {
    pub fn may_be_unwritten(&self) -> bool {
        *self == Self::Any { may_be_unwritten: true }
    }

    pub fn targets_in(&self, start: i128, end: i128) -> impl Iterator<Item = Target> {
        let addresses = if let Self::Initial(image, shift) = self {
            image.addresses_in(start + shift, end + shift)
        } else {
            &[]
        };
        addresses.iter().map(|address| address.1)
    }
}

impl Layers {
    pub fn of(filler: Filler) -> Self {
        Self { cells: Vec::new(), lanes: Vec::new(), runs: [(ENDLESS, filler)].into() }
    }

    pub fn cells_in(&self, start: i128, end: i128) -> std::ops::Range<usize> {
        let from = self.cells.partition_point(|(offset, value)| offset + size_of(value) <= start);
        from..from.max(self.cells.partition_point(|cell| cell.0 < end))
    }

    pub fn cell_at(&self, offset: i128, size: i128) -> Option<usize> {
        self.cells
            .binary_search_by_key(&offset, |cell| cell.0)
            .ok()
            .filter(|&at| size_of(&self.cells[at].1) == size)
    }

    /// Each with its start and its end, cut to fit.
    pub fn runs_in(&self, start: i128, end: i128) -> impl Iterator<Item = (i128, i128, &Filler)> {
        let starts = std::iter::once(0).chain(self.runs.iter().map(|run| run.0));
        starts
            .zip(&self.runs)
            .map(move |(from, (to, filler))| (from.max(start), end.min(*to), filler))
            .filter(|run| run.0 < run.1)
    }

    /// The image and its shift, if nothing else is in the range.
    pub fn image_in(&self, start: i128, end: i128) -> Option<(&Rc<Image>, i128)> {
        let is_bare = self.cells_in(start, end).is_empty() && self.lanes.is_empty();
        match self.runs_in(start, end).next()? {
            (_, to, Filler::Initial(image, shift)) if is_bare && to == end => Some((image, *shift)),
            _ => None,
        }
    }

    /// As if there were no cells.
    pub fn element_under_cells(&self, positions: Positions, lost: &mut Vec<Target>) -> Element {
        let (mut all, width) = (None, positions.width());
        let mut rest = Some(positions);
        for Lane { positions: own, element } in &self.lanes {
            match own.overlap(positions) {
                Overlap::None => continue,
                Overlap::Aligned => gather(&mut all, element),
                Overlap::Skewed => {
                    lost.extend(&element.targets);
                    let is_zero = element.as_constant() == Some(0) && positions.size == 1;
                    gather(
                        &mut all,
                        &if is_zero {
                            Element::number(width, Range::single(0))
                        } else {
                            Element::any(width, element.may_be_unwritten)
                        },
                    );
                }
            }
            rest = rest.and_then(|rest| match own.between(rest.first, rest.first) {
                Some(_) if own.size == rest.size && own.includes(rest.between(rest.first, own.last)?) => {
                    rest.between(own.last + 1, rest.last)
                }
                _ if own.stride == own.size && own.first <= rest.first && rest.end() <= own.end() => None,
                _ => Some(rest),
            });
        }
        for (start, end, filler) in rest.iter().flat_map(|rest| self.runs_in(rest.first, rest.end())) {
            let Some(own) = rest.and_then(|rest| rest.between(start - rest.size + 1, end - 1)) else {
                continue;
            };
            let part = match filler {
                Filler::Any { may_be_unwritten } => Element::any(width, *may_be_unwritten),
                _ if own.first < start || own.end() > end => {
                    lost.extend(filler.targets_in(start, end));
                    Element::any(width, false)
                }
                Filler::Zero => Element::number(width, Range::single(0)),
                Filler::Initial(image, shift) => image
                    .element_at(Positions { first: own.first + shift, last: own.last + shift, ..own }, lost),
            };
            gather(&mut all, &part);
        }
        all.unwrap_or_else(|| Element::any(width, false))
    }

    /// The bits at a known offset, if each byte is a constant.
    pub fn constant_at(&self, offset: i128, size: i128, numbers: &Polyhedron) -> Option<u128> {
        let byte = |at: i128| match self.cells[self.cells_in(at, at + 1)].first() {
            Some((start, value)) => {
                let bits = numbers
                    .resolve(&value.bits)
                    .as_constant()
                    .filter(|_| value.base == Base::Number && !value.may_be_unwritten)?;
                Some((bits >> (8 * (at - start))) as u8)
            }
            None => self
                .element_under_cells(Positions::one(at, 1), &mut Vec::new())
                .as_constant()
                .map(|bits| bits as u8),
        };
        (offset..offset + size).try_rfold(0, |bits, at| Some(bits << 8 | u128::from(byte(at)?)))
    }

    /// What a read at any of the positions can give.
    pub fn element_at(&self, positions: Positions, numbers: &Polyhedron, lost: &mut Vec<Target>) -> Element {
        let (mut all, width, mut hidden) = (None, positions.width(), 0);
        let cells = &self.cells[self.cells_in(positions.first, positions.end())];
        numbers.charge(8 + 4 * cells.len() + 2 * self.lanes.len());
        if let Some(bits) = (positions.stride == 0 && !cells.is_empty())
            .then(|| self.constant_at(positions.first, positions.size, numbers))
            .flatten()
        {
            return Element::of(&Value::constant(width, bits), numbers);
        }
        // Only the positions that the cells leave uncovered matter below them.
        let (mut covered_to, mut gaps) = (positions.first, None::<Positions>);
        let mut note_gap = |start: i128, end: i128| {
            let gap = positions.between(start - positions.size + 1, end - 1).filter(|_| start < end);
            gaps = gap.map(|gap| gaps.map_or(gap, |earlier| earlier.hull(gap))).or(gaps);
        };
        for (offset, value) in cells {
            note_gap(covered_to, *offset);
            covered_to = offset + size_of(value);
            match Positions::one(*offset, size_of(value)).overlap(positions) {
                Overlap::None => {}
                Overlap::Aligned => {
                    gather(&mut all, &Element::of(value, numbers));
                    hidden += 1;
                }
                Overlap::Skewed => {
                    lost.extend(value.pointees());
                    gather(&mut all, &Element::any(width, value.may_be_unwritten));
                }
            }
        }
        note_gap(covered_to, positions.end());
        if let Some(gaps) = gaps.filter(|_| hidden < positions.count()) {
            gather(&mut all, &self.element_under_cells(gaps, lost));
        }
        all.expect("a position has a cell or a gap")
    }

    /// Removes the cells from a range. What is left of one that reaches out of it becomes cells of a byte.
    fn cut_cells(&mut self, start: i128, end: i128, dropped: &mut Vec<Target>, lost: &mut Vec<Target>) {
        let (range, mut remains) = (self.cells_in(start, end), Vec::new());
        for (offset, value) in &self.cells[range.clone()] {
            let count = remains.len();
            for at in (*offset..offset + size_of(value)).filter(|at| !(start..end).contains(at)) {
                let byte = value
                    .as_constant()
                    .map_or(Value::any(8), |bits| Value::constant(8, bits >> (8 * (at - offset))));
                remains.push((at, byte.unwritten_if(value.may_be_unwritten)));
            }
            if value.is_pointer() {
                if remains.len() > count { &mut *lost } else { &mut *dropped }.extend(value.pointees());
            }
        }
        self.cells.splice(range, remains);
    }

    /// `dropped` gets the targets of the pointers that are overwritten.
    pub fn put_cell(
        &mut self,
        offset: i128,
        value: Value,
        dropped: &mut Vec<Target>,
        lost: &mut Vec<Target>,
    ) {
        self.cut_cells(offset, offset + size_of(&value), dropped, lost);
        let at = self.cells.partition_point(|cell| cell.0 < offset);
        self.cells.insert(at, (offset, value));
    }

    fn set_run(&mut self, start: i128, end: i128, filler: Filler) {
        let kept = |from, to| self.runs_in(from, to).map(|(_, end, filler)| (end, filler.clone()));
        let mut runs: SmallVec<[(i128, Filler); 1]> =
            kept(0, start).chain((start < end).then_some((end, filler))).chain(kept(end, ENDLESS)).collect();
        runs.dedup_by(|later, earlier| {
            later.1 == earlier.1 && {
                earlier.0 = later.0;
                true
            }
        });
        self.runs = runs;
    }

    /// Lets the runs in a range hold anything.
    fn blur_runs(&mut self, start: i128, end: i128, may_be_unwritten: bool, lost: &mut Vec<Target>) {
        let old: Vec<_> =
            self.runs_in(start, end).map(|(from, to, filler)| (from, to, filler.clone())).collect();
        for (from, to, filler) in old {
            lost.extend(filler.targets_in(from, to));
            self.set_run(
                from,
                to,
                Filler::Any { may_be_unwritten: may_be_unwritten || filler.may_be_unwritten() },
            );
        }
    }

    fn dissolve(&mut self, Lane { positions, element }: &Lane, lost: &mut Vec<Target>) {
        lost.extend(&element.targets);
        if positions.stride <= positions.size {
            self.set_run(
                positions.first,
                positions.end(),
                Filler::Any { may_be_unwritten: element.may_be_unwritten },
            );
        } else {
            self.blur_runs(positions.first, positions.end(), element.may_be_unwritten, lost);
        }
    }

    pub fn fill(
        &mut self,
        start: i128,
        end: i128,
        filler: Filler,
        dropped: &mut Vec<Target>,
        lost: &mut Vec<Target>,
    ) {
        self.cut_cells(start, end, dropped, lost);
        let is_hit = |lane: &mut Lane| lane.positions.first < end && start < lane.positions.end();
        for Lane { positions: own, element } in self.lanes.extract_if(.., is_hit).collect::<Vec<_>>() {
            let lane = |positions| Lane { positions, element: element.clone() };
            dropped.extend(&element.targets);
            for cut in [start, end].into_iter().filter_map(|edge| own.between(edge - own.size + 1, edge - 1))
            {
                self.dissolve(&lane(cut), lost);
            }
            self.lanes.extend(
                [own.between(0, start - own.size), own.between(end, ENDLESS)].into_iter().flatten().map(lane),
            );
        }
        self.lanes.sort_by_key(|lane| lane.positions.first);
        self.set_run(start, end, filler);
    }

    /// Lets each byte of a range keep its value or have any other.
    pub fn blur(&mut self, start: i128, end: i128, may_be_unwritten: bool, lost: &mut Vec<Target>) {
        let cells = self.cells_in(start, end);
        for (_, value) in &mut self.cells[cells] {
            lost.extend(value.pointees());
            *value = Value::any(value.width()).unwritten_if(may_be_unwritten || value.may_be_unwritten);
        }
        for Lane { element, .. } in
            self.lanes.iter_mut().filter(|lane| lane.positions.first < end && start < lane.positions.end())
        {
            lost.extend(&element.targets);
            *element = Element::any(element.width(), may_be_unwritten || element.may_be_unwritten);
        }
        self.blur_runs(start, end, may_be_unwritten, lost);
    }

    /// Lets the bytes from an offset on hold what a new object does, or else what they held.
    pub fn renew_from(&mut self, start: i128, may_be_unwritten: bool, lost: &mut Vec<Target>) {
        let mut lanes = std::mem::take(&mut self.lanes);
        for Lane { element, .. } in lanes.iter_mut().filter(|lane| start < lane.positions.end()) {
            element.include(&Element::any(element.width(), may_be_unwritten), false);
        }
        self.blur(start, ENDLESS, may_be_unwritten, lost);
        self.lanes = lanes;
    }

    /// Makes one lane have all the positions, which must not overlap each other. Tells which it is.
    fn lane_for(&mut self, mut positions: Positions, lost: &mut Vec<Target>) -> usize {
        if let Some(at) = self.lanes.iter().position(|lane| lane.positions.includes(positions)) {
            return at;
        }
        let mut rest = self.lanes.clone();
        while let Some(at) = rest.iter().position(|lane| lane.positions.overlap(positions) != Overlap::None) {
            let lane = rest.remove(at);
            if lane.positions.overlap(positions) == Overlap::Aligned {
                positions = positions.hull(lane.positions);
            } else {
                self.lanes.retain(|other| *other != lane);
                self.dissolve(&lane, lost);
            }
        }
        let element = self.element_under_cells(positions, lost);
        let at = rest.partition_point(|lane| lane.positions.first < positions.first);
        rest.insert(at, Lane { positions, element });
        self.lanes = rest;
        at
    }

    /// A write that may be at any of the positions, or at none.
    pub fn write_weakly(
        &mut self,
        positions: Positions,
        element: &Element,
        numbers: &Polyhedron,
        lost: &mut Vec<Target>,
    ) {
        if positions.stride != 0 && positions.stride < positions.size {
            lost.extend(&element.targets);
            return self.blur(positions.first, positions.end(), element.may_be_unwritten, lost);
        }
        let before = self.element_at(positions, numbers, lost);
        let mut both = before.clone();
        both.include(element, false);
        let range = self.cells_in(positions.first, positions.end());
        let mut skewed = Vec::new();
        let is_hit = |(offset, value): &mut (i128, Value)| match Positions::one(*offset, size_of(value))
            .overlap(positions)
        {
            Overlap::None => false,
            Overlap::Aligned => true,
            Overlap::Skewed => {
                skewed.push(*offset);
                *value = Value::any(value.width())
                    .unwritten_if(value.may_be_unwritten || element.may_be_unwritten);
                false
            }
        };
        self.cells.extract_if(range, is_hit).for_each(drop);
        if !skewed.is_empty() {
            lost.extend(&element.targets);
        }
        if self.element_under_cells(positions, &mut Vec::new()) == both
            && !self.has_known_values(positions, element)
        {
            return;
        }
        let at = self.lane_for(positions, lost);
        let lane = &mut self.lanes[at];
        if lane.positions == positions {
            lane.element = both
        } else {
            lane.element.include(&both, false);
        }
    }

    /// Whether the lanes and runs claim more of some position than that it may hold the element, or than of the others.
    fn has_known_values(&self, positions: Positions, element: &Element) -> bool {
        let mut lanes = self.lanes.iter().filter(|lane| lane.positions.overlap(positions) != Overlap::None);
        if let Some(lane) = lanes.next() {
            return !(lane.positions.includes(positions) && lane.element.covers(element));
        }
        let mut runs = self.runs_in(positions.first, positions.end());
        !matches!((runs.next(), runs.next()), (Some((.., Filler::Any { .. })), None))
    }

    /// Moves the cells into lanes, so that no symbol is left.
    pub fn flatten(&mut self, numbers: &Polyhedron, lost: &mut Vec<Target>) {
        for (offset, value) in std::mem::take(&mut self.cells) {
            let (positions, element) =
                (Positions::one(offset, size_of(&value)), Element::of(&value, numbers));
            let at = self.lane_for(positions, lost);
            let lane = &mut self.lanes[at];
            if lane.positions == positions {
                lane.element = element
            } else {
                lane.element.include(&element, false);
            }
        }
    }

    /// Makes the lanes and runs cover those of the other too, which changes to have the same lanes.
    pub fn include_under_cells(&mut self, other: &mut Self, widens: bool, lost: &mut Vec<Target>) {
        const MOST_ROUNDS: usize = 8;
        let shapes = |layers: &Self| layers.lanes.iter().map(|lane| lane.positions).collect::<Vec<_>>();
        // A lane that says no more than the runs on this side would make this side change for nothing.
        let is_idle = |lane: &mut Lane| {
            lane.element.targets.is_empty()
                && self.lanes.iter().all(|own| own.positions.overlap(lane.positions) == Overlap::None)
                && !self.has_known_values(lane.positions, &lane.element)
        };
        for lane in other.lanes.extract_if(.., is_idle).collect::<Vec<_>>() {
            other.dissolve(&lane, lost);
        }
        for round in 0.. {
            if shapes(self) == shapes(other) {
                break;
            }
            if round == MOST_ROUNDS {
                [&mut *self, &mut *other].into_iter().for_each(|side| {
                    std::mem::take(&mut side.lanes).iter().for_each(|lane| side.dissolve(lane, lost))
                });
                break;
            }
            shapes(self).into_iter().for_each(|positions| _ = other.lane_for(positions, lost));
            shapes(other).into_iter().for_each(|positions| _ = self.lane_for(positions, lost));
        }
        self.lanes
            .iter_mut()
            .zip(&other.lanes)
            .for_each(|(own, theirs)| _ = own.element.include(&theirs.element, widens));
        if self.runs == other.runs {
            return;
        }
        for (start, end, theirs) in other.runs_in(0, ENDLESS) {
            let differing: Vec<_> =
                self.runs_in(start, end).filter(|own| own.2 != theirs).map(|own| (own.0, own.1)).collect();
            for (from, to) in differing {
                lost.extend(theirs.targets_in(from, to));
                self.blur_runs(from, to, theirs.may_be_unwritten(), lost);
            }
        }
    }

    /// A range on its own, moved to start at `to`. Outside it nothing is known.
    pub fn excerpt(&self, start: i128, end: i128, to: i128, lost: &mut Vec<Target>) -> Self {
        let (mut part, shift) = (self.clone(), to - start);
        for (from, until) in [(0, start), (end, ENDLESS)].into_iter().filter(|range| range.0 < range.1) {
            part.fill(from, until, Filler::Zero, &mut Vec::new(), lost);
        }
        part.cells.iter_mut().for_each(|cell| cell.0 += shift);
        part.lanes.iter_mut().for_each(|Lane { positions, .. }| {
            (positions.first, positions.last) = (positions.first + shift, positions.last + shift)
        });
        let runs: Vec<_> =
            part.runs_in(start, end).map(|(from, until, filler)| (from, until, filler.clone())).collect();
        part.runs = Self::of(Filler::Zero).runs;
        for (from, until, filler) in runs {
            let filler = if let Filler::Initial(image, old) = filler {
                Filler::Initial(image, old - shift)
            } else {
                filler
            };
            part.set_run(from + shift, until + shift, filler);
        }
        part
    }

    /// Overwrites a range with an excerpt of just that.
    pub fn paste(
        &mut self,
        start: i128,
        end: i128,
        part: Self,
        dropped: &mut Vec<Target>,
        lost: &mut Vec<Target>,
    ) {
        self.fill(start, end, Filler::Zero, dropped, lost);
        part.runs_in(start, end).for_each(|(from, to, filler)| self.set_run(from, to, filler.clone()));
        let at = self.cells.partition_point(|cell| cell.0 < start);
        self.cells.splice(at..at, part.cells);
        self.lanes.extend(part.lanes);
        self.lanes.sort_by_key(|lane| lane.positions.first);
    }

    /// Of the pointers in a range.
    pub fn targets_in(&self, start: i128, end: i128) -> impl Iterator<Item = Target> {
        let cells = self.cells[self.cells_in(start, end)]
            .iter()
            .filter(|cell| cell.1.is_pointer())
            .flat_map(|cell| cell.1.pointees());
        let lanes =
            self.lanes.iter().filter(move |lane| lane.positions.first < end && start < lane.positions.end());
        let runs = self.runs_in(start, end).flat_map(|(from, to, filler)| filler.targets_in(from, to));
        cells.chain(lanes.flat_map(|lane| lane.element.targets.iter().copied())).chain(runs)
    }
}
