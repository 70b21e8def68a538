//! Finishes the checks that are off by default in a translated file, and obeys its `#pragma CPROVER check`.

use cinch_clang::{Diagnostic, Effect};
use cinch_ir::{
    BinaryOp, Check, Constant, Gap, Instruction, Kind, KindSet, Module, Op, Operand, Place, Symbol, Type,
};
use rustc_hash::FxHashSet;

use crate::walk::{bodies, file_named};

/// `asked` has the kinds that are on where no pragma speaks.
pub fn settle(module: &mut Module, diagnostics: &[Diagnostic], asked: KindSet) {
    let mut switches = Vec::new();
    for diagnostic in diagnostics {
        if let Effect::Switch { kind, is_on, lines } = &diagnostic.effect {
            switches.push((kind.as_str(), file_named(module, &lines.path), &lines.numbers, *is_on));
        }
    }
    if switches.is_empty() && asked == KindSet::default() {
        return;
    }
    check_constant_pointers(module);
    let covers_both = asked.contains(Kind::PointerArithmetic);
    let is_on = |kind: Kind, place: Option<Place>| {
        let is_here = |own: &&(&str, _, &std::ops::RangeInclusive<u32>, bool)| {
            own.0 == kind.name()
                && place.is_some_and(|place| place.file == own.1 && own.2.contains(&place.line))
        };
        let is_asked = !Kind::STRICT.contains(&kind)
            || asked.contains(kind)
            || kind == Kind::UnrelatedPointers && covers_both;
        switches.iter().find(is_here).map_or(is_asked, |own| own.3)
    };
    for block in bodies(&mut module.functions).flat_map(|body| body.blocks.values_mut()) {
        block.instructions.retain_mut(|Instruction { op, place }| {
            let Op::Check(check) = op else { return true };
            let stays = is_on(check.kind(), *place);
            if let Check::Holds { kind: kind @ Kind::UnrelatedPointers, .. } = check {
                *kind = if covers_both { Kind::PointerArithmetic } else { *kind };
            }
            stays
        });
    }
}

/// clang has folded the arithmetic that gave them.
fn check_constant_pointers(module: &mut Module) {
    let is_outside = |operand: &Operand| match *operand {
        Operand::Constant(Constant::Address { symbol: Symbol::Global(id), offset }) => {
            module.globals[id].size_bytes.is_some_and(|size| size > 0 && offset as u64 > size)
        }
        _ => false,
    };
    for block in bodies(&mut module.functions).flat_map(|body| body.blocks.values_mut()) {
        block.insert_before_each(|op| {
            let mut has_one = false;
            op.for_each_escaping_operand(|operand| has_one |= is_outside(&operand));
            let message = "the pointer that is computed lies outside its object".into();
            has_one.then_some(Op::Check(Check::Folded { kind: Kind::PointerArithmetic, message }))
        });
    }
}

/// CBMC promotes a narrow bit-vector to `int` before arithmetic, and C's `_BitInt` is not promoted. The two agree on a
/// result that is only stored.
pub fn doubt_narrow_arithmetic(module: &mut Module) {
    for body in bodies(&mut module.functions) {
        let mut used = FxHashSet::default();
        body.ops()
            .filter(|op| !matches!(op, Op::Store { .. }))
            .for_each(|op| op.for_each_operand(|&operand| _ = used.insert(operand)));
        body.blocks
            .values()
            .for_each(|block| block.for_each_edge_operand(|&operand| _ = used.insert(operand)));
        for block in body.blocks.values_mut() {
            block.insert_before_each(|op| {
                let Op::Binary {
                    result,
                    op: BinaryOp::Add | BinaryOp::Sub | BinaryOp::Mul | BinaryOp::Shl | BinaryOp::Xor,
                    ..
                } = *op
                else {
                    return None;
                };
                let differs =
                    matches!(body.values[result], Type::Int(2..32)) && used.contains(&Operand::Value(result));
                differs.then(|| {
                    Op::Gap(Gap::doubtful(
                        "arithmetic between two `__CPROVER_bitvector` values that are narrower than `int`",
                    ))
                })
            });
        }
    }
}
