//! History variables: copies of the values that `old` and `loop_entry` speak of.

use cinch_csyntax::expression::{bare, mentions, postfix_length};
use cinch_csyntax::{TokenTree, Tree};

use crate::clauses::{Clause, keyword};
use crate::text::{copy, copy_with, type_of_value};

pub const RESULT: &str = "__cinch_result";

#[derive(Default)]
pub struct History {
    /// The statements that make the copies.
    pub snapshots: String,
    expressions: Vec<String>,
}

/// The names that the quantifiers among the trees declare.
fn bound_variables<'t>(trees: &[Tree<'t>]) -> Vec<&'t str> {
    let mut names = Vec::new();
    cinch_csyntax::walk(trees, &mut |level| {
        if matches!(keyword(level.previous()), Some("forall" | "exists")) {
            let declaration =
                level.tree().inside("{").and_then(|inner| inner.split(|tree| tree.is(";")).next());
            names.extend(declaration.and_then(<[Tree]>::last).map(|name| name.text));
        }
    });
    names
}

fn is_lvalue(trees: &[Tree]) -> bool {
    match bare(trees) {
        [star, rest @ ..] if star.is("*") => {
            let prefixes = rest.iter().take_while(|tree| tree.is_any(&["*", "("])).count();
            let rest = &rest[prefixes..];
            rest.is_empty()
                || postfix_length(rest) == rest.len()
                || rest[0].is_any(&["->", "."]) && rest.len() % 2 == 0
        }
        chain @ [.., last] => chain.len() > 1 && postfix_length(chain) == chain.len() && !last.is("("),
        [] => false,
    }
}

impl History {
    /// The clause's place and its condition. `word` is `old` or `loop_entry`.
    pub fn condition_of(&mut self, clause: &Clause, word: &str) -> (String, String) {
        let bound = bound_variables(clause.inner);
        let condition = copy_with(clause.inner, &mut |trees| match (keyword(trees[0].text)?, trees.get(1)) {
            ("return_value", _) => Some((RESULT.into(), 1)),
            (name, Some(group)) if name == word => {
                Some((self.earlier(group.inside("(")?, &bound, &clause.marker), 2))
            }
            _ => None,
        });
        (clause.marker.clone(), format!("({condition})"))
    }

    fn earlier(&mut self, operand: &[Tree], bound: &[&str], marker: &str) -> String {
        let operand = bare(operand);
        // An element that a quantifier picks comes from a copy of its whole array.
        let subscript = operand.iter().position(|tree| mentions(std::slice::from_ref(tree), bound));
        let subscript =
            subscript.filter(|&at| at > 0 && operand[at].is("[") && postfix_length(operand) == operand.len());
        let (kept, rest) = operand.split_at(subscript.unwrap_or(operand.len()));
        let (value, key) = (copy(kept), format!("{}{}", copy(kept), subscript.is_some()));
        let known = self.expressions.iter().position(|known| *known == key);
        let name = format!("__cinch_old_{}", known.unwrap_or(self.expressions.len()));
        if known.is_none() {
            self.expressions.push(key);
            self.snapshots += marker;
            self.snapshots += &if subscript.is_some() {
                format!("{} {name} = __cinch_copy_of_object({value});", type_of_value(&value))
            } else if is_lvalue(kept) || kept.len() == 1 && kept[0].is_word() {
                // The clause may use it only where it is valid.
                let pointers = (1..kept.len()).filter(|&at| kept[at].is("->")).map(|at| &kept[..at]);
                let pointers =
                    pointers.map(|pointer| copy(pointer).trim_start_matches(['*', ' ']).to_owned());
                let guard: String =
                    pointers.map(|pointer| format!("__cinch_is_readable({pointer}) && ")).collect();
                format!(
                    "__typeof__({value}) {name}; if ({guard}1) __cinch_remember((void *)&{name}, (void *)&({value}), sizeof {name});"
                )
            } else {
                format!("{} {name} = ({value});", type_of_value(&value))
            };
        }
        format!("({name}{})", copy(rest))
    }
}
