//! What is true of each of many values, such as the elements of an array. It has no symbols.

use std::rc::Rc;

use cinch_domains::Lattice;
use cinch_polyhedra::{Polyhedron, Range, usual_window};
use smallvec::smallvec;

use super::value::{Base, Member, Target, Targets, Value, in_order};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Confinement {
    Whole,
    Within(i128, u64),
    Unknown,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Element {
    /// Of a number or of an offset. Absent if no target has an offset.
    pub range: Option<Range>,
    /// Empty for a number.
    pub targets: Targets,
    confinement: Confinement,
    width: u32,
    pub may_be_unwritten: bool,
    is_moved: bool,
}

/// The same bits, in a range that lies within the signed and the unsigned values.
fn fitted(range: Range, width: u32) -> Range {
    let (modulus, width) = (1i128 << width.min(64), width.min(64));
    let is_usual = |range: &Range| range.low() >= -modulus / 2 && range.high() < modulus;
    let home = -((range.low() >> width) << width);
    let shifted = [0, home, home - modulus].into_iter().map(|shift| range.image(1, shift)).find(is_usual);
    let all = usual_window(width);
    let narrow = shifted.filter(|range| range.high() - range.low() < modulus - 1);
    narrow.or(range.congruent(width, all.low(), all.high())).unwrap_or(all)
}

impl Element {
    pub fn number(width: u32, range: Range) -> Self {
        let range = Some(if width > 64 { usual_window(64) } else { fitted(range, width) });
        Self {
            range,
            targets: Targets::new(),
            confinement: Confinement::Whole,
            width,
            may_be_unwritten: false,
            is_moved: false,
        }
    }

    pub fn any(width: u32, may_be_unwritten: bool) -> Self {
        Self { may_be_unwritten, ..Self::number(width, usual_window(width.min(64))) }
    }

    pub fn pointer(width: u32, target: Target, offset: i128) -> Self {
        let range = target.has_offset().then(|| Range::single(offset));
        Self { range, targets: smallvec![target], ..Self::any(width, false) }
    }

    pub fn of(value: &Value, numbers: &Polyhedron) -> Self {
        let (width, targets) = (value.width(), value.pointees());
        let range = || fitted(numbers.range(&value.bits), width);
        let confinement = match &value.member {
            Member::Whole => Confinement::Whole,
            Member::Within(bounds) => numbers
                .resolve(&bounds.0)
                .as_constant()
                .map_or(Confinement::Unknown, |start| Confinement::Within(start, bounds.1)),
            Member::Unknown => Confinement::Unknown,
        };
        let range = match value.base {
            Base::Any | Base::Test(_) => return Self::any(width, value.may_be_unwritten),
            Base::Number => Some(range()),
            Base::Object(_) | Base::Choice(_) => targets.iter().any(|target| target.has_offset()).then(range),
        };
        Self {
            range,
            targets,
            confinement,
            width,
            may_be_unwritten: value.may_be_unwritten,
            is_moved: value.is_moved,
        }
    }

    pub fn width(&self) -> u32 {
        self.width
    }

    pub fn as_constant(&self) -> Option<i128> {
        self.range?.as_single().filter(|_| self.targets.is_empty() && !self.may_be_unwritten)
    }

    pub fn may_be_zero(&self) -> bool {
        !self.targets.is_empty() || self.range.is_none_or(|range| range.contains(0))
    }

    pub fn is_linear(&self) -> bool {
        self.targets.iter().any(|target| target.is_linear())
    }

    #[must_use]
    pub fn unwritten_if(mut self, may_be_unwritten: bool) -> Self {
        self.may_be_unwritten |= may_be_unwritten;
        self
    }

    pub fn set_targets(&mut self, targets: Targets) {
        if !targets.is_empty() && !targets.iter().any(|target| target.has_offset()) {
            (self.range, self.confinement) = (None, Confinement::Whole);
        }
        self.targets = targets;
    }

    fn as_pointer(&self) -> Self {
        match (&self.targets[..], self.range.and_then(|range| range.as_single())) {
            ([], Some(0)) => Self { range: None, targets: smallvec![Target::Null], ..*self },
            ([], _) => Self { range: None, targets: smallvec![Target::Number], ..*self },
            _ => self.clone(),
        }
    }

    /// Takes in the other, and tells whether that has changed it.
    pub fn include(&mut self, other: &Self, widens: bool) -> bool {
        let (old, mut other) = (self.clone(), other.clone());
        if self.targets.is_empty() != other.targets.is_empty() {
            (*self, other) = (self.as_pointer(), other.as_pointer());
        }
        self.confinement = match (self.confinement, other.confinement) {
            (own, theirs) if own == theirs || theirs == Confinement::Whole => own,
            (_, theirs) if self.range.is_none() => theirs,
            _ => Confinement::Unknown,
        };
        self.range = match (self.range, other.range) {
            (Some(own), Some(theirs)) => {
                let modulus = 1i128 << self.width.min(64);
                let hulls = [0, modulus, -modulus].map(|shift| own.join(&theirs.image(1, shift)));
                let is_usual = |hull: &Range| hull.low() >= -modulus / 2 && hull.high() < modulus;
                let hull = hulls.into_iter().filter(is_usual).min_by_key(|hull| {
                    (*hull != own, self.width >= 32 && hull.high() - hull.low() > modulus / 2)
                });
                let hull = hull.unwrap_or(hulls[0]);
                Some(fitted(if widens { own.widen(&hull) } else { hull }, self.width))
            }
            (own, theirs) => own.or(theirs),
        };
        if !other.targets.is_empty() {
            self.targets = in_order(self.targets.iter().chain(&other.targets).copied());
        }
        self.may_be_unwritten |= other.may_be_unwritten;
        self.is_moved |= other.is_moved;
        *self != old
    }

    /// Whether its range has the other's very numbers, and not just their bits.
    pub fn has_members_of(&self, other: &Self) -> bool {
        self.targets.is_empty() && other.range.zip(self.range).is_some_and(|(theirs, own)| theirs.leq(&own))
    }

    pub fn covers(&self, other: &Self) -> bool {
        !self.clone().include(other, false)
    }

    /// One of the values. `choice` is a number that no choice has.
    pub fn instance(&self, numbers: &mut Polyhedron, choice: u32) -> Value {
        if self.width > 64 {
            return Value::any(self.width).unwritten_if(self.may_be_unwritten);
        }
        let mut value =
            Value::number(self.width, self.range.map(|range| numbers.fresh(range)).unwrap_or_default());
        value.member = match self.confinement {
            Confinement::Whole => Member::Whole,
            Confinement::Within(start, size) => Member::Within(Rc::new((start.into(), size))),
            Confinement::Unknown => Member::Unknown,
        };
        (value.may_be_unwritten, value.is_moved) = (self.may_be_unwritten, self.is_moved);
        if !self.targets.is_empty() {
            value.set_targets(self.targets.clone(), &[], choice);
        }
        value
    }
}
