//! Puts back into a translated file what clang has discarded, as checks and gaps.
//!
//! A folded fault becomes a check only if it is certain to be evaluated, in the initialiser of a variable.

use cinch_clang::{Diagnostic, Effect, Variable};
use cinch_csyntax::Lines;
use cinch_ir::{
    BlockId, Body, Check, FileId, Gap, Instruction, Kind, Module, Op, Place, SecondaryMap, Terminator,
};
use cinch_llvm::lower::{Context, add_initializer_function};

use crate::Options;
use crate::walk::{bodies, file_named, places};

/// By the starts of their names, the functions whose meaning goes beyond their arguments and results.
const UNMODELLED_FUNCTIONS: [(&str, &str); 4] = [
    ("omp_", "OpenMP"),
    ("MPI_", "MPI"),
    ("PMPI_", "MPI"),
    ("__builtin_", "a built-in function that clang lacks"),
];

pub fn restore(module: &mut Module, diagnostics: &[Diagnostic], context: &Context, options: &Options) {
    for diagnostic in diagnostics {
        restore_one(module, diagnostic, options);
    }
    if options.policies.finds_discarded {
        mark_unmodelled_calls(module, context);
    }
}

fn restore_one(
    module: &mut Module,
    Diagnostic { location, function, effect }: &Diagnostic,
    options: &Options,
) {
    let place =
        Place { file: file_named(module, &location.path), line: location.line, column: location.column };
    let scope = function.as_ref().map(|lines| (file_named(module, &lines.path), lines));
    let (gap, first_line) = match effect {
        Effect::Switch { .. } => return,
        Effect::BitVectors => return crate::strict::doubt_narrow_arithmetic(module),
        Effect::Gap { what, doubts_violations } => {
            let is_in_line =
                scope.is_some_and(|(file, lines)| file == place.file && lines.numbers.contains(&place.line));
            let gap = Gap { what: what.clone(), doubts_violations: *doubts_violations };
            (gap, is_in_line.then_some(place.line))
        }
        Effect::Fault { kind, message, is_conversion, initialized } => {
            let kind = Kind::from_name(kind).expect("cinch itself has named the kind");
            let op = Op::Check(Check::Folded { kind, message: message.clone() });
            let check = Instruction { op, place: Some(place) };
            // Where no gap is wanted, only a check that is beyond doubt is.
            let initialized = initialized
                .as_ref()
                .filter(|variable| options.policies.finds_discarded || variable.line == place.line);
            if is_checked(module, place, kind, *is_conversion)
                || initialized.is_some_and(|variable| check_initializer(module, variable, scope, check))
                || !options.policies.finds_discarded
            {
                return;
            }
            let what = format!("a fault in a constant expression that the compiler folds ({message})");
            (Gap::partial(what), None)
        }
    };
    let Some(scope) = scope else { return module.gaps.push((gap, Some(place))) };
    for body in bodies_within(module, scope) {
        let is_past = |at: Option<Place>| {
            first_line.is_none_or(|line| at.is_some_and(|at| at.file != place.file || at.line >= line))
        };
        insert_on_every_path(body, &Instruction { op: Op::Gap(gap.clone()), place: Some(place) }, is_past);
    }
}

/// There is none for a `static` function that nothing uses.
fn bodies_within<'m>(
    module: &'m mut Module,
    (file, lines): (FileId, &'m Lines),
) -> impl Iterator<Item = &'m mut Body> {
    bodies(&mut module.functions).filter(move |body| {
        let mut places = body.blocks.values().flat_map(places).flatten();
        places.any(|place| place.file == file && lines.numbers.contains(&place.line))
    })
}

/// Before the first instruction of each path whose place is past.
fn insert_on_every_path(body: &mut Body, instruction: &Instruction, is_past: impl Fn(Option<Place>) -> bool) {
    let (mut pending, mut seen) = (vec![BlockId::from_u32(0)], SecondaryMap::<BlockId, bool>::new());
    while let Some(id) = pending.pop() {
        if std::mem::replace(&mut seen[id], true) {
            continue;
        }
        let block = &mut body.blocks[id];
        let first = places(block).position(&is_past);
        match first {
            Some(position) => block.instructions.insert(position, instruction.clone()),
            None => pending.extend(block.terminator.successors()),
        }
    }
}

/// A warning about a conversion points at the operand, and its check at the conversion.
fn is_checked(module: &mut Module, fault: Place, kind: Kind, is_conversion: bool) -> bool {
    let mut instructions = bodies(&mut module.functions)
        .flat_map(|body| body.blocks.values())
        .flat_map(|block| &block.instructions);
    instructions.any(|instruction| match (&instruction.op, instruction.place) {
        (Op::Check(Check::FloatFits { .. }), Some(place)) if is_conversion => {
            (place.file, place.line) == (fault.file, fault.line)
        }
        (Op::Check(check), Some(place)) => place == fault && check.kind() == kind,
        _ => false,
    })
}

/// Whether the fault is dealt with.
fn check_initializer(
    module: &mut Module,
    variable: &Variable,
    scope: Option<(FileId, &Lines)>,
    check: Instruction,
) -> bool {
    let declares = |name: &Option<String>, place: Option<Place>| {
        name.as_ref() == Some(&variable.name) && place.is_some_and(|place| place.line == variable.line)
    };
    let is_global = module.globals.values().any(|global| declares(&global.source_name, global.place));
    let Some(scope) = scope.filter(|_| !is_global) else {
        // clang leaves out a constant whose uses it has all folded.
        if is_global || variable.is_used {
            add_initializer_function(module, vec![check], Terminator::Return(Vec::new()), None);
        }
        return true;
    };
    for body in bodies_within(module, scope) {
        let Some(local) = body.locals.values().find(|local| declares(&local.name, local.place)) else {
            continue;
        };
        // A constant initialiser is one store or copy, which stands at the variable's name.
        let initializes = |instruction: &Instruction| {
            matches!(instruction.op, Op::Store { .. } | Op::Copy { .. } | Op::Fill { .. })
                && instruction.place == local.place
        };
        for block in body.blocks.values_mut() {
            if let Some(position) = block.instructions.iter().position(initializes) {
                block.instructions.insert(position, check);
                return true;
            }
        }
    }
    false
}

fn mark_unmodelled_calls(module: &mut Module, context: &Context) {
    let mut gaps: SecondaryMap<_, Option<Gap>> = SecondaryMap::new();
    for (id, function) in module.functions.iter() {
        let name = function.name.as_str();
        if function.body.is_none()
            && !context.defined_elsewhere.contains(name)
            && let Some((_, subject)) = UNMODELLED_FUNCTIONS.iter().find(|(start, _)| name.starts_with(start))
        {
            gaps[id] = Some(Gap::doubtful(format!("{subject} (`{name}`)")));
        }
    }
    if gaps.is_empty() {
        return;
    }
    for block in bodies(&mut module.functions).flat_map(|body| body.blocks.values_mut()) {
        block.insert_before_each(|op| {
            let Op::Call(call) = op else { return None };
            gaps[call.direct_callee()?].clone().map(Op::Gap)
        });
    }
}
