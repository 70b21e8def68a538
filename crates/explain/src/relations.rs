//! Spells a linear relation among a function's variables.

use cinch_ir::invariants::{Holder, Relation, Variable};
use cinch_ir::{Body, CType, Module, bare};

/// A bound beyond this mostly restates a type or a limit on sizes.
const LARGEST_CONSTANT: i128 = 1 << 30;

/// Absent if C's name would mean another variable or another number.
fn name_of<'b>(module: &Module, body: &'b Body, variable: Variable) -> Option<&'b str> {
    let Holder::Local(local) = variable.holder else { return None };
    let (name, ty) = (body.locals[local].name.as_deref()?, bare(module, body.locals[local].ty?));
    matches!(*ty, CType::Integer { signedness, .. } if signedness == variable.signedness).then_some(name)
}

/// Also yields it as a condition in which nothing overflows, if C can state it so.
pub fn spell_relation(module: &Module, body: &Body, relation: &Relation) -> Option<(String, Option<String>)> {
    let Relation { terms, constant, is_equation } = relation;
    let named = terms.iter().map(|&(variable, factor)| Some((name_of(module, body, variable)?, factor)));
    let named = named.collect::<Option<Vec<_>>>().filter(|_| constant.abs() <= LARGEST_CONSTANT)?;
    let spell = |suffix: &str| {
        let side = |sign: i64| {
            let own = named.iter().filter(|term| term.1.signum() == sign);
            let terms: Vec<String> = own
                .map(|(name, factor)| match (factor.abs(), suffix) {
                    (1, "") => (*name).to_owned(),
                    (factor, _) => format!("{factor}{suffix} * {name}"),
                })
                .collect();
            terms.join(" + ")
        };
        let (more, less, operator) =
            (side(1), side(-1), |inequality| if *is_equation { "==" } else { inequality });
        match (more.is_empty(), less.is_empty(), *constant) {
            (true, ..) => format!("{less} {} {constant}", operator("<=")),
            (_, true, _) => format!("{more} {} {}", operator(">="), -constant),
            (.., 0) => format!("{less} {} {more}", operator("<=")),
            (.., -1) if !is_equation => format!("{less} < {more}"),
            (.., ..0) => format!("{less} + {} {} {more}", -constant, operator("<=")),
            (.., 1..) => format!("{less} {} {more} + {constant}", operator("<=")),
        }
    };
    let is_unique =
        |name: &str| body.locals.values().filter(|local| local.name.as_deref() == Some(name)).count() == 1;
    let kind_of = |variable: &Variable| (variable.width_bits, variable.signedness);
    let is_comparison = match terms[..] {
        [(_, 1 | -1)] => true,
        [(left, own @ (1 | -1)), (right, other)] => {
            own == -other
                && kind_of(&left) == kind_of(&right)
                && (*constant == 0 || *constant == -1 && !is_equation)
        }
        _ => false,
    };
    let is_narrow =
        terms.iter().all(|(variable, factor)| variable.width_bits <= 32 && factor.abs() <= 1 << 16);
    let exact = if is_comparison { Some(spell("")) } else { is_narrow.then(|| spell("LL")) };
    Some((spell(""), exact.filter(|_| named.iter().all(|term| is_unique(term.0)))))
}
