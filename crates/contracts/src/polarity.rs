//! Whether a part of a condition helps the whole to hold, or hinders it.

use cinch_csyntax::expression::{ASSIGNMENTS, position};
use cinch_csyntax::{TokenTree, Tree};

const CONNECTIVES: [&str; 5] = ["&&", "||", "==>", "?", ":"];

/// Whether the tree at `at` is negated in the expression. Absent if it is used in another way than by logic.
pub fn is_negated(trees: &[Tree], at: usize, length: usize) -> Option<bool> {
    let (before, after) = (&trees[..at], &trees[at + length..]);
    let negations = before.iter().rev().take_while(|tree| tree.is("!")).count();
    let is_operand = [before[..at - negations].last(), after.first()]
        .iter()
        .flatten()
        .all(|next| next.is_any(&CONNECTIVES));
    let has = |trees: &[Tree], texts: &[&str]| position(trees, texts).is_some();
    let is_premise = has(after, &["==>"]);
    let is_logic = !(has(trees, &[",", ";", "<==>"]) || has(trees, &ASSIGNMENTS) || has(after, &["?"]));
    (is_operand && is_logic && !(is_premise && has(trees, &["?"])))
        .then_some((negations % 2 == 1) != is_premise)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_logic_gives_a_polarity() {
        for (text, expected) in [
            ("a && !!q || b", Some(false)),
            ("a ==> !q", Some(true)),
            ("q && a ==> b", Some(true)),
            ("a ? q : b", Some(false)),
            ("q ? a : b", None),
            ("q == a", None),
            ("a <==> b && q", None),
            ("x = a && q", None),
        ] {
            let trees = cinch_csyntax::parse(text);
            assert_eq!(is_negated(&trees, position(&trees, &["q"]).unwrap(), 1), expected, "{text}");
        }
    }
}
