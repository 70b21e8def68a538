//! `goto-cc` lets the declarations of a function differ, `static` follow a declaration without it, and a local hide a
//! parameter.
//!
//! The definition keeps the name. Each other declaration gets a name of its own, which links as the original.

use cinch_csyntax::grammar::{Item, file_items, keyword_of_members};
use cinch_csyntax::prototypes::function_in;
use cinch_csyntax::{Edit, Preprocessed, TokenTree, Tree};

use crate::messages::{self, Severity, quoted};

/// The names in the errors that point to an earlier place.
pub fn names_in(errors: &str) -> Vec<String> {
    let pairs = messages::parse(errors).zip(messages::parse(errors).skip(1));
    let conflicts =
        pairs.filter(|(error, next)| (error.severity, next.severity) == (Severity::Error, Severity::Note));
    let mut names: Vec<String> =
        conflicts.filter_map(|(error, _)| quoted(error.text).next().map(str::to_owned)).collect();
    names.sort_unstable();
    names.dedup();
    names
}

pub fn settle(text: &str, names: &[String]) -> String {
    let text = Preprocessed::new(text);
    let mut edits: Vec<Edit> = names.iter().flat_map(|name| edits_for(&text, name)).collect();
    for (item, kind) in file_items(&text.trees) {
        let has_name = |(_, parameters): (_, &[Tree])| {
            parameters.iter().any(|tree| names.iter().any(|name| tree.is(name)))
        };
        if let (Item::Function, [head @ .., body]) = (kind, item)
            && function_in(head).is_some_and(has_name)
        {
            edits.extend([
                (text.start(body)..text.start(body), "{".into()),
                (text.end(body)..text.end(body), "}".into()),
            ]);
        }
    }
    text.edited(&edits)
}

fn edits_for(text: &Preprocessed, name: &str) -> Vec<Edit> {
    let declares = |item: &[Tree]| {
        let head = item.split(|tree| tree.is_any(&["=", "{"])).next().unwrap_or_default();
        let is_named = |own: &Tree| own.is(name);
        function_in(head).map_or(head.iter().any(is_named), |found| is_named(found.0))
            && !head.iter().any(|tree| tree.is("typedef"))
    };
    let items: Vec<(&[Tree], Item)> = file_items(&text.trees).filter(|(item, _)| declares(item)).collect();
    let statics = || items.iter().flat_map(|(item, _)| item.iter().filter(|tree| tree.is("static")));
    let mut edits: Vec<Edit> = Vec::new();
    if items.first().is_some_and(|(first, _)| !first.iter().any(|tree| tree.is("static"))) {
        edits.extend(statics().map(|word| (text.range_of(word.text), " ".repeat(word.text.len()))));
    }
    let kept = items.iter().position(|(_, kind)| matches!(kind, Item::Function)).unwrap_or(0);
    let Some((kept_name, _)) = items.get(kept).and_then(|(item, _)| function_in(item)) else { return edits };
    let renamed = |number: usize| format!("{name}__cinch_{number}");
    // Where each name comes into use. A call before any declaration makes one in the old style.
    let mut starts = vec![(0, renamed(0))];
    edits.push((0..0, format!("int {}() __asm__(\"{name}\");\n", renamed(0))));
    for (position, (item, kind)) in items.iter().enumerate() {
        let (Some((own, _)), Item::Declaration) = (function_in(item).filter(|_| position != kept), kind)
        else {
            continue;
        };
        let list = item
            .iter()
            .skip_while(|tree| !tree.contains(&|inner| std::ptr::eq(inner, own)))
            .nth(1)
            .unwrap_or(own);
        edits.push((text.end(list)..text.end(list), format!(" __asm__(\"{name}\")")));
        match position < kept {
            true => starts.push((text.start(own), renamed(position + 1))),
            false => edits.push((text.range_of(own.text), renamed(position + 1))),
        }
    }
    rename(&text.trees, name, &mut |tree| {
        let start = starts
            .iter()
            .rfind(|start| start.0 <= text.start(tree))
            .filter(|_| text.start(tree) < text.start(kept_name));
        edits.extend(start.map(|start| (text.range_of(tree.text), start.1.clone())));
    });
    edits
}

/// Passes over members.
fn rename<'t>(trees: &[Tree<'t>], name: &str, visit: &mut impl FnMut(&Tree<'t>)) {
    for (position, tree) in trees.iter().enumerate() {
        let before = &trees[..position];
        match &tree.group {
            Some(_) if tree.is("{") && keyword_of_members(before).is_some() => {}
            Some(group) => rename(&group.inner, name, visit),
            None if tree.is(name) && !before.last().is_some_and(|last| last.is_any(&[".", "->"])) => {
                visit(tree)
            }
            None => {}
        }
    }
}
