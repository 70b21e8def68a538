//! The names and attributes in the declaration of a function, which debug information leaves out.

use crate::grammar::{bare_attribute, takes_constants};
use crate::lexer::is_listed;
use crate::tree::{TokenTree, Tree};

const TYPE_WORDS: &str = "void char short int long float double signed unsigned _Bool bool _Complex __int128";
const QUALIFIERS: &str =
    "const volatile restrict __restrict __restrict__ register static struct union enum _Nonnull _Nullable";

pub fn is_type_word(word: &str) -> bool {
    is_listed(TYPE_WORDS, word)
}

/// The name of the function that a declaration or a definition is about, and what stands in its parentheses.
pub fn function_in<'a, 't>(item: &'a [Tree<'t>]) -> Option<(&'a Tree<'t>, &'a [Tree<'t>])> {
    if item.iter().any(|tree| tree.is_any(&["typedef", "=", "_Static_assert"])) {
        return None;
    }
    item.windows(2).find_map(|pair| {
        let parameters =
            pair[1].inside("(").filter(|inner| !inner.first().is_some_and(|first| first.is("*")))?;
        let name = match pair[0].inside("(") {
            Some([name]) => name,
            _ => &pair[0],
        };
        // In `T (f)(void)`, the first parentheses hold the name.
        let is_followed = item.windows(2).any(|next| std::ptr::eq(&next[0], &pair[1]) && next[1].is("("));
        let is_name = name.is_word() && !takes_constants(name.text) && !is_listed(TYPE_WORDS, name.text);
        (is_name && !is_followed).then_some((name, parameters))
    })
}

/// The name that a parameter or a member is given, if any.
pub fn declared_name<'t>(declaration: &[Tree<'t>]) -> Option<&'t str> {
    let mut groups = declaration.iter().filter_map(|tree| tree.inside("("));
    if let Some(inner) = groups.find(|inner| inner.first().is_some_and(|first| first.is("*"))) {
        return inner
            .iter()
            .rfind(|tree| tree.is_word() && !is_listed(QUALIFIERS, tree.text))
            .map(|tree| tree.text);
    }
    let is_plain =
        |tree: &&Tree| tree.is_word() && !takes_constants(tree.text) && !is_listed(QUALIFIERS, tree.text);
    let words: Vec<&str> = declaration.iter().filter(is_plain).map(|tree| tree.text).collect();
    words.last().copied().filter(|last| words.len() > 1 && !is_listed(TYPE_WORDS, last))
}

/// The one number or name in the first brackets of an array.
pub fn declared_length<'t>(declaration: &[Tree<'t>]) -> Option<&'t str> {
    let inner = declaration.iter().find_map(|tree| tree.inside("["))?;
    let mut rest = inner.iter().filter(|tree| !is_listed(QUALIFIERS, tree.text));
    let mut only = rest.next().filter(|_| rest.next().is_none())?;
    while let Some([inner]) = only.inside("(") {
        only = inner;
    }
    (only.is_number() || only.is_word()).then_some(only.text)
}

/// Those among these tokens, and not within their brackets, each with the first token of its arguments.
pub fn attributes<'t>(trees: &[Tree<'t>]) -> Vec<(&'t str, Vec<&'t str>)> {
    let lists = trees.windows(2).filter(|pair| pair[0].is_any(&["__attribute__", "__attribute"]));
    let lists = lists.filter_map(|pair| pair[1].inside("(")?.first()?.inside("("));
    let attribute = |own: &[Tree<'t>]| {
        let arguments = own.get(1).and_then(|group| group.inside("(")).unwrap_or_default();
        let firsts = arguments.split(|tree| tree.is(",")).filter_map(<[Tree]>::first);
        Some((bare_attribute(own.first()?.text), firsts.map(|first| bare_attribute(first.text)).collect()))
    };
    lists.flat_map(|list| list.split(|tree| tree.is(","))).filter_map(attribute).collect()
}
