//! LLVM's intrinsic functions.

use cinch_ir::{
    BinaryOp, CastOp, Check, CompareOp, FloatFormat, FloatOp, FloatUnaryOp, Kind, MemFlags, Op, Operand,
    OverflowOp, Signedness, Type, UnaryOp,
};
use smallvec::smallvec;

use super::function::{Builder, Lifetime, Scalars, bits_of, constant, unwritten};
use super::{Lower, unsupported};
use crate::read::{Call, Operation, Value};

/// Intrinsics that `math.h` has under the same name.
const MATH: &str = "sqrt sin cos tan asin acos atan atan2 sinh cosh tanh pow exp exp2 exp10 log log2 log10 fma \
    floor ceil trunc rint nearbyint round roundeven lround llround lrint llrint ldexp";

impl<'t> Builder<'_, 't> {
    /// `full_name` is what follows `llvm.`, with its type suffixes.
    pub fn intrinsic(&mut self, full_name: &str, call: &Call<'t>) -> Lower<Scalars> {
        let mut words = full_name.split('.');
        let (name, variant) = (words.next().unwrap_or(""), words.next().unwrap_or(""));
        match (name, variant) {
            ("lifetime", _) => {
                self.lifetime_marker(call, variant == "start");
                return Ok(Scalars::new());
            }
            ("assume", _) => return self.assume(call).map(|()| Scalars::new()),
            // Hints, annotations, and the flush of an instruction cache.
            ("prefetch" | "donothing" | "sideeffect" | "fake" | "var" | "clear_cache", _)
            | ("experimental", "noalias") => return Ok(Scalars::new()),
            // `memcpy.inline` is a plain copy.
            ("memcpy" | "memmove" | "memset", "element") => {
                return unsupported(format!("the intrinsic `llvm.{full_name}`"));
            }
            ("experimental", "constrained") => {
                return unsupported("floating point that depends on its environment");
            }
            _ => {}
        }
        let operands = self.each_scalar(call.arguments.iter().map(|argument| &argument.operand))?;
        if let Some(op) = self.effect(name, &operands, call) {
            self.emit(op);
            return Ok(Scalars::new());
        }
        match (name, variant, &operands[..]) {
            ("ctlz" | "cttz", _, &[operand, zero_is_poison]) => {
                let op = if name == "ctlz" { UnaryOp::LeadingZeros } else { UnaryOp::TrailingZeros };
                let takes_zero = bits_of(zero_is_poison) == Some(0) || self.is_tested_for_zero(call);
                Ok(smallvec![self.count_zeros(op, operand, takes_zero)])
            }
            (_, "with", &[left, right]) => {
                let is_checked = self.instrumentation.is_checked_arithmetic(self.position);
                self.with_overflow(name, left, right, is_checked)
            }
            ("trap" | "debugtrap", ..) => self.call_library("__cinch_trap", &[], &[]),
            ("ubsantrap", ..) => unsupported("a sanitizer's trap"),
            _ => match self.value(name, variant, &operands, call)? {
                Some(value) => Ok(smallvec![value]),
                None => unsupported(format!("the intrinsic `llvm.{full_name}`")),
            },
        }
    }

    /// The compiler may build on what the source promises, so the promise is checked.
    fn assume(&mut self, call: &Call<'t>) -> Lower<()> {
        if let [argument] = &call.arguments[..] {
            let condition = self.scalar(&argument.operand)?;
            self.require_argument(condition, "the condition of `__builtin_assume` is false");
        }
        // Other bundles are the optimiser's own findings.
        for (_, operands) in call.bundles.iter().filter(|bundle| bundle.0 == "align") {
            let operands = self.each_scalar(operands)?;
            let (&[base, align] | &[base, align, _]) = &operands[..] else { continue };
            let mut address = base;
            if let Some(&offset) = operands.get(2) {
                let offset = self.resize(offset, self.size_type(), Signedness::Signed);
                let index = self.binary(BinaryOp::Sub, self.size(0), offset);
                address =
                    self.define(Type::Pointer, |result| Op::Index { result, base, index, scale_bytes: 1 });
            }
            self.require_alignment(address, align);
        }
        Ok(())
    }

    fn require_alignment(&mut self, address: Operand, align: Operand) {
        let known = bits_of(align).and_then(|align| u32::try_from(align).ok());
        if let Some(align_bytes) = known.filter(|align| align.is_power_of_two()) {
            return self.check(Check::Aligned { address, align_bytes });
        }
        let [address, align] =
            [address, align].map(|operand| self.resize(operand, self.size_type(), Signedness::Unsigned));
        let mask = self.binary(BinaryOp::Sub, align, self.size(1));
        let low_bits = self.binary(BinaryOp::And, address, mask);
        let condition = self.compare(CompareOp::Eq, low_bits, self.size(0));
        self.require(condition, Kind::Misaligned, "the result is not as aligned as its function promises");
    }

    fn require_argument(&mut self, condition: Operand, message: &str) {
        // The optimiser moves operations to where their faults are harmless.
        if bits_of(condition) != Some(1) && !self.translator.reader.is_optimized {
            self.require(condition, Kind::InvalidArgument, message);
        }
    }

    /// `__builtin_ffs` and `__builtin_clzg` count first, and then pick another result for zero. A test in the source
    /// would read its variable anew.
    fn is_tested_for_zero(&self, call: &Call<'t>) -> bool {
        self.source.instructions.iter().skip(self.position + 1).take(3).any(|instruction| {
            matches!(&instruction.operation, Operation::Compare { predicate: "eq", left, right }
                if *left == call.arguments[0].operand && right.value == Value::Bits(0))
        })
    }

    fn count_zeros(&mut self, op: UnaryOp, operand: Operand, takes_zero: bool) -> Operand {
        let ty = self.type_of(operand);
        let count = self.unary(op, operand);
        if takes_zero {
            return count;
        }
        let has_bits = self.compare(CompareOp::Ne, operand, constant(ty, 0));
        let builtin = if op == UnaryOp::LeadingZeros { "__builtin_clz" } else { "__builtin_ctz" };
        self.require_argument(has_bits, &format!("`{builtin}` is given zero"));
        // With that kind off, x86 leaves the result's register as it was.
        self.select(has_bits, count, unwritten(ty))
    }

    fn lifetime_marker(&mut self, call: &Call<'t>, starts: bool) {
        if let Some(Value::Local(name)) = call.arguments.last().map(|argument| &argument.operand.value)
            && let Some(local) = self.local(*name)
        {
            if starts {
                self.lifetimes[local] = Lifetime::Marked;
            }
            // A marker carries the scope around the block that it ends, though more of that block may follow.
            self.location.scope = None;
            self.emit(if starts { Op::Enter(local) } else { Op::Leave(local) });
        }
    }

    fn effect(&mut self, name: &str, operands: &[Operand], call: &Call<'t>) -> Option<Op> {
        let mut size = |length| self.resize(length, self.size_type(), Signedness::Unsigned);
        Some(match (name, operands) {
            ("memcpy", &[target, source, length, is_volatile]) => {
                // A copy of no fixed length is not that of a struct, but a `memcpy`, which works on any address.
                let is_typed = bits_of(length).is_some_and(|length| length > 0);
                let stated = |position: usize| call.arguments[position].attributes.align_bytes;
                let [target_flags, source_flags] = [0, 1].map(|position| MemFlags {
                    ordering: None,
                    is_volatile: bits_of(is_volatile) == Some(1),
                    align_bytes: stated(position).filter(|_| is_typed).unwrap_or(1),
                });
                Op::Copy { target, source, length: size(length), target_flags, source_flags }
            }
            ("memmove", &[target, source, length, _]) => Op::Move { target, source, length: size(length) },
            ("memset", &[target, byte, length, _]) => Op::Fill { target, byte, length: size(length) },
            ("stackrestore", &[token]) => Op::StackRestore { token },
            ("va_start", &[list]) => Op::VaStart { list },
            ("va_end", &[list]) => Op::VaEnd { list },
            ("va_copy", &[target, source]) => Op::VaCopy { target, source },
            _ => return None,
        })
    }

    fn value(
        &mut self,
        name: &str,
        variant: &str,
        operands: &[Operand],
        call: &Call<'t>,
    ) -> Lower<Option<Operand>> {
        Ok(Some(match (name, variant, operands) {
            ("ctpop", _, &[operand]) => self.unary(UnaryOp::CountOnes, operand),
            ("bswap", _, &[operand]) => self.unary(UnaryOp::SwapBytes, operand),
            ("expect" | "threadlocal" | "annotation" | "arithmetic", _, &[operand, ..])
            | ("ptr", "annotation", &[operand, ..]) => operand,
            ("is", "constant", &[operand]) => constant(Type::BOOL, bits_of(operand).is_some().into()),
            ("is", "fpclass", &[operand, classes]) => return Ok(self.is_in_classes(operand, classes)),
            // "Unknown" is always a correct answer: zero as a lower bound, else all ones.
            ("objectsize", _, &[_, is_lower_bound, ..]) => constant(
                self.scalar_type(call.result)?,
                if bits_of(is_lower_bound) == Some(1) { 0 } else { !0 },
            ),
            ("stacksave", _, []) => self.define(Type::Pointer, |result| Op::StackSave { result }),
            ("ptrmask", _, &[pointer, kept]) => {
                let address = self.resize(pointer, self.type_of(kept), Signedness::Unsigned);
                let masked = self.binary(BinaryOp::And, address, kept);
                self.resize(masked, Type::Pointer, Signedness::Unsigned)
            }
            ("smax", _, &[left, right]) => self.pick("sgt", left, right)?,
            ("smin", _, &[left, right]) => self.pick("slt", left, right)?,
            ("umax", _, &[left, right]) => self.pick("ugt", left, right)?,
            ("umin", _, &[left, right]) => self.pick("ult", left, right)?,
            ("abs", _, &[operand, may_not_be_least]) => {
                self.abs(operand, bits_of(may_not_be_least) == Some(1))
            }
            ("uadd" | "usub" | "sadd" | "ssub", "sat", &[left, right]) => {
                self.saturating(name, left, right)?
            }
            ("fshl" | "fshr", _, &[high, low, amount]) => {
                self.funnel_shift(name == "fshl", high, low, amount)
            }
            ("bitreverse", _, &[operand]) => self.reverse_bits(operand),
            ("fabs", _, &[operand]) => self.float_unary(FloatUnaryOp::Abs, operand),
            ("copysign", _, &[magnitude, sign]) => self.copy_sign(magnitude, sign),
            ("fmuladd", _, &[left, right, addend]) => {
                self.note_contraction();
                let product = self.float(FloatOp::Mul, left, right);
                self.float(FloatOp::Add, product, addend)
            }
            ("minnum", ..) => self.call_math("fmin", operands, self.scalar_type(call.result)?)?,
            ("maxnum", ..) => self.call_math("fmax", operands, self.scalar_type(call.result)?)?,
            _ if MATH.split(' ').any(|known| known == name) => {
                self.call_math(name, operands, self.scalar_type(call.result)?)?
            }
            _ => return Ok(None),
        }))
    }

    /// `name` is such as `sadd` or `umul`.
    fn with_overflow(
        &mut self,
        name: &str,
        left: Operand,
        right: Operand,
        is_checked: bool,
    ) -> Lower<Scalars> {
        let signedness = if name.starts_with('s') { Signedness::Signed } else { Signedness::Unsigned };
        let (wrapping, op) = match name.get(1..) {
            Some("add") => (BinaryOp::Add, OverflowOp::Add),
            Some("sub") => (BinaryOp::Sub, OverflowOp::Sub),
            Some("mul") => (BinaryOp::Mul, OverflowOp::Mul),
            _ => return unsupported(format!("the intrinsic `llvm.{name}.with.overflow`")),
        };
        let overflows = if is_checked {
            if signedness == Signedness::Signed {
                self.check(Check::NoOverflow { op, left, right });
            } else if self.is_strict_about(cinch_ir::Kind::UnsignedOverflow) {
                let wraps =
                    self.define(Type::BOOL, |result| Op::Overflows { result, op, signedness, left, right });
                let (fits, what) = (self.not(wraps), ["sum", "difference", "product"][op as usize]);
                self.require(
                    fits,
                    cinch_ir::Kind::UnsignedOverflow,
                    &format!("the unsigned {what} wraps around"),
                );
            }
            constant(Type::BOOL, 0)
        } else {
            self.define(Type::BOOL, |result| Op::Overflows { result, op, signedness, left, right })
        };
        Ok(smallvec![self.binary(wrapping, left, right), overflows])
    }

    fn sign_bit(&self, ty: Type) -> u128 {
        1 << (self.width_bits(ty) - 1)
    }

    fn abs(&mut self, operand: Operand, is_checked: bool) -> Operand {
        let zero = constant(self.type_of(operand), 0);
        if is_checked && !self.translator.reader.is_optimized {
            self.check(Check::NoOverflow { op: OverflowOp::Sub, left: zero, right: operand });
        }
        let (is_negative, negated) =
            (self.compare(CompareOp::SLt, operand, zero), self.binary(BinaryOp::Sub, zero, operand));
        self.select(is_negative, negated, operand)
    }

    fn saturating(&mut self, name: &str, left: Operand, right: Operand) -> Lower<Operand> {
        let ty = self.type_of(left);
        let outcome = self.with_overflow(name, left, right, false)?;
        let limit = match name {
            "uadd" => constant(ty, !0),
            "usub" => constant(ty, 0),
            _ => {
                let is_negative = self.compare(CompareOp::SLt, left, constant(ty, 0));
                self.select(is_negative, constant(ty, self.sign_bit(ty)), constant(ty, self.sign_bit(ty) - 1))
            }
        };
        Ok(self.select(outcome[1], limit, outcome[0]))
    }

    fn funnel_shift(&mut self, is_left: bool, high: Operand, low: Operand, amount: Operand) -> Operand {
        let ty = self.type_of(high);
        let width = u128::from(self.width_bits(ty));
        let amount = self.binary(BinaryOp::URem, amount, constant(ty, width));
        // The other half moves by `width - amount` in two steps, so that neither shifts by the whole width.
        let rest = self.binary(BinaryOp::Sub, constant(ty, width - 1), amount);
        let (toward, main, away, other) = if is_left {
            (BinaryOp::Shl, high, BinaryOp::LShr, low)
        } else {
            (BinaryOp::LShr, low, BinaryOp::Shl, high)
        };
        let main = self.binary(toward, main, amount);
        let other = self.binary(away, other, constant(ty, 1));
        let other = self.binary(away, other, rest);
        self.binary(BinaryOp::Or, main, other)
    }

    fn reverse_bits(&mut self, operand: Operand) -> Operand {
        let ty = self.type_of(operand);
        let width = u128::from(self.width_bits(ty));
        (0..width).fold(constant(ty, 0), |reversed, position| {
            let lowered = self.binary(BinaryOp::LShr, operand, constant(ty, position));
            let bit = self.binary(BinaryOp::And, lowered, constant(ty, 1));
            let raised = self.binary(BinaryOp::Shl, bit, constant(ty, width - 1 - position));
            self.binary(BinaryOp::Or, reversed, raised)
        })
    }

    fn bits(&mut self, operand: Operand) -> Operand {
        self.cast(CastOp::Reinterpret, operand, Type::Int(self.width_bits(self.type_of(operand)) as u8))
    }

    fn copy_sign(&mut self, magnitude: Operand, sign: Operand) -> Operand {
        let sign = self.bits(sign);
        let is_negative = self.compare(CompareOp::SLt, sign, constant(self.type_of(sign), 0));
        let positive = self.float_unary(FloatUnaryOp::Abs, magnitude);
        let negative = self.float_unary(FloatUnaryOp::Negate, positive);
        self.select(is_negative, negative, positive)
    }

    /// Each class is a range of encodings, so a union of classes is a few unsigned comparisons.
    fn is_in_classes(&mut self, operand: Operand, classes: Operand) -> Option<Operand> {
        let (Type::Float(format), classes) = (self.type_of(operand), bits_of(classes)?) else { return None };
        let integer_bit = u128::from(format == FloatFormat::Extended) << 63;
        let fraction_bits = format.width_bits() - 1 - format.exponent_bits();
        let bits = self.bits(operand);
        let ty = self.type_of(bits);
        let (sign, normal) = (self.sign_bit(ty), 1u128 << fraction_bits);
        let infinity = (sign - normal) | integer_bit;
        let quiet = infinity | (normal - integer_bit) >> 1;
        // By ascending magnitude: where a class starts, and its bit for positive and for negative numbers.
        let table =
            [(0, 6, 5), (1, 7, 4), (normal, 8, 3), (infinity, 9, 2), (infinity + 1, 0, 0), (quiet, 1, 1)];
        let mut ranges: Vec<(u128, u128)> = Vec::new();
        for base in [0, sign] {
            for (position, &(start, positive, negative)) in table.iter().enumerate() {
                let last = base + (table.get(position + 1).map_or(sign, |next| next.0) - 1);
                match ranges.last_mut() {
                    _ if classes >> if base == 0 { positive } else { negative } & 1 == 0 => {}
                    Some(range) if range.1 + 1 == base + start => range.1 = last,
                    _ => ranges.push((base + start, last)),
                }
            }
        }
        Some(ranges.into_iter().fold(constant(Type::BOOL, 0), |so_far, (first, last)| {
            let distance = self.binary(BinaryOp::Sub, bits, constant(ty, first));
            let is_inside = self.compare(CompareOp::ULe, distance, constant(ty, last - first));
            self.binary(BinaryOp::Or, so_far, is_inside)
        }))
    }
}
