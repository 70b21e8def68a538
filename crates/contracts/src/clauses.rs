//! The clauses of a contract, and the statements that check or assume them.

use cinch_csyntax::expression::{bare, free_colon, items};
use cinch_csyntax::{Preprocessed, TokenTree, Tree, is_listed};

use crate::text::{copy, literal, marker, type_of_value};

const CLAUSES: &str = "requires ensures assigns frees loop_invariant decreases";
pub const FRAME: &str = "&__cinch_frame";

pub struct Clause<'a, 't> {
    pub name: &'t str,
    pub inner: &'a [Tree<'t>],
    /// Gives what follows it the clause's place.
    pub marker: String,
}

/// What follows the prefix of CBMC, or that which `cinch.h` and SMACK's contracts are turned into.
pub fn keyword(word: &str) -> Option<&str> {
    word.strip_prefix("__CPROVER_").or_else(|| word.strip_prefix("__CINCH_"))
}

pub fn is_reserved(keyword: &str) -> bool {
    is_listed(CLAUSES, keyword) || matches!(keyword, "forall" | "exists")
}

/// How many trees the clauses at the start take.
pub fn length(trees: &[Tree]) -> usize {
    let is_clause = |pair: &&[Tree]| {
        keyword(pair[0].text).is_some_and(|name| is_listed(CLAUSES, name)) && pair[1].is("(")
    };
    2 * trees.chunks_exact(2).take_while(is_clause).count()
}

/// The trees are nothing but clauses.
pub fn parse<'a, 't>(text: &Preprocessed, trees: &'a [Tree<'t>]) -> Vec<Clause<'a, 't>> {
    let clause = |pair: &'a [Tree<'t>]| {
        Some(Clause {
            name: keyword(pair[0].text)?,
            inner: pair[1].inside("(")?,
            marker: marker(text, text.start(&pair[0])),
        })
    };
    trees.chunks_exact(2).filter_map(clause).collect()
}

pub fn named<'c, 'a, 't>(
    clauses: &'c [Clause<'a, 't>],
    name: &'c str,
) -> impl Iterator<Item = &'c Clause<'a, 't>> {
    clauses.iter().filter(move |clause| clause.name == name)
}

/// A clause that cannot stand there must not be lost, so clang is made to reject it.
pub fn misplaced(clauses: &[Clause], allowed: &str, subject: &str) -> String {
    let wrong = clauses.iter().filter(|clause| !is_listed(allowed, clause.name));
    wrong
        .map(|Clause { name, marker, .. }| {
            format!("{marker}_Static_assert(0, \"{subject} cannot have the clause `{name}`\");")
        })
        .collect()
}

/// A call that marks the file as a harness of CBMC, if the clause is in its syntax.
pub fn dialect_of(first: &Tree) -> &'static str {
    if first.text.starts_with("__CPROVER_") { "__CPROVER_contract();" } else { "" }
}

/// `is_assumed` is an expression.
pub fn conditions(
    clauses: impl Iterator<Item = (String, String)>,
    is_assumed: &str,
    message: &str,
) -> String {
    let message = literal(message);
    let test = |(marker, condition)| {
        format!(
            "{marker}if (!__cinch_clause({is_assumed}, {condition})) __cinch_broken({is_assumed}, {message});"
        )
    };
    let tests: String = clauses.map(test).collect();
    format!("__cinch_begin_clauses({FRAME}, {is_assumed}); {tests} __cinch_end_clauses({FRAME});")
}

/// Clears the variable if a condition is false.
pub fn noting(clauses: impl Iterator<Item = (String, String)>, variable: &str) -> String {
    let test = |(marker, condition)| {
        format!("{marker}if ({variable} && !__cinch_clause(0, {condition})) {variable} = 0;")
    };
    format!(
        "__cinch_begin_clauses({FRAME}, 0); {} __cinch_end_clauses({FRAME});",
        clauses.map(test).collect::<String>()
    )
}

/// Adds what the `assigns` and `frees` clauses list to the frame. In a loop, a pointer stays in its object.
pub fn targets(clauses: &[Clause], is_loop: bool) -> String {
    let mut text = String::new();
    for Clause { name, inner, marker } in named(clauses, "assigns").chain(named(clauses, "frees")) {
        for group in inner.split(|tree| tree.is(";")) {
            let (condition, list) =
                free_colon(group).map_or((None, group), |at| (Some(copy(&group[..at])), &group[at + 1..]));
            for item in items(list) {
                let (start, size, extent) = target(name, item, is_loop);
                let add = format!(
                    "__cinch_target({FRAME}, (void *)({start}), {size}, {extent}, {});",
                    literal(&copy(item))
                );
                text += marker;
                // An empty target keeps the count the same on both paths.
                text += &match &condition {
                    Some(condition) => {
                        format!("if ({condition}) {add} else __cinch_target({FRAME}, 0, 0, {extent}, \"\");")
                    }
                    None => add,
                };
            }
        }
    }
    text
}

fn target(clause: &str, item: &[Tree], is_loop: bool) -> (String, String, String) {
    let (form, arguments) = match bare(item) {
        [name, group] => (keyword(name.text), items(group.inside("(").unwrap_or_default())),
        _ => (None, Vec::new()),
    };
    let of_pointer = |pointer, size: String, extent: &str| (copy(pointer), size, format!("__cinch_{extent}"));
    match (form, &arguments[..]) {
        _ if clause == "frees" => of_pointer(item, "0".into(), "block_to_free"),
        (Some("object_whole"), [pointer]) => of_pointer(pointer, "0".into(), "whole_object"),
        (Some("object_from"), [pointer]) => of_pointer(pointer, "0".into(), "rest_of_object"),
        (Some("object_upto"), [pointer, size]) => of_pointer(pointer, copy(size), "range"),
        (Some("typed_target"), [lvalue]) => target(clause, lvalue, is_loop),
        _ => {
            let lvalue = copy(item);
            let is_pointer = format!(
                "__builtin_classify_type({lvalue}) == 5 && __builtin_types_compatible_p(__typeof__({lvalue}), {})",
                type_of_value(&lvalue)
            );
            let extent = format!("{} && {is_pointer} ? __cinch_cursor : __cinch_range", u8::from(is_loop));
            (format!("&({lvalue})"), format!("sizeof({lvalue})"), extent)
        }
    }
}
