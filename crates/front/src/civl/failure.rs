//! Why a file cannot be rewritten, and clang's messages in terms of the user's text.

use std::fs;

use super::lexer::MAX_DEPTH;
use super::tree::{File, Place, Tree};
use crate::Error;

/// Brackets a message of ours inside one of clang's.
pub const OWN_MESSAGE: &str = "[cinch]";

#[derive(Debug)]
pub struct Failure {
    place: Place,
    message: String,
}

pub type Outcome<T> = Result<T, Failure>;

impl Failure {
    pub fn at(tree: &Tree, message: impl Into<String>) -> Self {
        Self { place: tree.place, message: message.into() }
    }

    pub fn expected(what: &str, after: &Tree) -> Self {
        Self::at(after, format!("`{}` needs {what}", after.text))
    }

    pub fn unsupported(tree: &Tree, what: &str) -> Self {
        Self::at(tree, unsupported(what))
    }

    pub fn too_deep(tree: &Tree) -> Self {
        Self::at(tree, format!("the code is nested more than {MAX_DEPTH} deep"))
    }

    pub fn into_error(self, files: &[File]) -> Error {
        let name = files.get(self.place.file).map_or("", |file| &file.name);
        Error::Civl { place: format!("{name}:{}", self.place.line), message: self.message }
    }
}

pub fn unsupported(what: &str) -> String {
    format!("cinch does not support {what} in CIVL-C")
}

/// The line of one of clang's messages that says where and what: the file, the line and the rest.
pub fn heading(line: &str) -> Option<(&str, usize, &str)> {
    let end = [": error: ", ": fatal error: ", ": note: "].iter().filter_map(|kind| line.find(kind)).min()?;
    let (file, number) = line[..end].rsplit_once(':')?.0.rsplit_once(':')?;
    Some((file, number.parse().ok()?, &line[end..]))
}

/// clang quotes the rewritten text, so the user's own lines take its place.
pub fn in_users_terms(error: Error) -> Error {
    let Error::Compile { path, diagnostics } = error else { return error };
    let mut lines = Vec::new();
    for (file, number, rest) in diagnostics.lines().filter_map(heading) {
        if let Some(message) = rest.split(OWN_MESSAGE).nth(1) {
            return Error::Civl { place: format!("{file}:{number}"), message: message.into() };
        }
        // The rewriting repeats some of the user's tokens.
        let line = format!("{file}:{number}{rest}");
        if lines.contains(&line) {
            continue;
        }
        lines.push(line);
        let text = fs::read_to_string(file).unwrap_or_default();
        lines.extend(text.lines().nth(number.saturating_sub(1)).map(|line| format!("    {}", line.trim())));
    }
    Error::Compile { path, diagnostics: if lines.is_empty() { diagnostics } else { lines.join("\n") } }
}
