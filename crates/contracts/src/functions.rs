//! A function's contract becomes a wrapper of the function, and a harness that calls the wrapper with any arguments.

use cinch_csyntax::expression::items;
use cinch_csyntax::grammar::{file_items, takes_constants};
use cinch_csyntax::prototypes::{declared_name, function_in};
use cinch_csyntax::{Edit, Preprocessed, TokenTree, Tree, is_listed};

use crate::Selection;
use crate::clauses::{self, Clause, FRAME, conditions, named};
use crate::history::{History, RESULT};
use crate::text::{copy, copy_with, literal, marker, replacing, type_of_value};

const SPECIFIERS: &str = "static extern inline __inline __inline__ _Noreturn __extension__ register";
const MODULAR: &str = "__cinch_is_modular()";
const REPLACED: &str = "__cinch_is_replaced()";

struct Signature<'t> {
    name: &'t str,
    result: String,
    /// The declaration and the name of each.
    parameters: Vec<(String, String)>,
}

/// Without what only a declaration of this very function can have.
fn type_words(trees: &[Tree]) -> String {
    let text = copy_with(trees, &mut |rest| match rest {
        [word, ..] if is_listed(SPECIFIERS, word.text) => Some((String::new(), 1)),
        [word, _, ..] if takes_constants(word.text) && word.text.starts_with("__attribute") => {
            Some((String::new(), 2))
        }
        _ => None,
    });
    text.trim().to_owned()
}

/// It can declare a local too, so an array is a pointer in it.
fn parameter(declaration: &[Tree], position: usize) -> (String, String) {
    let name = declared_name(declaration).map_or(format!("__cinch_parameter_{position}"), str::to_owned);
    let end = declaration.iter().position(|tree| tree.is("[")).unwrap_or(declaration.len());
    let is_named = declared_name(declaration).is_some();
    let text = match declaration.get(end + 1..) {
        Some(rest) => format!(
            "{} (*{name}){}",
            type_words(&declaration[..end - usize::from(is_named && end > 0)]),
            copy(rest)
        ),
        None if is_named => type_words(declaration),
        None => format!("{} {name}", type_words(declaration)),
    };
    (text, name)
}

impl<'t> Signature<'t> {
    fn of(head: &[Tree<'t>]) -> Option<Self> {
        let (name, list) = function_in(head)?;
        let start = head.iter().position(|tree| tree.contains(&|own| std::ptr::eq(own, name)))?;
        let list = if matches!(list, [only] if only.is("void")) { &[] } else { list };
        let parameters = items(list).into_iter().enumerate().map(|(position, own)| parameter(own, position));
        let is_variadic = list.last().is_some_and(|last| last.is("..."));
        (!is_variadic).then(|| Self {
            name: name.text,
            result: type_words(&head[..start]),
            parameters: parameters.collect(),
        })
    }

    fn each(&self, text: impl Fn(&str, &str) -> String, separator: &str) -> String {
        self.parameters
            .iter()
            .map(|(declaration, name)| text(declaration, name))
            .collect::<Vec<_>>()
            .join(separator)
    }
}

/// The edits that take the clauses away, and the text to add to the file.
pub fn rewrite(text: &Preprocessed, selection: &Selection) -> (Vec<Edit>, String) {
    let (mut edits, mut added) = (Vec::new(), String::new());
    for (item, _) in file_items(&text.trees) {
        let Some(start) = (1..item.len()).find(|&at| clauses::length(&item[at..]) > 0) else { continue };
        let own = &item[start..start + clauses::length(&item[start..])];
        edits.extend(replacing(text, own, ""));
        let (name, signature) =
            (function_in(&item[..start]).map(|found| found.0), Signature::of(&item[..start]));
        let (place, number) = (marker(text, text.start(name.unwrap_or(&own[0]))), edits.len());
        added += &match signature {
            _ if !selection.has(name.map_or("", |name| name.text)) => continue,
            Some(signature) => {
                let wrapper = format!("__cinch_contract_{number}");
                let body = wrapper_body(&signature, &clauses::parse(text, own), &own[0], &place);
                let list = Some(signature.each(|own, _| own.into(), ", ")).filter(|list| !list.is_empty());
                let head = format!(
                    "{place}static {} {wrapper}({})",
                    signature.result,
                    list.unwrap_or("void".into())
                );
                format!("{head} {{ {body} }}{place}{}\n", harness(&signature, &wrapper, number))
            }
            None => format!(
                "{place}__attribute__((__constructor__)) static void __cinch_unread_{number}(void) {{ \
                 __CPROVER_stand_in(\"a contract on a variadic function or on a pointer to a function\"); }}\n"
            ),
        };
    }
    (edits, added)
}

fn wrapper_body(signature: &Signature, clauses: &[Clause], first: &Tree, place: &str) -> String {
    let (name, mut history) = (signature.name, History::default());
    let mut tests = |clause, is_assumed, what| {
        let all: Vec<_> = named(clauses, clause).map(|clause| history.condition_of(clause, "old")).collect();
        conditions(all.into_iter(), is_assumed, &format!("a {what} of `{name}` is false"))
    };
    let (requires, ensures) = (
        tests("requires", "__cinch_is_enforced()", "precondition"),
        tests("ensures", REPLACED, "postcondition"),
    );
    let (dialect, may_free) = (clauses::dialect_of(first), u8::from(named(clauses, "frees").count() > 0));
    // In CBMC, a function with no such clause assigns nothing.
    let (inference, is_armed) = match named(clauses, "assigns").count() {
        0 if dialect.is_empty() => (format!("__cinch_infer_targets({FRAME});"), MODULAR),
        _ => (String::new(), "1"),
    };
    let call = format!("({name})({})", signature.each(|_, own| own.into(), ", "));
    let given = signature
        .each(|_, own| format!("__cinch_require_written({FRAME}, (void *)&{own}, sizeof {own});"), "");
    let (declaration, assignment, result, exit) = match signature.result.as_str() {
        "void" => (String::new(), String::new(), "0, 0".into(), String::new()),
        _ => (
            format!("{} {RESULT};", type_of_value(&call)),
            format!("{RESULT} = "),
            format!("&{RESULT}, sizeof {RESULT}"),
            format!("return {RESULT};"),
        ),
    };
    let (snapshots, targets) = (history.snapshots, clauses::targets(clauses, false));
    let misplaced = clauses::misplaced(clauses, "requires ensures assigns frees", "a function");
    let message = literal(&format!("`{name}` changes memory that its contract does not list"));
    format!(
        "{misplaced}{place}{dialect} struct __cinch_frame __cinch_frame; \
         __cinch_open_frame({FRAME}, {message}, {MODULAR}, __cinch_is_enforced(), {may_free}); \
         {requires}{snapshots}{targets}{place}{inference} {declaration} \
         if ({REPLACED}) {{ {given} __cinch_replace({FRAME}, {result}, {}); }} \
         else {{ if ({is_armed}) __cinch_arm({FRAME}); {assignment}{call}; __cinch_returned({FRAME}, {result}); }} \
         {ensures}{place}if (__cinch_is_enforced()) __cinch_forget_targets({FRAME}); {exit}",
        literal(&format!("{name}(…)"))
    )
}

fn harness(signature: &Signature, wrapper: &str, number: usize) -> String {
    let input = |declaration: &str, name: &str| {
        let (ty, own) = (type_of_value(name), format!("__cinch_argument_{name}"));
        format!("{declaration}; {ty} {own}; __cinch_input(&{own}, sizeof {own}, \"{name}\");")
    };
    format!(
        "__attribute__((__used__)) static void __cinch_prove_{number}(void) {{ \
         __cinch_subject((void *){}, (void *){wrapper}); {{ {} {wrapper}({}); }} }}",
        signature.name,
        signature.each(input, " "),
        signature.each(|_, name| format!("__cinch_argument_{name}"), ", ")
    )
}
