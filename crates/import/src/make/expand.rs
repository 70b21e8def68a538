//! Expands references to variables, and Make's functions.

use std::path::{Path, PathBuf};

use itertools::Itertools;
use path_clean::PathClean;

use super::{Makefile, Read, find_outside};
use crate::arithmetic;

/// Of all the text that is read and made for one proof.
const MOST_BYTES: usize = 8 << 20;
/// Make splits at blanks and the shell has its own signs, so those in a folder's name are hidden in a private use area.
const HIDDEN: u32 = 0xf0000;

pub(super) fn word_of(path: &Path) -> String {
    let hide = |c: char| {
        let is_sign = c.is_ascii() && !c.is_alphanumeric() && !"/._-".contains(c);
        char::from_u32(HIDDEN + u32::from(c)).filter(|_| is_sign).unwrap_or(c)
    };
    path.to_string_lossy().chars().map(hide).collect()
}

fn revealed(word: &str) -> String {
    word.chars().map(|c| u32::from(c).checked_sub(HIDDEN).and_then(char::from_u32).unwrap_or(c)).collect()
}

/// The last takes all further commas.
pub(super) fn arguments(mut text: &str, most: usize) -> Vec<&str> {
    let mut found = Vec::new();
    while let Some(comma) = find_outside(text, &[',']).filter(|_| found.len() + 1 < most) {
        found.push(&text[..comma]);
        text = &text[comma + 1..];
    }
    found.push(text);
    found
}

/// What `%` stands for, if the word fits.
fn stem<'w>(pattern: &str, word: &'w str) -> Option<&'w str> {
    match pattern.split_once('%') {
        Some((start, end)) => word.strip_prefix(start)?.strip_suffix(end),
        None => (pattern == word).then_some(""),
    }
}

fn each_word(text: &str, change: impl Fn(&str) -> String) -> String {
    text.split_whitespace().map(change).filter(|word| !word.is_empty()).join(" ")
}

fn substitute(pattern: &str, replacement: &str, text: &str) -> String {
    each_word(text, |word| stem(pattern, word).map_or(word.into(), |stem| replacement.replacen('%', stem, 1)))
}

impl Makefile {
    pub(super) fn spend(&mut self, bytes: usize) -> Read<()> {
        self.work = self.work.saturating_add(bytes);
        if self.work > MOST_BYTES {
            return Err(format!("it expands to more than the limit of {} MB", MOST_BYTES >> 20));
        }
        Ok(())
    }

    pub fn path_of(&self, word: &str) -> PathBuf {
        self.folder.join(revealed(word)).clean()
    }

    pub fn value_of(&mut self, name: &str) -> Read<String> {
        let Some(variable) = self.variables.get(name) else { return Ok(String::new()) };
        let text = variable.text.clone();
        if variable.is_expanded { Ok(text) } else { self.nested(name, |makefile| makefile.expand(&text)) }
    }

    /// As the shell splits the value.
    pub fn words_of(&mut self, name: &str) -> Read<Vec<String>> {
        let words =
            shlex::split(&self.value_of(name)?).ok_or(format!("a quote in `{name}` is not closed"))?;
        Ok(words.iter().map(|word| revealed(word)).collect())
    }

    pub fn expand(&mut self, mut text: &str) -> Read<String> {
        let mut output = String::new();
        self.spend(text.len())?;
        while let Some((before, after)) = text.split_once('$') {
            let (value, length) = match after.chars().next() {
                None => (String::new(), 0),
                Some('$') => ("$".to_owned(), 1),
                Some('(' | '{') => {
                    let end = find_outside(&after[1..], &[')', '}']).ok_or("a `$(` is not closed")?;
                    (self.nested(&after[1..=end], |makefile| makefile.reference(&after[1..=end]))?, end + 2)
                }
                Some(name) => (self.value_of(&name.to_string())?, name.len_utf8()),
            };
            self.spend(value.len())?;
            output.extend([before, &value]);
            text = &after[length..];
        }
        Ok(output + text)
    }

    fn reference(&mut self, inner: &str) -> Read<String> {
        if let Some(at) = find_outside(inner, &[' ', '\t']) {
            return self.function(&inner[..at], inner[at..].trim_start());
        }
        let name = self.expand(inner)?;
        match name.split_once(':').and_then(|(name, rest)| Some((name, rest.split_once('=')?))) {
            Some((name, (old, new))) if old.contains('%') => Ok(substitute(old, new, &self.value_of(name)?)),
            Some((name, (old, new))) => {
                Ok(substitute(&format!("%{old}"), &format!("%{new}"), &self.value_of(name)?))
            }
            None => self.value_of(&name),
        }
    }

    /// Expands the text while some variables have other values.
    fn expand_with(&mut self, bindings: Vec<(String, String)>, text: &str) -> Read<String> {
        let hidden: Vec<_> = bindings.iter().map(|(name, _)| self.variables.remove_entry(name)).collect();
        bindings.iter().for_each(|(name, value)| self.set(name, value.clone()));
        let result = self.expand(text);
        bindings.iter().for_each(|(name, _)| drop(self.variables.remove(name)));
        self.variables.extend(hidden.into_iter().flatten());
        result
    }

    /// Those that choose what to expand are here, and the others in `apply`.
    fn function(&mut self, name: &str, text: &str) -> Read<String> {
        let most = match name {
            "subst" | "patsubst" | "foreach" | "if" => 3,
            "filter" | "filter-out" | "findstring" | "addprefix" | "addsuffix" => 2,
            "call" => usize::MAX,
            _ => 1,
        };
        match (name, &arguments(text, most)[..]) {
            ("if", [condition, branches @ ..]) => {
                let is_empty = self.expand(condition)?.trim().is_empty();
                self.expand(branches.get(usize::from(is_empty)).unwrap_or(&""))
            }
            ("foreach", [variable, list, body]) => {
                let list = self.expand(list)?;
                let each = |word: &str| self.expand_with(vec![(variable.trim().into(), word.into())], body);
                list.split_whitespace().map(each).process_results(|mut texts| texts.join(" "))
            }
            (_, unexpanded) => {
                let values: Vec<String> =
                    unexpanded.iter().map(|argument| self.expand(argument)).try_collect()?;
                self.apply(name, &values)
            }
        }
    }

    fn apply(&mut self, name: &str, values: &[String]) -> Read<String> {
        // The result is at most as long as the product of the lengths.
        self.spend(values.iter().rev().take(2).map(|value| value.len().max(1)).product::<usize>() / 64)?;
        let file_start = |word: &str| word.rfind('/').map_or(0, |slash| slash + 1);
        Ok(match (name, values) {
            ("call", [function, ..]) => {
                let bindings =
                    values.iter().enumerate().map(|(number, value)| (number.to_string(), value.clone()));
                self.expand_with(bindings.collect(), &format!("$({})", function.trim()))?
            }
            ("subst", [old, _, text]) if old.is_empty() => text.clone(),
            ("subst", [old, new, text]) => text.replace(old, new),
            ("patsubst", [pattern, replacement, text]) => substitute(pattern, replacement, text),
            ("filter" | "filter-out", [patterns, text]) => {
                let fits = |word| patterns.split_whitespace().any(|pattern| stem(pattern, word).is_some());
                text.split_whitespace().filter(|word| fits(word) == (name == "filter")).join(" ")
            }
            ("findstring", [part, text]) => {
                if text.contains(part) {
                    part.clone()
                } else {
                    String::new()
                }
            }
            ("addprefix", [prefix, text]) => each_word(text, |word| format!("{prefix}{word}")),
            ("addsuffix", [suffix, text]) => each_word(text, |word| format!("{word}{suffix}")),
            ("strip", [text]) => each_word(text, str::to_owned),
            ("sort", [text]) => text.split_whitespace().sorted().dedup().join(" "),
            ("firstword", [text]) => text.split_whitespace().take(1).collect(),
            ("lastword", [text]) => text.split_whitespace().rev().take(1).collect(),
            ("abspath" | "realpath", [text]) => each_word(text, |word| word_of(&self.path_of(word))),
            ("dir", [text]) => each_word(text, |word| {
                if word.contains('/') { &word[..file_start(word)] } else { "./" }.into()
            }),
            ("notdir", [text]) => each_word(text, |word| word[file_start(word)..].into()),
            ("basename", [text]) => {
                each_word(text, |word| Path::new(word).with_extension("").display().to_string())
            }
            ("wildcard", [text]) => each_word(text, |pattern| {
                let found = cinch_util::glob_in(&self.folder, &revealed(pattern)).unwrap_or_default();
                found.iter().map(|path| word_of(path)).join(" ")
            }),
            ("shell", [command]) => self.output_of(command.trim()),
            ("eval", [text]) => self.read(text).map(|()| String::new())?,
            ("warning" | "info", _) => String::new(),
            ("error", [message]) => return Err(format!("it stops with \"{message}\"")),
            _ => {
                return Err(format!(
                    "cinch does not know Make's function `{name}` with {} arguments",
                    values.len()
                ));
            }
        })
    }

    /// Works out what the commands print that only compute, without running them.
    fn output_of(&mut self, command: &str) -> String {
        let known = match command.split_once(' ').map(|(program, rest)| (program, rest.trim())) {
            None if command == "pwd" => Some(word_of(&self.folder)),
            Some(("dirname", path)) => self.path_of(path).parent().map(word_of),
            Some(("echo", text)) => {
                let sum = text.starts_with("$((").then(|| text.replace("$((", "(("));
                sum.and_then(|sum| arithmetic::evaluate(&sum)).map(|value| value.to_string())
            }
            // Proofs ask this to choose a solver.
            Some(("which", _)) => Some(String::new()),
            _ => None,
        };
        known.unwrap_or_else(|| {
            self.skipped.insert(revealed(command));
            String::new()
        })
    }
}
