//! Rewrites CBMC's logic as C: `==>`, `__CPROVER_forall` and `__CPROVER_exists`, which no macro can express.
//!
//! A quantifier becomes a loop over the range that its body states. An arbitrary value then checks that the
//! loop missed none within the bounds, so a limit that C converts in a surprising way gives `unknown`, never a
//! wrong answer.

use super::range;
use super::tokens::{self, Group, Tree};

/// The left side of `==>` starts after one of these.
const SEPARATORS: [&str; 12] = [",", ";", "?", ":", "=", "<<=", ">>=", "==>", "return", "else", "do", "case"];

#[derive(Clone, Copy)]
pub enum Quantifier {
    ForAll,
    Exists,
}

#[derive(Clone, Copy)]
enum Layout {
    Kept,
    /// For a second copy of some tokens.
    OneLine,
}

pub fn rewrite(text: &str) -> String {
    print(&tokens::parse(text), Layout::Kept)
}

impl Layout {
    fn before<'t>(self, tree: &Tree<'t>) -> &'t str {
        match self {
            Self::OneLine if !tree.before.is_empty() => " ",
            Self::Kept | Self::OneLine => tree.before,
        }
    }
}

fn print(trees: &[Tree], layout: Layout) -> String {
    let (mut text, mut operand_start, mut rest) = (String::new(), 0, trees);
    while let [tree, after @ ..] = rest {
        rest = after;
        text += layout.before(tree);
        if let [braces, after @ ..] = rest
            && let Some(quantified) = print_quantifier(tree.text, braces, layout)
        {
            text += &quantified;
            rest = after;
        } else if tree.text == "==>" {
            text.insert_str(operand_start, " !(");
            text += ")||";
        } else {
            text += tree.text;
            if let Some(Group { inner, closer }) = &tree.group {
                text += &print(inner, layout);
                text.extend(closer.iter().flat_map(|closer| [layout.before(closer), closer.text]));
            }
        }
        if SEPARATORS.contains(&tree.text) {
            operand_start = text.len();
        }
    }
    text
}

fn print_quantifier(keyword: &str, braces: &Tree, layout: Layout) -> Option<String> {
    let (quantifier, if_empty, combine) = match keyword {
        "__CPROVER_forall" => (Quantifier::ForAll, 1, "&="),
        "__CPROVER_exists" => (Quantifier::Exists, 0, "|="),
        _ => return None,
    };
    let inner = braces.inside("{")?;
    let (declaration, rest) = inner.split_at(inner.iter().position(|tree| tree.text == ";")?);
    let (variable, semicolon, mut body) = (declaration.last()?.text, &rest[0], &rest[1..]);
    let mut end = layout.before(braces.group.as_ref()?.closer.as_ref()?).to_owned();
    if let [expression @ .., last] = body
        && last.text == ";"
    {
        end.insert_str(0, layout.before(last));
        body = expression;
    }
    let range =
        range::find(quantifier, variable, body).filter(|_| declaration.iter().all(|tree| tree.text != ","));
    let head = [layout.before(braces), &print(declaration, layout), layout.before(semicolon)].concat();
    let step = format!("__cinch_truth {combine} !!({});", print(body, layout));
    let search = match range {
        Some(range) => print_loop(variable, &range, &step),
        None => format!("if (!__CPROVER_require_bounded(0)) {step}"),
    };
    Some(format!("({{ _Bool __cinch_truth = {if_empty}; {head}; {search} __cinch_truth; {end}}})"))
}

/// The arithmetic is unsigned, so it cannot overflow, and `|` rejects a variable that is no integer.
fn print_loop(variable: &str, range: &range::Range, step: &str) -> String {
    let copy = |trees: &[Tree]| format!("({})", print(trees, Layout::OneLine));
    let conditions: String = range.conditions.iter().map(|trees| copy(trees) + " && ").collect();
    let bounds: Vec<_> = range.bounds.iter().map(|trees| copy(trees)).collect();
    let (bounds, bounds_at_once) = (bounds.join(" && "), bounds.join(" & "));
    let first = range.lower.map_or("0".into(), |(limit, is_excluded)| {
        format!("(unsigned long long){} + {}", copy(limit), u8::from(is_excluded))
    });
    format!(
        "if ({conditions}1) {{ \
           __typeof__({variable}) __cinch_first = {first}, __cinch_last = 0; \
           _Bool __cinch_ran = 0; \
           for ({variable} = __cinch_first; !(__cinch_ran && {variable} <= __cinch_last) && {bounds}; \
                {variable} = ({variable} | 0ULL) + 1) {{ \
             __cinch_last = {variable}; __cinch_ran = 1; {step} \
           }} \
           {variable} = __CPROVER_quantified_value(sizeof {variable}); \
           __CPROVER_require_bounded(\
             ({bounds_at_once}) <= (__cinch_ran & (__cinch_first <= {variable}) & ({variable} <= __cinch_last))); \
         }}"
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn implication_binds_between_or_and_the_conditional() {
        let rewritten = rewrite("x = f(a, b || c ==> d ==> e ? 1 : 0);");
        assert_eq!(rewritten, "x = f(a, !( b || c )|| !( d )|| e ? 1 : 0);");
    }

    #[test]
    fn tokens_stay_on_their_lines() {
        let text = "__CPROVER_forall\n{\nint i\n;\n(0 <= i &&\ni < n)\n==>\nbody\n;\n}\nafter";
        let line_of = |text: &str, word| text.lines().position(|line| line.contains(word));
        let rewritten = rewrite(text);
        for word in ["body", "after"] {
            assert_eq!(line_of(&rewritten, word), line_of(text, word));
        }
    }
}
