//! `goto-cc` compares structures with `==`, by their bytes, and assigns to those that have a `const` member.

use cinch_csyntax::expression::ASSIGNMENTS;
use cinch_csyntax::{Edit, Level, Preprocessed, TokenTree, Tree};

use crate::messages::{self, quoted};

/// What binds less tightly than `==`, besides the assignments.
const LOOSER: [&str; 13] = ["&&", "||", "|", "^", "?", ":", ",", ";", "{", "return", "else", "==", "!="];

pub fn may_explain(errors: &str) -> bool {
    let is_aggregate = |name: &str| name.starts_with("struct ") || name.starts_with("union ");
    messages::errors(errors).any(|error| quoted(error.text).any(is_aggregate) || error.text.contains("const"))
}

/// The errors are those for this very text, so that their columns hold.
pub fn spell_out(text: &str, errors: &str) -> String {
    let text = Preprocessed::new(text);
    let offsets = messages::errors(errors)
        .filter_map(|error| error.location)
        .flat_map(|at| text.offsets(&at).collect::<Vec<_>>());
    let mut edits: Vec<Edit> =
        offsets.filter_map(|offset| edit_at(&text, *text.levels(offset).last()?)).collect();
    edits.dedup_by(|later, earlier| later.0.start < earlier.0.end);
    text.edited(&edits)
}

fn edit_at(text: &Preprocessed, level: Level) -> Option<Edit> {
    let (operator, before, after) = (level.tree(), level.before(), &level.onward()[1..]);
    let ends = |tree: &Tree| tree.is_any(&LOOSER) || tree.is_any(&ASSIGNMENTS);
    let follows_keyword = |at: usize| at > 0 && before[at - 1].is_any(&["if", "while", "for"]);
    let start =
        (0..before.len()).rfind(|&at| ends(&before[at]) || follows_keyword(at)).map_or(0, |at| at + 1);
    let (left, right) = (&before[start..], &after[..after.iter().position(ends).unwrap_or(after.len())]);
    let (first, last) = (text.start(left.first()?), text.end(right.last()?));
    let (left, right) = (&text.text[first..text.start(operator)], &text.text[text.end(operator)..last]);
    // The conditional keeps two different types an error.
    let copy = |own| format!("(__typeof__(0 ? ({left}) : ({right}))[1]){{{own}}}");
    let spelt = match operator.text {
        _ if text.text[first..last].contains('\n') => return None,
        "=" => format!("__builtin_memcpy((void *)&({left}), {}, sizeof({left}))", copy(right)),
        "==" | "!=" => {
            format!("(__builtin_memcmp({}, {}, sizeof({left})) {} 0)", copy(left), copy(right), operator.text)
        }
        _ => return None,
    };
    Some((first..last, spelt))
}
