//! Restores the faults that clang folds away, from its warnings.
//!
//! A fault becomes a check only if it is certain to be evaluated, in the initialiser of a variable that is
//! declared on its line. Any other is named in a warning: it may lie in an operand that is never evaluated.

use cinch_ir::{Check, Instruction, Kind, Module, Op, Place, SourceFile, Terminator, Warning};
use rustc_hash::FxHashSet;

use crate::clang::Diagnostic;
use crate::lower::add_initializer_function;

fn kind_of(warning: &Diagnostic) -> Option<Kind> {
    match warning.flag.as_str() {
        "integer-overflow" | "shift-overflow" | "shift-sign-overflow" | "shift-negative-value" => {
            Some(Kind::Overflow)
        }
        "literal-conversion" if warning.message.contains("out of range") => Some(Kind::Overflow),
        "shift-count-overflow" | "shift-count-negative" => Some(Kind::Shift),
        "division-by-zero" => Some(Kind::DivisionByZero),
        _ => None,
    }
}

pub fn restore_faults(module: &mut Module, warnings: &[Diagnostic]) {
    let faults: Vec<_> = warnings.iter().filter_map(|warning| Some((warning, kind_of(warning)?))).collect();
    if faults.is_empty() {
        return;
    }
    let blocks =
        module.functions.values().flat_map(|function| &function.body).flat_map(|body| body.blocks.values());
    let checked: FxHashSet<(Place, Kind)> = blocks
        .flat_map(|block| &block.instructions)
        .filter_map(|instruction| match &instruction.op {
            Op::Check(check) => Some((instruction.place?, check.kind())),
            _ => None,
        })
        .collect();
    for (warning, kind) in faults {
        let same = |path: &str| path.trim_start_matches("./") == warning.path.trim_start_matches("./");
        let known = module.files.iter().find(|file| same(&file.1.path)).map(|file| file.0);
        let file = known.unwrap_or_else(|| module.files.push(SourceFile { path: warning.path.clone() }));
        let place = Place { file, line: warning.line, column: warning.column };
        // A warning about a conversion points at the operand, and its check at the conversion.
        let is_checked = checked.contains(&(place, kind))
            || warning.flag == "literal-conversion"
                && checked
                    .iter()
                    .any(|&(other, other_kind)| same_line(Some(other), place) && other_kind == kind);
        if is_checked || module.warnings.iter().any(|named| named.place == Some(place)) {
            continue;
        }
        let check = Instruction {
            op: Op::Check(Check::Folded { kind, message: warning.message.clone() }),
            place: Some(place),
        };
        if !(is_surely_evaluated(warning) && add_to_initializer(module, check, place)) {
            let message = format!(
                "the compiler folded a constant expression, which is not checked: {}",
                warning.message
            );
            module.warnings.push(Warning { place: Some(place), message });
        }
    }
}

fn is_surely_evaluated(warning: &Diagnostic) -> bool {
    const MAY_SKIP: [&str; 9] =
        ["?", "&&", "||", "sizeof", "typeof", "_Generic", "__builtin", "enum", "case"];
    !warning.excerpt.is_empty() && !MAY_SKIP.iter().any(|text| warning.excerpt.contains(text))
}

fn same_line(declared: Option<Place>, fault: Place) -> bool {
    declared.is_some_and(|declared| (declared.file, declared.line) == (fault.file, fault.line))
}

fn add_to_initializer(module: &mut Module, check: Instruction, place: Place) -> bool {
    let mut has_code = false;
    for function in module.functions.values_mut() {
        let Some(body) = &mut function.body else { continue };
        has_code |= same_line(function.place, place);
        for block in body.blocks.values_mut() {
            let is_code =
                |instruction: &&Instruction| !matches!(instruction.op, Op::Check(Check::Folded { .. }));
            has_code |= block
                .instructions
                .iter()
                .filter(is_code)
                .any(|instruction| same_line(instruction.place, place));
            // A constant initialiser is one store or copy, which stands at the variable's name.
            let initializes = |instruction: &Instruction| {
                matches!(instruction.op, Op::Store { .. } | Op::Copy { .. } | Op::Fill { .. })
                    && same_line(instruction.place, place)
                    && instruction.place < Some(place)
                    && body
                        .locals
                        .values()
                        .any(|local| local.name.is_some() && local.place == instruction.place)
            };
            let is_last_on_line = |position: usize| {
                !same_line(block.terminator_place, place)
                    && !block.instructions[position + 1..].iter().any(|later| same_line(later.place, place))
            };
            if let Some(position) =
                block.instructions.iter().rposition(initializes).filter(|&found| is_last_on_line(found))
            {
                block.instructions.insert(position, check);
                return true;
            }
        }
    }
    let is_global = !has_code
        && module
            .globals
            .values()
            .any(|global| global.source_name.is_some() && same_line(global.place, place));
    if is_global {
        add_initializer_function(module, vec![check], Terminator::Return(Vec::new()), None);
    }
    is_global
}
