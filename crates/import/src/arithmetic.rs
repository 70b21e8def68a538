//! The integer expressions in build files: the shell's `$((…))`, and Python's in `Makefile.json`.

use cinch_csyntax::expression::{bare, items, position};
use cinch_csyntax::{TokenTree, Tree};

/// The loosest come first.
const LEVELS: [&[&str]; 3] = [&["==", "!=", "<", "<=", ">", ">="], &["+", "-"], &["*", "/", "%"]];
const MOST_BYTES: usize = 1024;

/// Absent if it is malformed or overflows.
pub fn evaluate(text: &str) -> Option<i64> {
    let text = Some(text.trim()).filter(|text| text.len() <= MOST_BYTES)?;
    value(&cinch_csyntax::parse(text))
}

fn value(trees: &[Tree]) -> Option<i64> {
    let trees = bare(trees);
    if let Some((test, other)) = position(trees, &["if"]).zip(position(trees, &["else"])) {
        let holds = value(trees.get(test + 1..other)?)? != 0;
        return value(if holds { &trees[..test] } else { &trees[other + 1..] });
    }
    let ends_operand = |tree: &Tree| tree.is_number() || tree.is("(");
    let last_of = |level: &[&str]| {
        (1..trees.len()).rfind(|&at| trees[at].is_any(level) && ends_operand(&trees[at - 1]))
    };
    if let Some(at) = LEVELS.into_iter().find_map(last_of) {
        return apply(trees[at].text, value(&trees[..at])?, value(&trees[at + 1..])?);
    }
    match trees {
        [number] => number.text.parse().ok(),
        [sign, rest @ ..] if sign.is("-") => value(rest)?.checked_neg(),
        [function, arguments] => {
            let values: Vec<i64> =
                items(arguments.inside("(")?).into_iter().map(value).collect::<Option<_>>()?;
            match function.text {
                "min" => values.into_iter().min(),
                "max" => values.into_iter().max(),
                _ => None,
            }
        }
        _ => None,
    }
}

fn apply(operator: &str, left: i64, right: i64) -> Option<i64> {
    match operator {
        "+" => left.checked_add(right),
        "-" => left.checked_sub(right),
        "*" => left.checked_mul(right),
        // The two languages round a negative quotient differently.
        "/" | "%" if left < 0 || right <= 0 => None,
        "/" => Some(left / right),
        "%" => Some(left % right),
        "==" => Some((left == right).into()),
        "!=" => Some((left != right).into()),
        "<" => Some((left < right).into()),
        "<=" => Some((left <= right).into()),
        ">" => Some((left > right).into()),
        _ => Some((left >= right).into()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn both_languages_are_read_and_nothing_else_is() {
        let texts =
            ["(9 + 1) / 4 - -1", "1 if 3 <= 2 else max(2, min(7, 5 + 1))", "1 / 0", "open(1)", "else if", ""];
        assert_eq!(texts.map(evaluate), [Some(3), Some(6), None, None, None, None]);
    }
}
