//! Finds the bounds that a quantifier's body puts on its variable.

use super::logic::Quantifier;
use super::tokens::Tree;

type Expression<'e> = &'e [Tree<'e>];

/// They bind more loosely than `&&`.
const LOOSE: [&str; 5] = ["||", "==>", "?", ",", "="];
/// They bind at least as loosely as a comparison, and more tightly than `&&`.
const COMPARING: [&str; 9] = ["<", "<=", ">", ">=", "==", "!=", "&", "^", "|"];

/// The body decides nothing unless all of `conditions` and `bounds` hold.
#[derive(Default)]
pub struct Range<'e> {
    /// They come first, and do not mention the variable.
    pub conditions: Vec<Expression<'e>>,
    pub bounds: Vec<Expression<'e>>,
    /// The first lower limit, and whether it is excluded.
    pub lower: Option<(Expression<'e>, bool)>,
}

/// Absent if the variable has no upper bound.
pub fn find<'e>(quantifier: Quantifier, variable: &str, body: Expression<'e>) -> Option<Range<'e>> {
    let guard = match quantifier {
        Quantifier::ForAll => premise(body)?,
        Quantifier::Exists => body,
    };
    let (mut range, mut has_upper) = (Range::default(), false);
    for conjunct in conjuncts(guard) {
        if range.bounds.is_empty() && !mentions(conjunct, variable) {
            range.conditions.push(conjunct);
            continue;
        }
        let Some((operator, limit)) = bound(conjunct, variable) else { break };
        range.bounds.push(conjunct);
        if operator.starts_with('<') {
            has_upper = true;
        } else {
            range.lower.get_or_insert((limit, operator == ">"));
        }
    }
    has_upper.then_some(range)
}

fn position(expression: Expression, operators: &[&str]) -> Option<usize> {
    expression.iter().position(|tree| operators.contains(&tree.text))
}

fn mentions(expression: Expression, variable: &str) -> bool {
    expression.iter().any(|tree| tree.mentions(variable))
}

fn bare<'e>(mut expression: Expression<'e>) -> Expression<'e> {
    while let [only] = expression
        && let Some(inner) = only.inside("(")
    {
        expression = inner;
    }
    expression
}

/// The `A` of `A ==> B` or `!(A) || B`.
fn premise<'e>(body: Expression<'e>) -> Option<Expression<'e>> {
    let body = bare(body);
    if position(body, &["?", ",", "="]).is_some() {
        return None;
    }
    match (position(body, &["==>"]), body) {
        (Some(arrow), _) => Some(&body[..arrow]),
        (None, [not, negated, or, ..]) if (not.text, or.text) == ("!", "||") => negated.inside("("),
        (None, _) => None,
    }
}

fn conjuncts<'e>(expression: Expression<'e>) -> Vec<Expression<'e>> {
    let expression = bare(expression);
    if position(expression, &LOOSE).is_some() || position(expression, &["&&"]).is_none() {
        return vec![expression];
    }
    expression.split(|tree| tree.text == "&&").flat_map(conjuncts).collect()
}

/// Reads a comparison as `variable OPERATOR limit`.
fn bound<'e>(conjunct: Expression<'e>, variable: &str) -> Option<(&'e str, Expression<'e>)> {
    let at = position(conjunct, &COMPARING)?;
    let (left, operator, right) = (&conjunct[..at], conjunct[at].text, &conjunct[at + 1..]);
    if position(conjunct, &LOOSE).is_some() || position(right, &COMPARING).is_some() {
        return None;
    }
    let mirrored = match operator {
        "<" => ">",
        "<=" => ">=",
        ">" => "<",
        ">=" => "<=",
        _ => return None,
    };
    let is_variable = |side| matches!(bare(side), [only] if only.text == variable);
    let found =
        if is_variable(left) { (operator, right) } else { is_variable(right).then_some((mirrored, left))? };
    (!mentions(found.1, variable)).then_some(found)
}
