//! Integer operations on numbers that came from `sizeof`.

use cinch_ir::Signedness;
use cinch_smt::{BinaryOp, CompareOp};

use super::{Formula, WIDE};
use crate::domain::Domain;
use crate::halt::Step;
use crate::machine::Machine;
use crate::value::{Origin, Value};

impl<D: Domain> Machine<'_, D> {
    #[inline(always)]
    pub(crate) fn involves_sizes(&self, left: &Value<D>, right: &Value<D>) -> bool {
        self.semantics.portable_sizes && (self.is_from_sizeof(left) || self.is_from_sizeof(right))
    }

    fn native(&self, value: Value<D>) -> Value<D> {
        if self.is_from_sizeof(&value) { Value { origin: Origin::NONE, ..value } } else { value }
    }

    /// The IR does not say whether a sum or a product is signed. In C a number as wide as `size_t` is taken as
    /// one. In CIVL-C no conversion changes a number.
    pub(super) fn usual_signedness(&self, width: u32) -> Signedness {
        if width < self.pointer_bits || self.sizes_are_compared() {
            Signedness::Signed
        } else {
            Signedness::Unsigned
        }
    }

    pub(super) fn formula_of(
        &mut self,
        value: &Value<D>,
        width: u32,
        signedness: Signedness,
    ) -> Step<Formula<D::Word>> {
        if let Some(number) = value.origin.formula() {
            return Ok(self.sizes.formulas.get(number).clone());
        }
        let bits = self.number(value)?;
        let rest = match signedness {
            Signedness::Signed => self.domain.sign_extend(width, WIDE, bits),
            Signedness::Unsigned => self.domain.zero_extend(width, WIDE, bits),
        };
        Ok(Formula { is_exact: !self.is_from_sizeof(value), ..Formula::number(rest) })
    }

    /// Gives the native result of a binary operation its formula. `compute` makes that result.
    #[inline(never)]
    pub(crate) fn operate_on_sizes(
        &mut self,
        op: BinaryOp,
        (width, right_width): (u32, u32),
        (left, right): (Value<D>, Value<D>),
        compute: impl FnOnce(&mut Self, Value<D>, Value<D>) -> Step<Value<D>>,
    ) -> Step<Value<D>> {
        use BinaryOp::{AShr, Add, And, LShr, Mul, Or, SDiv, SRem, Shl, Sub, UDiv, URem, Xor};
        let result = compute(self, self.native(left), self.native(right))?;
        // The library takes a size apart only to print it or to count native bytes.
        let is_followed = matches!(op, Add | Sub | Mul) || !self.state.frame.code.in_runtime;
        if !is_followed || !result.is_plain() {
            return Ok(result);
        }
        let signedness = match op {
            UDiv | URem | LShr => Signedness::Unsigned,
            SDiv | SRem | AShr | And | Or | Xor => Signedness::Signed,
            Add | Sub | Mul | Shl => self.usual_signedness(width),
        };
        let left = self.formula_of(&left, width, signedness)?;
        let right = self.formula_of(&right, right_width, signedness)?;
        let formula = match op {
            Add | Sub => left.combined(&mut self.domain, op, &right),
            Mul => self.product(&left, &right),
            UDiv | SDiv => self.quotient(&left, &right),
            URem | SRem => {
                let quotient = self.quotient(&left, &right);
                let covered = self.product(&right, &quotient);
                left.combined(&mut self.domain, Sub, &covered)
            }
            Shl => {
                let factor = self.opaque(Shl, &Formula::number(D::small(1)), &right);
                self.product(&left, &factor)
            }
            LShr | AShr => self.opaque(AShr, &left, &right),
            And | Or | Xor => self.opaque(op, &left, &right),
        };
        self.work += 10;
        self.with_formula(result.bits, Formula { is_exact: left.is_exact && right.is_exact, ..formula })
    }

    fn opaque(
        &mut self,
        op: BinaryOp,
        left: &Formula<D::Word>,
        right: &Formula<D::Word>,
    ) -> Formula<D::Word> {
        let (first, second) = (self.evaluate(left), self.evaluate(right));
        let word = self.domain.binary(op, WIDE, first, second);
        Formula::number(word).hiding(left.unknowns().chain(right.unknowns()))
    }

    fn product(&mut self, left: &Formula<D::Word>, right: &Formula<D::Word>) -> Formula<D::Word> {
        let (kept, factor) = if left.terms.is_empty() { (right, left) } else { (left, right) };
        let word = self.evaluate(factor);
        kept.scaled(&mut self.domain, BinaryOp::Mul, word).hiding(factor.unknowns())
    }

    fn quotient(&mut self, left: &Formula<D::Word>, right: &Formula<D::Word>) -> Formula<D::Word> {
        // The size of an array by that of its element.
        if let (Some(above), Some(below)) = (left.as_multiple::<D>(), right.as_multiple::<D>())
            && above.0 == below.0
        {
            let count = self.domain.binary(BinaryOp::SDiv, WIDE, above.1, below.1);
            return Formula::number(count).hiding(left.hidden.iter().chain(&right.hidden).copied());
        }
        let divides_evenly = |divisor: u64| {
            left.words().all(|(_, word)| D::as_small(word).is_some_and(|word| word.is_multiple_of(divisor)))
        };
        if right.is_fixed() && D::as_small(right.rest).is_some_and(divides_evenly) {
            return left.scaled(&mut self.domain, BinaryOp::SDiv, right.rest);
        }
        self.opaque(BinaryOp::SDiv, left, right)
    }

    #[inline(never)]
    pub(crate) fn compare_sizes(
        &mut self,
        op: CompareOp,
        width: u32,
        left: Value<D>,
        right: Value<D>,
    ) -> Step<Value<D>> {
        let (first, second) = (self.native(left), self.native(right));
        // The library compares a size with native ones, before it copies that many bytes.
        if self.sizes_are_compared()
            && !self.state.frame.code.in_runtime
            && first.is_plain()
            && second.is_plain()
        {
            let (op, signedness) = match op {
                CompareOp::ULt => (CompareOp::SLt, Signedness::Unsigned),
                CompareOp::ULe => (CompareOp::SLe, Signedness::Unsigned),
                _ => (op, Signedness::Signed),
            };
            let left = self.formula_of(&left, width, signedness)?;
            let right = self.formula_of(&right, width, signedness)?;
            let difference = left.combined(&mut self.domain, BinaryOp::Sub, &right);
            if difference.is_exact {
                if !difference.is_fixed() {
                    self.note_bounded_sizes();
                    self.note_sizes(difference.unknowns());
                }
                let difference = self.evaluate(&difference);
                return Ok(Value::number(self.domain.compare(op, WIDE, difference, D::ZERO)));
            }
        }
        self.compare(op, width, first, second)
    }
}
