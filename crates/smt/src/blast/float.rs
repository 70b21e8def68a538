//! Circuits for IEEE 754 arithmetic. Each operator computes enough bits to round once, and shares `round`.

use super::circuit::{Bit, Circuit};
use super::words::{Word, constant, inverted, resized, top};
use crate::{Conversion, FloatCompareOp, FloatFormat, FloatOp};

/// A finite value. The significand's top bit has the weight two to the `exponent`, which is signed.
#[derive(Clone)]
struct Number {
    negative: Bit,
    exponent: Word,
    significand: Word,
}

struct Unpacked {
    number: Number,
    nan: Bit,
    infinite: Bit,
    zero: Bit,
}

/// Room for the sum or difference of two normalised exponents, and for the length of any integer.
fn exponent_width(format: FloatFormat) -> usize {
    (format.exponent_bits() as usize + 2).max(10)
}

fn signed_constant(width: usize, value: i128) -> Word {
    constant(width, value as u128)
}

/// Adds zeros at the low end.
fn padded(word: &[Bit], width: usize) -> Word {
    [&constant(width - word.len(), 0), word].concat()
}

impl Circuit {
    pub(super) fn float_binary(&mut self, op: FloatOp, format: FloatFormat, a: &[Bit], b: &[Bit]) -> Word {
        let (a, mut b) = (self.unpack(format, a, format), self.unpack(format, b, format));
        let (number, invalid, infinite) = match op {
            FloatOp::Add | FloatOp::Sub => {
                b.number.negative = b.number.negative.negated_if(op == FloatOp::Sub);
                let opposed = self.xor(a.number.negative, b.number.negative);
                let invalid = self.all(&[a.infinite, b.infinite, opposed]);
                (self.float_sum(&a.number, &b.number), invalid, self.or(a.infinite, b.infinite))
            }
            FloatOp::Mul => {
                let invalid = [self.and(a.infinite, b.zero), self.and(a.zero, b.infinite)];
                (
                    self.float_product(&a.number, &b.number),
                    self.any(&invalid),
                    self.or(a.infinite, b.infinite),
                )
            }
            FloatOp::Div => {
                let invalid = [self.and(a.infinite, b.infinite), self.and(a.zero, b.zero)];
                let mut number = self.float_quotient(&a.number, &b.number);
                number.significand =
                    number.significand.iter().map(|&bit| self.and(bit, !b.infinite)).collect();
                (number, self.any(&invalid), self.or(a.infinite, b.zero))
            }
        };
        let nan = self.any(&[a.nan, b.nan, invalid]);
        self.round(format, &number, nan, infinite)
    }

    pub(super) fn float_compare(
        &mut self,
        op: FloatCompareOp,
        format: FloatFormat,
        a: &[Bit],
        b: &[Bit],
    ) -> Bit {
        let [a_magnitude, b_magnitude] = [a, b].map(|bits| self.magnitude(format, bits));
        let (a, b) = (self.unpack(format, a, format), self.unpack(format, b, format));
        let (a_negative, b_negative) = (a.number.negative, b.number.negative);
        let unordered = self.or(a.nan, b.nan);
        let zeros = self.and(a.zero, b.zero);
        let signs_differ = self.xor(a_negative, b_negative);
        let (smaller, larger) =
            (self.below(&a_magnitude, &b_magnitude), self.below(&b_magnitude, &a_magnitude));
        let mut less = |negative, smaller, larger| {
            let by_sign = self.and(negative, !zeros);
            let by_magnitude = self.mux(negative, larger, smaller);
            self.mux(signs_differ, by_sign, by_magnitude)
        };
        let holds = match op {
            FloatCompareOp::Unordered => return unordered,
            FloatCompareOp::Lt => less(a_negative, smaller, larger),
            FloatCompareOp::Le => !less(b_negative, larger, smaller),
            FloatCompareOp::Eq => {
                let same = self.equal(&a_magnitude, &b_magnitude);
                self.mux(signs_differ, zeros, same)
            }
        };
        self.and(holds, !unordered)
    }

    pub(super) fn convert(&mut self, conversion: Conversion, bits: &[Bit]) -> Word {
        match conversion {
            Conversion::FloatToFloat { from, to } => {
                let wider = if from.width_bits() > to.width_bits() { from } else { to };
                let float = self.unpack(from, bits, wider);
                self.round(to, &float.number, float.nan, float.infinite)
            }
            Conversion::IntToFloat { signed, to, .. } => {
                let negative = if signed { top(bits) } else { Bit::FALSE };
                let exponent = constant(exponent_width(to), bits.len() as u128 - 1);
                let number = Number { negative, exponent, significand: self.negate_if(negative, bits) };
                self.round(to, &number, Bit::FALSE, Bit::FALSE)
            }
            Conversion::FloatToInt { signed, from, to_bits } => {
                let (integer, fits) = self.truncate(signed, from, to_bits as usize, bits);
                integer.iter().map(|&bit| self.and(bit, fits)).collect()
            }
            Conversion::FitsInt { signed, from, to_bits } => {
                vec![self.truncate(signed, from, to_bits as usize, bits).1]
            }
        }
    }

    /// The fraction and the exponent field, which order the numbers of one sign.
    fn magnitude(&mut self, format: FloatFormat, bits: &[Bit]) -> Word {
        let mut magnitude = bits[..bits.len() - 1].to_vec();
        if format == FloatFormat::Extended {
            // An integer bit over a zero exponent counts as an exponent of one.
            let integer = magnitude.remove(63);
            let above_one = self.any(&magnitude[64..]);
            magnitude[63] = self.mux(above_one, magnitude[63], integer);
        }
        magnitude
    }

    /// The exponent gets the width that `room` needs.
    fn unpack(&mut self, format: FloatFormat, bits: &[Bit], room: FloatFormat) -> Unpacked {
        let magnitude = self.magnitude(format, bits);
        let (fraction, field) = magnitude.split_at(format.precision_bits() as usize - 1);
        let (normal, special, has_fraction) = (self.any(field), self.all(field), self.any(fraction));
        let mut nan = self.and(special, has_fraction);
        if format == FloatFormat::Extended {
            let has_exponent = self.any(&bits[64..79]);
            let unsupported = self.and(has_exponent, !bits[63]);
            nan = self.or(nan, unsupported);
        }
        let mut biased = resized(field, exponent_width(room), Bit::FALSE);
        biased[0] = self.or(biased[0], !normal);
        let exponent = self.subtract(&biased, &signed_constant(biased.len(), format.bias()));
        Unpacked {
            number: Number { negative: top(bits), exponent, significand: [fraction, &[normal]].concat() },
            nan,
            infinite: self.and(special, !has_fraction),
            zero: self.and(!normal, !has_fraction),
        }
    }

    /// The same value with the significand's top bit set, unless it is zero.
    fn normalise(&mut self, number: &Number) -> Number {
        let mut significand = number.significand.clone();
        let width = significand.len();
        let mut shift = constant(number.exponent.len(), 0);
        for stage in (0..width.next_power_of_two().ilog2() as usize).rev() {
            let kept = width - (1 << stage);
            shift[stage] = !self.any(&significand[kept..]);
            significand = self.choose(shift[stage], &padded(&significand[..kept], width), &significand);
        }
        Number { negative: number.negative, exponent: self.subtract(&number.exponent, &shift), significand }
    }

    fn round(&mut self, format: FloatFormat, number: &Number, nan: Bit, infinite: Bit) -> Word {
        let (precision, field_width) = (format.precision_bits() as usize, format.exponent_bits() as usize);
        let Number { negative, exponent, significand } = self.normalise(number);
        let non_zero = top(&significand);
        let limit = |value| signed_constant(exponent.len(), value);

        // Keep the result's bits and a guard bit. All below is only known to be zero or not.
        let significand = padded(&significand, significand.len().max(precision + 1));
        let (dropped, kept) = significand.split_at(significand.len() - precision - 1);
        let deficit = self.subtract(&limit(1 - format.bias()), &exponent);
        let shift: Word = deficit.iter().map(|&bit| self.and(bit, !top(&deficit))).collect();
        let (kept, lost) = self.shift_right(kept, &shift, Bit::FALSE);
        let dropped = self.any(dropped);
        let breaks_tie = self.any(&[dropped, lost, kept[1]]);
        let round_up = self.and(kept[0], breaks_tie);

        // A carry out of the fraction raises the exponent, up to infinity.
        let biased = self.add(&exponent, &limit(format.bias()), Bit::FALSE).0;
        let mut magnitude = kept[1..precision].to_vec();
        magnitude.extend(biased[..field_width].iter().map(|&bit| self.and(bit, top(&kept))));
        let magnitude = self.add(&magnitude, &constant(magnitude.len(), 0), round_up).0;

        let too_large = self.signed_below(&limit(format.bias()), &exponent);
        let overflows = self.and(too_large, non_zero);
        let infinite = self.or(infinite, overflows);
        let infinity = padded(&vec![Bit::TRUE; field_width], magnitude.len());
        let mut bits = self.choose(infinite, &infinity, &magnitude);
        if format == FloatFormat::Extended {
            let integer = self.any(&bits[63..]);
            bits.insert(63, integer);
        }
        bits.push(negative);
        self.choose(nan, &constant(bits.len(), format.nan()), &bits)
    }

    fn float_sum(&mut self, a: &Number, b: &Number) -> Number {
        let [a_key, b_key] = [a, b].map(|number| [&number.significand[..], &number.exponent].concat());
        let swap = self.signed_below(&a_key, &b_key);
        let (large, small) = (self.choose(swap, &b_key, &a_key), self.choose(swap, &a_key, &b_key));
        let precision = a.significand.len();
        let ((large, exponent), (small, small_exponent)) =
            (large.split_at(precision), small.split_at(precision));

        // Guard, round and sticky bits below, and a carry bit above.
        let widen = |word| resized(&padded(word, precision + 3), precision + 4, Bit::FALSE);
        let distance = self.subtract(exponent, small_exponent);
        let (mut aligned, lost) = self.shift_right(&widen(small), &distance, Bit::FALSE);
        aligned[0] = self.or(aligned[0], lost);
        let opposed = self.xor(a.negative, b.negative);
        let addend = self.choose(opposed, &inverted(&aligned), &aligned);
        let significand = self.add(&widen(large), &addend, opposed).0;

        // Exact cancellation gives a positive zero.
        let cancels = self.equal(&a_key, &b_key);
        let (both_negative, larger_negative) =
            (self.and(a.negative, b.negative), self.mux(swap, b.negative, a.negative));
        let negative = self.mux(cancels, both_negative, larger_negative);
        Number {
            negative,
            exponent: self.add(exponent, &constant(exponent.len(), 0), Bit::TRUE).0,
            significand,
        }
    }

    fn float_product(&mut self, a: &Number, b: &Number) -> Number {
        let [x, y] =
            [a, b].map(|number| resized(&number.significand, 2 * number.significand.len(), Bit::FALSE));
        Number {
            negative: self.xor(a.negative, b.negative),
            exponent: self.add(&a.exponent, &b.exponent, Bit::TRUE).0,
            significand: self.multiply(&x, &y),
        }
    }

    fn float_quotient(&mut self, a: &Number, b: &Number) -> Number {
        let (a, b) = (self.normalise(a), self.normalise(b));
        let precision = a.significand.len();
        let subtrahend = inverted(&resized(&b.significand, precision + 1, Bit::FALSE));
        let mut remainder = resized(&a.significand, precision + 1, Bit::FALSE);
        // The quotient's first bit may be zero; the others give the precision, a guard and a sticky bit.
        let mut significand = constant(precision + 3, 0);
        for bit in significand[1..].iter_mut().rev() {
            let (difference, fits) = self.add(&remainder, &subtrahend, Bit::TRUE);
            *bit = fits;
            remainder = padded(&self.choose(fits, &difference[..precision], &remainder), precision + 1);
        }
        significand[0] = self.any(&remainder);
        Number {
            negative: self.xor(a.negative, b.negative),
            exponent: self.subtract(&a.exponent, &b.exponent),
            significand,
        }
    }

    /// The float rounded towards zero, and whether that fits.
    fn truncate(&mut self, signed: bool, format: FloatFormat, width: usize, bits: &[Bit]) -> (Word, Bit) {
        let Unpacked { number, nan, infinite, .. } = self.unpack(format, bits, format);
        let length = width.max(number.significand.len());
        let shift = self.subtract(&constant(number.exponent.len(), width as u128 - 1), &number.exponent);
        let aligned = padded(&number.significand, length);
        let magnitude = self.shift_right(&aligned[length - width..], &shift, Bit::FALSE).0;
        let integer = self.negate_if(number.negative, &magnitude);
        let non_zero = self.any(&magnitude);
        let negative = self.and(number.negative, non_zero);
        let wrong_sign = if signed { self.xor(top(&integer), negative) } else { negative };
        (integer, !self.any(&[nan, infinite, top(&shift), wrong_sign]))
    }
}
