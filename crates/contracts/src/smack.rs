//! SMACK's contracts are calls at the start of a body. They become clauses by moving the brace past them.

use cinch_csyntax::expression::items;
use cinch_csyntax::{Edit, Preprocessed, TokenTree, Tree};

use crate::text::{copy_with, marker};

pub const PREFIX: &str = "__CONTRACT_";

pub fn rewrite(text: &Preprocessed) -> String {
    let mut edits = Vec::new();
    cinch_csyntax::walk(&text.trees, &mut |level| {
        let is_loop = level.previous() == "do"
            || matches!(level.before(), [.., keyword, head] if keyword.is_any(&["for", "while"]) && head.is("("));
        let is_function = std::ptr::eq(level.trees, &text.trees[..]);
        edits.extend(edit_of_body(text, level.tree(), is_loop, is_function));
    });
    text.edited(&edits)
}

fn edit_of_body(text: &Preprocessed, body: &Tree, is_loop: bool, is_function: bool) -> Option<Edit> {
    let (mut clauses, mut end) = (String::new(), None);
    for statement in body.inside("{")?.chunks_exact(3) {
        let name = match (statement[0].text.strip_prefix(PREFIX), statement[2].text) {
            (Some("invariant"), ";") if is_loop => "loop_invariant",
            (Some(name @ ("requires" | "ensures")), ";") if is_function => name,
            _ => break,
        };
        clauses += &format!(
            "{}__CINCH_{name}{}",
            marker(text, text.start(&statement[0])),
            expression(&statement[1..2])
        );
        end = Some(text.end(&statement[2]));
    }
    Some((text.start(body)..end?, format!("{clauses}{}{{", marker(text, end?))))
}

fn expression(trees: &[Tree]) -> String {
    copy_with(trees, &mut |rest| {
        let (name, arguments) = (rest[0].text, items(rest.get(1)?.inside("(")?));
        let variable =
            |name: &[Tree]| Some(format!("__cinch_bound_{}", name.first()?.text.trim_matches('"')));
        let text = match (name.strip_prefix(PREFIX).unwrap_or(name), &arguments[..]) {
            ("result", []) => "__CINCH_return_value".into(),
            ("old", [operand]) => format!("__CINCH_old({})", expression(operand)),
            ("int_variable", [name]) => variable(name)?,
            (kind @ ("forall" | "exists"), [name, body]) => {
                format!("__CINCH_{kind} {{ int {}; {} }}", variable(name)?, expression(body))
            }
            _ => return None,
        };
        Some((text, 2))
    })
}
