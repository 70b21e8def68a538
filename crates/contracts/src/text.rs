//! Pieces of generated C.

use cinch_csyntax::{Edit, Preprocessed, Tree};

/// A copy on one line. `replace` can give the text for some trees from the first on, and their number.
pub fn copy_with<'a, 't>(
    mut trees: &'a [Tree<'t>],
    replace: &mut impl FnMut(&'a [Tree<'t>]) -> Option<(String, usize)>,
) -> String {
    let mut text = String::new();
    while let [tree, ..] = trees {
        text += if tree.before.is_empty() || text.is_empty() { "" } else { " " };
        let (piece, count) = replace(trees).unwrap_or_else(|| {
            let inner = tree.group.as_ref().map(|group| {
                copy_with(&group.inner, replace) + group.closer.as_ref().map_or("", |closer| closer.text)
            });
            (tree.text.to_owned() + &inner.unwrap_or_default(), 1)
        });
        text += &piece;
        trees = &trees[count..];
    }
    text
}

pub fn copy(trees: &[Tree]) -> String {
    copy_with(trees, &mut |_| None)
}

pub fn literal(text: &str) -> String {
    format!(
        "\"{}\"",
        text.replace('\\', "\\\\").replace('"', "\\\"").replace('\n', "\\n").replace('?', "\\?")
    )
}

/// What follows it has the place of this offset.
pub fn marker(text: &Preprocessed, offset: usize) -> String {
    let at = text.location(offset);
    format!(
        "\n# {} {}\n{}",
        at.line,
        literal(&at.path).replace("\\?", "?"),
        " ".repeat(at.column.min(200) as usize - 1)
    )
}

/// Replaces the trees, and keeps the places of what follows them.
pub fn replacing(text: &Preprocessed, trees: &[Tree], replacement: &str) -> Option<Edit> {
    let range = text.start(trees.first()?)..text.end(trees.last()?);
    Some((range.clone(), replacement.to_owned() + &marker(text, range.end)))
}

/// The type that the expression's value has.
pub fn type_of_value(expression: &str) -> String {
    format!("__typeof__((void)0, ({expression}))")
}
