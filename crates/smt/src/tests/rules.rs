//! For each rule: it fires and gives the expected term, Z3 proves that equal, and a near miss is left alone.

use super::generator::Expressions;
use super::z3;
use crate::node::Kind;
use crate::*;

/// An expression, what it becomes, and a near miss, in prefix notation.
///
/// `x`, `y` and `z` have 16 bits, `b` and `e` have 8, and `c` and `d` are conditions. A number has 16 bits,
/// or those after its colon. `zext` and `sext` extend to the width after theirs, and `bits:low:width`
/// extracts.
fn example(rule: Rule) -> [&'static str; 3] {
    match rule {
        Rule::Fold => ["ULt zext:16 b 256", "1:1", "ULt x 256"],
        Rule::LinearSum => ["Sub Add x Mul y 4 x", "Mul y 4", "Sub Add x y z"],
        Rule::ShiftByConstant => ["Shl x 2", "Mul x 4", "Shl x y"],
        Rule::DivideByPowerOfTwo => ["URem x 8", "And x 7", "SRem x 8"],
        Rule::DivideNonNegative => ["SDiv zext:16 b 3", "UDiv zext:16 b 3", "SDiv sext:16 b 3"],
        Rule::DivideNarrow => [
            "SRem sext:8 bits:0:4 b sext:8 bits:0:4 e",
            "sext:8 SRem sext:5 bits:0:4 b sext:5 bits:0:4 e",
            "SRem sext:8 bits:0:4 b e",
        ],
        Rule::BitwiseSelf => ["Or x x", "x", "Or x y"],
        Rule::BitwiseNeutral => ["And zext:16 b 255", "zext:16 b", "And zext:16 b 127"],
        Rule::BitwiseConstants => ["And And x 12 6", "And x 4", "And Or x 12 6"],
        Rule::BitwiseRepeat => ["Xor Xor x y y", "x", "Xor Or x y y"],
        Rule::BitwiseOfConditions => ["And zext:16 c zext:16 d", "zext:16 And c d", "And zext:16 c x"],
        Rule::IteTrivial => ["ite c x x", "x", "ite c x y"],
        Rule::IteNegated => ["ite Xor c 1:1 x y", "ite c y x", "ite Xor c d x y"],
        Rule::IteNested => ["ite c ite c x y z", "ite c x z", "ite c ite d x y z"],
        Rule::IteBoolean => ["ite c d 0:1", "And c d", "ite c x 0"],
        Rule::IteOfConstants => ["Eq ite c 5 7 5", "c", "Eq ite c 5 x 5"],
        Rule::ExtractThrough => ["bits:8:8 concat b e", "b", "bits:8:8 Add x y"],
        Rule::ConcatAdjacent => ["concat bits:8:8 x bits:0:8 x", "x", "concat bits:0:8 x bits:8:8 x"],
        Rule::ConcatKnownBits => {
            ["concat bits:8:8 Mul x 256 0:8", "Mul x 256", "concat bits:8:8 Mul x 128 0:8"]
        }
        Rule::ConcatSign => ["concat bits:7:1 b b", "sext:9 b", "concat bits:6:1 b b"],
        Rule::ExtendSimplify => ["sext:32 zext:16 b", "zext:32 b", "zext:32 sext:16 b"],
        Rule::CompareSelf => ["SLe x x", "1:1", "SLe x y"],
        Rule::CompareExtended => ["SLt zext:16 b zext:16 e", "ULt b e", "SLt zext:16 b sext:16 e"],
        Rule::CompareBit => ["Ne c 0:1", "c", "Ne c d"],
        Rule::EqualLinear => ["Eq Add Mul x 3 1 7", "Eq x 2", "Eq Mul x 2 6"],
        Rule::EqualXor => ["Eq Xor x y 0", "Eq x y", "Eq Xor x y 1"],
        Rule::OverflowOfSquare => ["SignedMul x x", "ULt 362 Add x 181", "SignedMul x y"],
        Rule::OverflowByConstant => ["SignedAdd x 2", "SLt 32765 x", "SignedAdd x y"],
        Rule::FloatCompareSelf => ["float:Lt x x", "0:1", "float:Lt x y"],
        Rule::FloatCompareWidened => {
            ["float:Le widen x 1065353216:32", "float:Le x 15360", "float:Le widen x 1065353217:32"]
        }
    }
}

fn named<T: Copy + std::fmt::Debug>(all: &[T], name: &str) -> Option<T> {
    all.iter().copied().find(|item| format!("{item:?}") == name)
}

fn parse<'a>(made: &mut Expressions, words: &mut impl Iterator<Item = &'a str>) -> TermId {
    let parts: Vec<&str> = words.next().unwrap().split(':').collect();
    let number = |at: usize| parts.get(at).map_or(16, |part| part.parse::<u32>().unwrap());
    let variable = |name: &str| Kind::Variable(Symbol(name.as_bytes()[0].into()));
    match parts[0] {
        name @ ("x" | "y" | "z") => return made.push(variable(name), 16),
        name @ ("b" | "e") => return made.push(variable(name), 8),
        name @ ("c" | "d") => return made.push(variable(name), 1),
        name if name.starts_with(char::is_numeric) => {
            return made.push(Kind::Constant(number(0).into()), number(1));
        }
        _ => {}
    }
    let a = parse(made, words);
    let (kind, width) = match parts[0] {
        "zext" => (Kind::Concat(made.push(Kind::Constant(0), number(1) - made.width(a)), a), number(1)),
        "sext" => (Kind::SignExtend(a), number(1)),
        "bits" => (Kind::Extract(a, number(1)), number(2)),
        "widen" => (
            Kind::Convert(Conversion::FloatToFloat { from: FloatFormat::Half, to: FloatFormat::Single }, a),
            32,
        ),
        name => {
            let b = parse(made, words);
            let format = if made.width(a) == 16 { FloatFormat::Half } else { FloatFormat::Single };
            match name {
                "ite" => (Kind::Ite(a, b, parse(made, words)), made.width(b)),
                "concat" => (Kind::Concat(a, b), made.width(a) + made.width(b)),
                "float" => {
                    (Kind::FloatCompare(named(&FloatCompareOp::ALL, parts[1]).unwrap(), format, a, b), 1)
                }
                _ => (named(&BinaryOp::ALL, name).map(|op| (Kind::Binary(op, a, b), made.width(a))))
                    .or(named(&CompareOp::ALL, name).map(|op| (Kind::Compare(op, a, b), 1)))
                    .or(named(&OverflowOp::ALL, name).map(|op| (Kind::Overflows(op, a, b), 1)))
                    .unwrap(),
            }
        }
    };
    made.push(kind, width)
}

#[test]
fn each_rule_fires_is_right_and_spares_a_near_miss() {
    let claims = Rule::ALL.map(|rule| {
        let [before, after, near_miss] = example(rule);
        let made = &mut Expressions::default();
        parse(made, &mut near_miss.split(' '));
        assert_eq!(made.terms.firings(rule), 0, "{rule:?} fires on {near_miss}");
        let rewritten = parse(made, &mut before.split(' '));
        assert_ne!(made.terms.firings(rule), 0, "{rule:?} does not fire on {before}");
        let expected = parse(made, &mut after.split(' '));
        assert_eq!(made.term(rewritten), made.term(expected), "{before} does not become {after}");
        (made.difference(rewritten), false)
    });
    z3::confirm(&claims);
}
