//! Rewrites contracts and quantifiers as C, in preprocessed text. It reads CBMC's syntax, SMACK's and that of `cinch.h`.
//!
//! What it writes calls `runtime/contracts.c`, and holds every use of a contract at once, under switches such as
//! `__cinch_is_replaced()`. A pass over the IR sets those. `docs/internals/contracts.md` explains the whole.

mod clauses;
mod functions;
mod history;
mod logic;
mod loops;
mod polarity;
mod smack;
mod text;

use cinch_csyntax::Preprocessed;

/// Which contracts count. By default all do.
#[derive(Clone, Debug, Default, Hash)]
pub struct Selection {
    /// If there is one, the contracts that neither list names are ignored.
    pub enforced: Vec<String>,
    /// Those that are taken on trust.
    pub accepted: Vec<String>,
    pub ignores_functions: bool,
    pub ignores_loops: bool,
}

/// CBMC has a longer name for a `static` function.
pub fn is_named(names: &[String], function: &str) -> bool {
    let is_long_name = |name: &str| {
        name.starts_with("__CPROVER_file_local_")
            && name.strip_suffix(function).is_some_and(|file| file.ends_with(['_']))
    };
    names.iter().any(|name| name == function || is_long_name(name))
}

impl Selection {
    fn has(&self, function: &str) -> bool {
        let is_listed = is_named(&self.enforced, function) || is_named(&self.accepted, function);
        is_listed || self.enforced.is_empty() && !self.ignores_functions
    }
}

const FRAME_TYPES: &str = include_str!("../../../runtime/frame.h");

/// Whether clang's errors, or what it has made of a file, show something that is rewritten here.
pub fn may_be_in(text: &str) -> bool {
    let is_ours =
        |word| clauses::keyword(word).is_some_and(clauses::is_reserved) || word.starts_with(smack::PREFIX);
    text.contains("==>")
        || ["__CPROVER_", "__CINCH_", smack::PREFIX].iter().any(|prefix| text.contains(prefix))
            && cinch_csyntax::words(text).any(is_ours)
}

pub fn rewrite(text: &str, selection: &Selection) -> String {
    let text = smack::rewrite(&Preprocessed::new(text));
    let text = Preprocessed::new(&text);
    let (mut edits, wrappers) = functions::rewrite(&text, selection);
    edits.extend(loops::edits(&text, selection));
    if let Some(first) = text.trees.first().filter(|_| !edits.is_empty()) {
        edits.insert(0, (text.start(first)..text.start(first), FRAME_TYPES.replace('\n', " ")));
    }
    logic::rewrite(&(text.edited(&edits) + &wrappers))
}
