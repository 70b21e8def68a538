//! clang guards only the conversions that have no cast, so `(T)x` becomes `(T){x}` where `T` is an integer type.

use std::collections::BTreeSet;

use cinch_csyntax::grammar::{
    Item, file_items, may_start_operand, starts_static_declaration, takes_constants,
};
use cinch_csyntax::{Edit, Preprocessed, TokenTree, Tree, is_listed};

const INTEGER_WORDS: &str = "char short int long signed unsigned const volatile __signed__ __int128";
const OTHER_TYPE_WORDS: &str = "void float double _Bool struct union enum __typeof__ typeof";

/// The names of types.
#[derive(Default)]
struct Typedefs<'t> {
    all: BTreeSet<&'t str>,
    integers: BTreeSet<&'t str>,
}

impl<'t> Typedefs<'t> {
    fn is_integer(&self, words: &[Tree]) -> bool {
        !words.is_empty()
            && words
                .iter()
                .all(|word| is_listed(INTEGER_WORDS, word.text) || self.integers.contains(word.text))
    }

    fn is_type(&self, inner: &[Tree]) -> bool {
        inner.first().is_some_and(|first| {
            [INTEGER_WORDS, OTHER_TYPE_WORDS].iter().any(|list| is_listed(list, first.text))
                || self.all.contains(first.text)
        })
    }

    fn note(&mut self, declaration: &[Tree<'t>]) {
        let Some(start) = declaration.iter().position(|tree| tree.is("typedef")) else { return };
        let words = declaration[start + 1..]
            .split(|tree| tree.is_any(&[";", "__attribute__"]))
            .next()
            .unwrap_or_default();
        let Some((name, ty)) = words.split_last().filter(|(name, _)| name.is_word()) else { return };
        self.all.insert(name.text);
        self.integers.extend(self.is_integer(ty).then_some(name.text));
    }

    /// How many trees the operand of a cast takes.
    fn operand_length(&self, trees: &[Tree]) -> usize {
        let is_prefix = |at: usize| {
            let is_literal = trees.get(at + 1).is_some_and(|next| next.is("{"));
            let is_cast = trees[at].inside("(").is_some_and(|inner| self.is_type(inner))
                && !is_literal
                && (at == 0 || !trees[at - 1].is_word());
            is_cast
                || trees[at].is_any(&["*", "&", "+", "-", "!", "~", "++", "--", "sizeof", "__extension__"])
        };
        let prefixes = (0..trees.len()).take_while(|&at| is_prefix(at)).count();
        let mut end = prefixes + 1;
        while let Some(next) = trees.get(end) {
            end += match next.text {
                "." | "->" => 2,
                "[" | "(" | "{" | "++" | "--" => 1,
                _ if next.is_quoted() => 1,
                _ => break,
            };
        }
        end.min(trees.len())
    }

    fn add_edits(&mut self, text: &Preprocessed, trees: &[Tree<'t>], edits: &mut Vec<Edit>) {
        // From `case`, `static` and their kin to the end of what must be constant.
        let mut is_constant = false;
        for (at, tree) in trees.iter().enumerate() {
            if tree.is("typedef") {
                self.note(&trees[at..]);
            }
            is_constant = tree.is_any(&["case", "enum"])
                || starts_static_declaration(tree.text)
                || is_constant && !tree.is_any(&[";", ":"]);
            let Some(group) = tree
                .group
                .as_ref()
                .filter(|_| !is_constant && (at == 0 || !takes_constants(trees[at - 1].text)))
            else {
                continue;
            };
            let operand = &trees[at + 1..at + 1 + self.operand_length(&trees[at + 1..])];
            let fits_any = matches!(cinch_csyntax::expression::bare(operand), [only] if only.text.trim_end_matches(['u', 'U', 'l', 'L']).parse::<i8>().is_ok());
            match operand.last() {
                Some(last)
                    if tree.is("(")
                        && may_start_operand(trees, at)
                        && self.is_integer(&group.inner)
                        && !operand[0].is("{")
                        && !fits_any =>
                {
                    edits.push((text.start(tree)..text.start(tree), "(".into()));
                    edits.extend([
                        (text.end(tree)..text.end(tree), "{".into()),
                        (text.end(last)..text.end(last), "})".into()),
                    ]);
                }
                _ => self.add_edits(text, &group.inner, edits),
            }
        }
    }
}

pub fn edits(text: &Preprocessed) -> Vec<Edit> {
    let (mut typedefs, mut edits) = (Typedefs::default(), Vec::new());
    for (item, kind) in file_items(&text.trees) {
        match kind {
            Item::Declaration => typedefs.note(item),
            Item::Function => typedefs.add_edits(text, &item[item.len() - 1..], &mut edits),
        }
    }
    edits
}
