//! Boolean gates with constant propagation and structural hashing.

use std::ops::Not;

use rustc_hash::FxHashMap;

/// A gate's output, or its negation.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct Bit(u32);

impl Bit {
    pub const FALSE: Self = Self(0);
    pub const TRUE: Self = Self(1);

    pub fn constant(value: bool) -> Self {
        Self(value.into())
    }

    pub fn is_constant(self) -> bool {
        self.gate() == 0
    }

    pub fn gate(self) -> usize {
        (self.0 >> 1) as usize
    }

    pub fn is_negated(self) -> bool {
        self.0 & 1 == 1
    }

    pub fn negated_if(self, negate: bool) -> Self {
        Self(self.0 ^ u32::from(negate))
    }

    fn plain(self) -> Self {
        Self(self.0 & !1)
    }
}

impl Not for Bit {
    type Output = Self;

    fn not(self) -> Self {
        Self(self.0 ^ 1)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Gate {
    False,
    Input,
    And(Bit, Bit),
    Xor(Bit, Bit),
    Mux(Bit, Bit, Bit),
    /// The carry of an adder. As one gate it propagates better than as five.
    Majority(Bit, Bit, Bit),
}

/// Gates, each after its operands.
pub(crate) struct Circuit {
    pub gates: Vec<Gate>,
    known: FxHashMap<Gate, Bit>,
}

impl Circuit {
    pub fn new() -> Self {
        Self { gates: vec![Gate::False], known: FxHashMap::with_capacity_and_hasher(512, Default::default()) }
    }

    pub fn input(&mut self) -> Bit {
        push(&mut self.gates, Gate::Input)
    }

    fn gate(&mut self, gate: Gate) -> Bit {
        *self.known.entry(gate).or_insert_with(|| push(&mut self.gates, gate))
    }

    pub fn and(&mut self, a: Bit, b: Bit) -> Bit {
        match (a.min(b), a.max(b)) {
            (Bit::FALSE, _) => Bit::FALSE,
            (Bit::TRUE, b) => b,
            (a, b) if a == b => a,
            (a, b) if a == !b => Bit::FALSE,
            (a, b) => self.gate(Gate::And(a, b)),
        }
    }

    pub fn or(&mut self, a: Bit, b: Bit) -> Bit {
        !self.and(!a, !b)
    }

    pub fn xor(&mut self, a: Bit, b: Bit) -> Bit {
        let output = match (a.min(b).plain(), a.max(b).plain()) {
            (Bit::FALSE, b) => b,
            (a, b) if a == b => Bit::FALSE,
            (a, b) => self.gate(Gate::Xor(a, b)),
        };
        output.negated_if(a.is_negated() != b.is_negated())
    }

    pub fn mux(&mut self, condition: Bit, yes: Bit, no: Bit) -> Bit {
        if condition.is_negated() {
            self.mux(!condition, no, yes)
        } else if condition == Bit::FALSE || yes == no {
            no
        } else if yes == !no {
            self.xor(condition, no)
        } else if yes == Bit::TRUE || yes == condition {
            self.or(condition, no)
        } else if yes == Bit::FALSE || yes == !condition {
            self.and(!condition, no)
        } else if no == Bit::TRUE || no == !condition {
            self.or(!condition, yes)
        } else if no == Bit::FALSE || no == condition {
            self.and(condition, yes)
        } else {
            let flip = yes.is_negated();
            self.gate(Gate::Mux(condition, yes.plain(), no.negated_if(flip))).negated_if(flip)
        }
    }

    pub fn majority(&mut self, a: Bit, b: Bit, c: Bit) -> Bit {
        let mut sorted = [a, b, c];
        sorted.sort_unstable();
        match sorted {
            [Bit::FALSE, b, c] => self.and(b, c),
            [Bit::TRUE, b, c] => self.or(b, c),
            [a, b, c] if a == b || b == c => b,
            [a, b, c] if a == !b => c,
            [a, b, c] if b == !c => a,
            [a, b, c] => {
                let flip = a.is_negated();
                self.gate(Gate::Majority(a.plain(), b.negated_if(flip), c.negated_if(flip))).negated_if(flip)
            }
        }
    }

    pub fn any(&mut self, bits: &[Bit]) -> Bit {
        bits.iter().fold(Bit::FALSE, |any, &bit| self.or(any, bit))
    }

    pub fn all(&mut self, bits: &[Bit]) -> Bit {
        bits.iter().fold(Bit::TRUE, |all, &bit| self.and(all, bit))
    }
}

fn push(gates: &mut Vec<Gate>, gate: Gate) -> Bit {
    gates.push(gate);
    Bit(u32::try_from(2 * (gates.len() - 1)).expect("memory runs out before gate numbers do"))
}
