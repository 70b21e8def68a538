//! Intervals with a set of residues modulo 256. That is an exact set for a byte, a return code or a state, and it
//! gives the low bits and the alignment of a wider number.

use std::fmt;

use cinch_domains::{Interval, Lattice};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Residues([u128; 2]);

impl Residues {
    const ALL: Self = Self([u128::MAX; 2]);
    const NONE: Self = Self([0; 2]);

    fn below(count: u32) -> Self {
        let ones = |count: u32| if count >= 128 { u128::MAX } else { (1 << count) - 1 };
        Self([ones(count), ones(count.saturating_sub(128))])
    }

    fn has(self, value: i128) -> bool {
        self.0[usize::from(value as u8 >> 7)] >> (value & 127) & 1 != 0
    }

    fn with(mut self, value: i128) -> Self {
        self.0[usize::from(value as u8 >> 7)] |= 1 << (value & 127);
        self
    }

    fn moved(self, distance: i128) -> Self {
        let [low, high] = if distance & 128 == 0 { self.0 } else { [self.0[1], self.0[0]] };
        match (distance & 127) as u32 {
            0 => Self([low, high]),
            shift => Self([low << shift | high >> (128 - shift), high << shift | low >> (128 - shift)]),
        }
    }

    fn zip(self, other: Self, combine: fn(u128, u128) -> u128) -> Self {
        Self([combine(self.0[0], other.0[0]), combine(self.0[1], other.0[1])])
    }

    fn least(self) -> i128 {
        i128::from(if self.0[0] != 0 { self.0[0].trailing_zeros() } else { 128 + self.0[1].trailing_zeros() })
    }

    fn greatest(self) -> i128 {
        i128::from(if self.0[1] != 0 { 128 + self.0[1].ilog2() } else { self.0[0].ilog2() })
    }

    fn members(mut self) -> impl Iterator<Item = i128> {
        std::iter::from_fn(move || {
            let least = (self != Self::NONE).then(|| self.least())?;
            self.0[least as usize >> 7] &= !(1 << (least & 127));
            Some(least)
        })
    }

    /// The multiples of a power of two.
    fn multiples(zeros: u32) -> Self {
        match zeros {
            8.. => Self([1, 0]),
            7 => Self([1; 2]),
            _ => Self([u128::MAX / ((1 << (1 << zeros)) - 1); 2]),
        }
    }
}

/// Both ends are members, and each residue is that of a member.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Range {
    low: i128,
    high: i128,
    residues: Residues,
}

impl Range {
    /// For ends that are in order.
    pub fn between(low: i128, high: i128) -> Self {
        debug_assert!(low <= high);
        let residues = if high - low >= 255 {
            Residues::ALL
        } else {
            Residues::below((high - low + 1) as u32).moved(low)
        };
        Self { low, high, residues }
    }

    pub fn single(value: i128) -> Self {
        Self { low: value, high: value, residues: Residues::NONE.with(value) }
    }

    /// All values of so many bits, from `low` on.
    pub fn window(low: i128, bits: u32) -> Self {
        Self::between(low, low + (1 << bits) - 1)
    }

    pub fn of_members(members: impl IntoIterator<Item = i128>) -> Option<Self> {
        members.into_iter().map(Self::single).reduce(|all, one| all.join(&one))
    }

    fn normalized(low: i128, high: i128, residues: Residues) -> Option<Self> {
        if low > high {
            return None;
        }
        let residues = residues.zip(Self::between(low, high).residues, |a, b| a & b);
        match residues {
            Residues::NONE => None,
            Residues::ALL => Some(Self { low, high, residues }),
            _ => Some(Self {
                low: low + residues.moved(-low).least(),
                high: high - (255 - residues.moved(255 - high).greatest()),
                residues,
            }),
        }
    }

    #[inline]
    pub fn low(&self) -> i128 {
        self.low
    }

    #[inline]
    pub fn high(&self) -> i128 {
        self.high
    }

    #[inline]
    pub fn interval(&self) -> Interval {
        Interval { low: self.low, high: self.high }
    }

    pub fn as_single(&self) -> Option<i128> {
        (self.low == self.high).then_some(self.low)
    }

    pub fn contains(&self, value: i128) -> bool {
        self.low <= value && value <= self.high && self.residues.has(value)
    }

    /// Whether it spans at most 256 numbers, so that it is an exact set.
    pub fn is_exact(&self) -> bool {
        self.high - self.low < 256
    }

    /// Ascending, for an exact one.
    pub fn members(&self) -> impl Iterator<Item = i128> + use<> {
        debug_assert!(self.is_exact());
        let low = self.low;
        self.residues.moved(-low).members().map(move |distance| low + distance)
    }

    pub fn within(&self, low: i128, high: i128) -> Option<Self> {
        Self::normalized(self.low.max(low), self.high.min(high), self.residues)
    }

    /// The numbers between the ends that agree with a member in their low `bits` bits.
    pub fn congruent(&self, bits: u32, low: i128, high: i128) -> Option<Self> {
        let spread = |all: Residues, bit: u32| all.zip(all.moved(1 << bit), |a, b| a | b);
        Self::normalized(low, high, (bits..8).fold(self.residues, spread))
    }

    /// It may keep the value, if the residues cannot tell it from another member.
    pub fn without(&self, value: i128) -> Option<Self> {
        if value - 256 < self.low && self.high < value + 256 && self.contains(value) {
            return Self::normalized(
                self.low,
                self.high,
                self.residues.zip(Residues::NONE.with(value), |a, b| a & !b),
            );
        }
        self.within(self.low + i128::from(value == self.low), self.high - i128::from(value == self.high))
    }

    /// Of `factor * member + constant`.
    #[must_use]
    pub fn image(&self, factor: i128, constant: i128) -> Self {
        let residues = match self.residues {
            own if factor == 1 => own,
            Residues::ALL => Residues::multiples(factor.trailing_zeros()),
            own => own.members().fold(Residues::NONE, |all, member| all.with(member * (factor & 255))),
        };
        let ends = [self.low, self.high].map(|end| end * factor + constant);
        Self { low: ends[0].min(ends[1]), high: ends[0].max(ends[1]), residues: residues.moved(constant) }
    }

    /// The members for which `factor * member + constant` may be one of `image`.
    pub fn preimage(&self, factor: i128, constant: i128, image: &Self) -> Option<Self> {
        let (from, to) = if factor > 0 {
            (image.low - constant, image.high - constant)
        } else {
            (constant - image.high, constant - image.low)
        };
        let (low, high) = (-(-from).div_euclid(factor.abs()), to.div_euclid(factor.abs()));
        let wanted = image.residues.moved(-constant);
        let residues = match wanted {
            Residues::ALL => self.residues,
            _ if factor == 1 => self.residues.zip(wanted, |a, b| a & b),
            _ => {
                let fitting = self.residues.members().filter(|member| wanted.has(member * (factor & 255)));
                fitting.fold(Residues::NONE, Residues::with)
            }
        };
        Self::normalized(low.max(self.low), high.min(self.high), residues)
    }

    /// How many low bits all members share, up to 8.
    pub fn known_low_bits(&self) -> u32 {
        let distances = self.residues.moved(-self.low);
        let are_multiples =
            |&zeros: &u32| distances.zip(Residues::multiples(zeros), |a, b| a & !b) == Residues::NONE;
        (1..=8).take_while(are_multiples).count() as u32
    }

    /// The numbers between the ends that share the known low bits. The ends are moved inwards to fit.
    pub fn stretched(&self, low: i128, high: i128) -> Self {
        let residues = Residues::multiples(self.known_low_bits()).moved(self.low);
        Self::normalized(low.min(self.low), high.max(self.high), residues).expect("it has the old members")
    }
}

impl Lattice for Range {
    fn leq(&self, other: &Self) -> bool {
        self.interval().leq(&other.interval())
            && self.residues.zip(other.residues, |a, b| a & !b) == Residues::NONE
    }

    fn join(self, other: &Self) -> Self {
        let residues = self.residues.zip(other.residues, |a, b| a | b);
        Self { low: self.low.min(other.low), high: self.high.max(other.high), residues }
    }

    fn meet(self, other: &Self) -> Option<Self> {
        let residues = self.residues.zip(other.residues, |a, b| a & b);
        Self::normalized(self.low.max(other.low), self.high.min(other.high), residues)
    }

    /// An end that has moved goes on to the next limit of a type.
    fn widen(self, other: &Self) -> Self {
        if other.leq(&self) {
            return self;
        }
        let both = self.join(other);
        let limit = |end: i128| {
            [0, 7, 8, 15, 16, 31, 32, 63, 64]
                .into_iter()
                .map(|bits| (1 << bits) - 1)
                .find(|&limit| limit >= end)
        };
        let low = if both.low == self.low {
            self.low
        } else if both.low >= 0 {
            0
        } else {
            !limit(!both.low).unwrap_or(1 << 70)
        };
        both.stretched(
            low,
            if both.high == self.high { self.high } else { limit(both.high).unwrap_or(1 << 70) },
        )
    }
}

impl fmt::Debug for Range {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mark = if *self == Self::between(self.low, self.high) { "" } else { "*" };
        write!(out, "[{}, {}]{mark}", self.low, self.high)
    }
}
