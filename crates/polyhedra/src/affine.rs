//! Affine forms over symbols, as mathematical integers.

use std::fmt;
use std::ops::{Add, Neg, Sub};

use smallvec::{SmallVec, smallvec};

/// With these limits, and symbols of at most 72 bits, a sum of a few forms can be evaluated in 128 bits.
const LARGEST_FACTOR: u64 = 1 << 40;
const LARGEST_CONSTANT: u128 = 1 << 116;
const MOST_TERMS: usize = 20;

/// An unknown integer. Its number means something only within one [`crate::Polyhedron`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Symbol(pub u32);

pub(crate) type Terms = SmallVec<[(Symbol, i64); 2]>;

#[derive(Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Affine {
    /// Ascending, and with no factor of zero.
    terms: Terms,
    pub constant: i128,
}

impl Clone for Affine {
    #[inline]
    fn clone(&self) -> Self {
        Self { terms: Terms::from_slice(&self.terms), constant: self.constant }
    }
}

impl From<i128> for Affine {
    #[inline]
    fn from(constant: i128) -> Self {
        Self { terms: Terms::new(), constant }
    }
}

impl From<Symbol> for Affine {
    fn from(symbol: Symbol) -> Self {
        Self { terms: smallvec![(symbol, 1)], constant: 0 }
    }
}

impl Affine {
    #[inline]
    pub fn terms(&self) -> &[(Symbol, i64)] {
        &self.terms
    }

    pub fn symbols(&self) -> impl Iterator<Item = Symbol> + '_ {
        self.terms.iter().map(|term| term.0)
    }

    #[inline]
    pub fn as_constant(&self) -> Option<i128> {
        self.terms.is_empty().then_some(self.constant)
    }

    pub fn as_symbol(&self) -> Option<Symbol> {
        match self.terms[..] {
            [(symbol, 1)] if self.constant == 0 => Some(symbol),
            _ => None,
        }
    }

    #[inline]
    pub fn factor_of(&self, symbol: Symbol) -> i64 {
        self.terms.iter().find(|term| term.0 == symbol).map_or(0, |term| term.1)
    }

    /// The greatest common divisor of the factors, which is zero for a constant.
    pub fn stride(&self) -> i128 {
        match self.terms[..] {
            [(_, 1 | -1), ..] => 1,
            _ => self.terms.iter().fold(0, |all, term| cinch_domains::gcd(all, term.1.unsigned_abs().into()))
                as i128,
        }
    }

    /// Whether it is small enough to be stored. A sum of a few such forms cannot overflow.
    pub fn is_tame(&self) -> bool {
        self.terms.len() <= MOST_TERMS
            && self.constant.unsigned_abs() <= LARGEST_CONSTANT
            && self.terms.iter().all(|term| term.1.unsigned_abs() <= LARGEST_FACTOR)
    }

    /// `own * self + scale * other`, if that is tame.
    pub fn combined(&self, own: i128, scale: i128, other: &Self) -> Option<Self> {
        let constant = self.constant.checked_mul(own)?.checked_add(other.constant.checked_mul(scale)?)?;
        let narrow =
            |factor: i128, form: &Self| if form.terms.is_empty() { Some(0) } else { factor.try_into().ok() };
        let (own, scale): (i64, i64) = (narrow(own, self)?, narrow(scale, other)?);
        let terms = self.merged(other, |a, b| a.checked_mul(own)?.checked_add(b.checked_mul(scale)?))?;
        Some(Self { terms, constant }).filter(Self::is_tame)
    }

    pub fn times(&self, factor: i128) -> Option<Self> {
        self.combined(factor, 0, &Self::default())
    }

    #[inline]
    fn merged(&self, other: &Self, combine: impl Fn(i64, i64) -> Option<i64>) -> Option<Terms> {
        let (mut terms, mut left, mut right) = (Terms::new(), &self.terms[..], &other.terms[..]);
        loop {
            let symbol = match (left.first(), right.first()) {
                (Some(a), Some(b)) => a.0.min(b.0),
                (Some(only), None) | (None, Some(only)) => only.0,
                (None, None) => return Some(terms),
            };
            let take = |side: &mut &[(Symbol, i64)]| match side.split_first() {
                Some((&(first, factor), rest)) if first == symbol => {
                    *side = rest;
                    factor
                }
                _ => 0,
            };
            match combine(take(&mut left), take(&mut right))? {
                0 => {}
                factor => terms.push((symbol, factor)),
            }
        }
    }

    /// Absent unless every factor and the constant are multiples of the divisor.
    pub fn divided(&self, divisor: i128) -> Option<Self> {
        (self.stride() % divisor == 0 && self.constant % divisor == 0).then(|| self.floored(divisor))
    }

    /// For a divisor of every factor. The constant is rounded down.
    pub(crate) fn floored(&self, divisor: i128) -> Self {
        let terms =
            self.terms.iter().map(|&(symbol, factor)| (symbol, (i128::from(factor) / divisor) as i64));
        Self { terms: terms.collect(), constant: self.constant.div_euclid(divisor) }
    }

    /// As a claim that it is not negative, the same claim with no common factor.
    #[must_use]
    pub(crate) fn reduced(self) -> Self {
        match self.stride() {
            0 | 1 => self,
            stride => self.floored(stride),
        }
    }

    /// The terms that pass the test, with no constant.
    #[must_use]
    pub fn part(&self, keeps: impl Fn(Symbol, i64) -> bool) -> Self {
        Self { terms: self.terms.iter().copied().filter(|term| keeps(term.0, term.1)).collect(), constant: 0 }
    }

    #[must_use]
    pub fn direction(&self) -> Self {
        Self { terms: Terms::from_slice(&self.terms), constant: 0 }
    }

    /// With a form in place of each symbol for which `image` has one.
    pub fn substituted<'a>(&self, image: impl Fn(Symbol) -> Option<&'a Self>) -> Option<Self> {
        let mut result = self.part(|symbol, _| image(symbol).is_none()) + self.constant;
        for &(symbol, factor) in &self.terms {
            if let Some(form) = image(symbol) {
                result = result.combined(1, factor.into(), form)?;
            }
        }
        Some(result)
    }

    /// A positive multiple of this form, plus the multiple of `other` that cancels the symbol.
    pub(crate) fn without(&self, symbol: Symbol, other: &Self) -> Option<Self> {
        let (own, theirs) = (i128::from(self.factor_of(symbol)), i128::from(other.factor_of(symbol)));
        self.combined(theirs.abs(), -own * theirs.signum(), other).map(Self::reduced)
    }
}

impl Add<&Affine> for &Affine {
    type Output = Affine;
    fn add(self, other: &Affine) -> Affine {
        let terms = self.merged(other, i64::checked_add).expect("tame forms leave room for a sum");
        Affine { terms, constant: self.constant + other.constant }
    }
}

impl Sub<&Affine> for &Affine {
    type Output = Affine;
    fn sub(self, other: &Affine) -> Affine {
        let terms = self.merged(other, i64::checked_sub).expect("tame forms leave room for a difference");
        Affine { terms, constant: self.constant - other.constant }
    }
}

impl Neg for &Affine {
    type Output = Affine;
    fn neg(self) -> Affine {
        Affine { terms: self.terms.iter().map(|term| (term.0, -term.1)).collect(), constant: -self.constant }
    }
}

impl Add<i128> for Affine {
    type Output = Affine;
    #[inline]
    fn add(mut self, distance: i128) -> Affine {
        self.constant += distance;
        self
    }
}

impl Add<i128> for &Affine {
    type Output = Affine;
    #[inline]
    fn add(self, distance: i128) -> Affine {
        self.clone() + distance
    }
}

impl Sub<i128> for Affine {
    type Output = Affine;
    #[inline]
    fn sub(self, distance: i128) -> Affine {
        self + -distance
    }
}

impl Sub<i128> for &Affine {
    type Output = Affine;
    #[inline]
    fn sub(self, distance: i128) -> Affine {
        self + -distance
    }
}

impl fmt::Debug for Affine {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        for &(Symbol(number), factor) in &self.terms {
            match factor {
                1 => write!(out, "+s{number}")?,
                -1 => write!(out, "-s{number}")?,
                _ => write!(out, "{factor:+}s{number}")?,
            }
        }
        if self.constant != 0 || self.terms.is_empty() { write!(out, "{:+}", self.constant) } else { Ok(()) }
    }
}
