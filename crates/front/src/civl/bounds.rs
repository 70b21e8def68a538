//! Finds the limits that a condition puts on a variable.

use super::tree::{Tree, bare, mentions, position};

/// They bind more loosely than `&&`, or take all that follows them.
const LOOSE: [&str; 7] = ["||", "=>", "?", ",", "=", "$forall", "$exists"];
/// They bind at least as loosely as a comparison, and more tightly than `&&`.
const COMPARING: [&str; 9] = ["<", "<=", ">", ">=", "==", "!=", "&", "^", "|"];

pub type Expression<'t> = &'t [Tree];

/// What must all hold for the expression to.
pub fn conjuncts(expression: Expression<'_>) -> Vec<Expression<'_>> {
    let expression = bare(expression);
    let (head, tail) = expression.split_at(position(expression, &LOOSE).unwrap_or(expression.len()));
    if !tail.first().is_none_or(|next| next.text.starts_with('$')) || position(head, &["&&"]).is_none() {
        return vec![expression];
    }
    let mut parts: Vec<_> = head.split(|tree| tree.is("&&")).collect();
    if !tail.is_empty() {
        parts.pop();
    }
    parts.into_iter().flat_map(conjuncts).collect()
}

/// The `A` of `A => B`.
pub fn premise(expression: Expression<'_>) -> Option<Expression<'_>> {
    let expression = bare(expression);
    let arrow = position(expression, &["=>", "$forall", "$exists"]).filter(|&at| expression[at].is("=>"))?;
    position(expression, &["?", ",", "="]).is_none().then_some(&expression[..arrow])
}

/// A lower and an upper limit, which the variable may or may not reach. Neither mentions a name in `later`,
/// but `i < j` gives `i` the upper limit of `j`.
pub fn limits<'t>(
    variable: &Tree,
    conjuncts: &[Expression<'t>],
    later: &[&Tree],
) -> (Option<Expression<'t>>, Option<Expression<'t>>) {
    (limit(variable, '>', conjuncts, later), limit(variable, '<', conjuncts, later))
}

fn limit<'t>(
    variable: &Tree,
    side: char,
    conjuncts: &[Expression<'t>],
    later: &[&Tree],
) -> Option<Expression<'t>> {
    let unknown: Vec<&str> = later.iter().chain([&variable]).map(|name| &*name.text).collect();
    let mut reached = vec![variable];
    for next in 0.. {
        let current = *reached.get(next)?;
        for found in conjuncts.iter().filter_map(|conjunct| compared_with(conjunct, current, side)) {
            match bare(found) {
                _ if !mentions(found, &unknown) => return Some(found),
                [name] if !reached.iter().any(|known| known.is(&name.text)) => reached.push(name),
                _ => {}
            }
        }
    }
    None
}

/// The `limit` of `variable < limit`, `limit >= variable` and the like, if `side` is `<`.
fn compared_with<'t>(conjunct: Expression<'t>, variable: &Tree, side: char) -> Option<Expression<'t>> {
    let at = position(conjunct, &COMPARING)?;
    let (left, operator, right) = (&conjunct[..at], &conjunct[at], &conjunct[at + 1..]);
    if position(conjunct, &LOOSE).is_some()
        || position(right, &COMPARING).is_some()
        || at == 0
        || right.is_empty()
    {
        return None;
    }
    let (is_equality, is_order) = (operator.is("=="), operator.text.starts_with(['<', '>']));
    let is_variable = |operand| matches!(bare(operand), [only] if only.is(&variable.text));
    if is_variable(left) {
        (is_equality || operator.text.starts_with(side)).then_some(right)
    } else {
        (is_variable(right) && (is_equality || is_order && !operator.text.starts_with(side))).then_some(left)
    }
}
