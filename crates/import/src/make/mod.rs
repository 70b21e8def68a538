//! As much of GNU Make as gives variables their values: assignments, conditionals and `include`.
//!
//! Recipes are kept as text.

mod expand;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use cinch_clang::file::read_text;
use rustc_hash::FxHashMap;

/// Of files that include each other, and of variables that name each other.
const MOST_NESTING: usize = 64;

/// The error says what is wrong.
pub type Read<T> = Result<T, String>;

struct Variable {
    text: String,
    is_expanded: bool,
}

/// Nothing in it is expanded yet.
pub struct Rule {
    pub targets: String,
    pub prerequisites: String,
    pub recipe: String,
}

struct Conditional {
    holds: bool,
    has_held: bool,
}

pub struct Makefile {
    /// Where `make` would run.
    pub folder: PathBuf,
    pub rules: Vec<Rule>,
    /// The commands whose output was taken to be empty.
    pub skipped: BTreeSet<String>,
    variables: FxHashMap<String, Variable>,
    nesting: usize,
    work: usize,
}

/// The first of these characters that is not inside a reference.
fn find_outside(text: &str, wanted: &[char]) -> Option<usize> {
    let mut depth = 0usize;
    text.char_indices().find_map(|(at, c)| {
        let is_found = depth == 0 && wanted.contains(&c);
        match c {
            '(' | '{' => depth += 1,
            ')' | '}' => depth = depth.saturating_sub(1),
            _ => {}
        }
        is_found.then_some(at)
    })
}

fn without_comment(line: &str) -> String {
    let start = line.match_indices('#').find(|(at, _)| !line[..*at].ends_with('\\'));
    line[..start.map_or(line.len(), |(at, _)| at)].replace("\\#", "#")
}

fn first_word(line: &str) -> (&str, &str) {
    let line = line.trim_start();
    let (word, rest) = line.split_at(line.find([' ', '\t', '(']).unwrap_or(line.len()));
    (word, rest.trim_start())
}

impl Makefile {
    pub fn new(folder: &Path) -> Self {
        let (rules, skipped, variables) = Default::default();
        let mut makefile = Self { folder: folder.into(), rules, skipped, variables, nesting: 0, work: 0 };
        makefile.set("CURDIR", expand::word_of(folder));
        makefile
    }

    fn set(&mut self, name: &str, text: String) {
        self.variables.insert(name.to_owned(), Variable { text, is_expanded: true });
    }

    /// Gives a variable a value that is expanded at each use.
    pub fn define(&mut self, name: &str, text: String) {
        self.variables.insert(name.to_owned(), Variable { text, is_expanded: false });
    }

    fn nested<T>(&mut self, what: &str, work: impl FnOnce(&mut Self) -> Read<T>) -> Read<T> {
        if self.nesting == MOST_NESTING {
            return Err(format!("`{what}` refers to itself, or is nested over {MOST_NESTING} deep"));
        }
        self.nesting += 1;
        let result = work(self);
        self.nesting -= 1;
        result
    }

    pub fn include(&mut self, name: &str) -> Read<()> {
        let path = self.path_of(name);
        if !path.is_file() {
            return Err(format!("it includes `{name}`, which does not exist"));
        }
        let text = read_text(&path).map_err(|error| error.to_string())?;
        self.assign("MAKEFILE_LIST", "+", name)?;
        self.nested(name, |makefile| makefile.read(&text))
    }

    pub fn read(&mut self, text: &str) -> Read<()> {
        self.spend(text.len())?;
        let text = text.replace("\r\n", "\n").replace("\\\n", " ");
        let (mut lines, mut open, mut is_in_rule) = (text.lines(), Vec::<Conditional>::new(), false);
        while let Some(line) = lines.next() {
            let is_live = open.iter().all(|conditional| conditional.holds);
            if let Some(rule) = self.rules.last_mut().filter(|_| is_in_rule && line.starts_with('\t')) {
                rule.recipe.push_str(if is_live { line } else { "" });
                continue;
            }
            let line = without_comment(line);
            match first_word(&line) {
                ("", "") => {}
                ("ifeq" | "ifneq" | "ifdef" | "ifndef", _) => {
                    let holds = is_live && self.holds(&line)?;
                    open.push(Conditional { holds, has_held: holds || !is_live });
                }
                ("else", rest) => {
                    let had_held = open.pop().ok_or("an `else` has no `if`")?.has_held;
                    let holds = !had_held && (rest.is_empty() || self.holds(rest)?);
                    open.push(Conditional { holds, has_held: had_held || holds });
                }
                ("endif", _) => _ = open.pop().ok_or("an `endif` has no `if`")?,
                ("define", name) => {
                    let body: Vec<&str> =
                        lines.by_ref().take_while(|line| first_word(line).0 != "endef").collect();
                    if is_live {
                        self.define(name.trim_end_matches([' ', '=']), body.join("\n"));
                    }
                }
                _ if is_live => is_in_rule = self.read_statement(&line)?,
                _ => {}
            }
        }
        if open.is_empty() { Ok(()) } else { Err("an `if` has no `endif`".into()) }
    }

    fn holds(&mut self, line: &str) -> Read<bool> {
        let (keyword, rest) = first_word(line);
        let (rest, malformed) = (rest.trim_end(), || format!("`{}` is no condition", line.trim()));
        let is_true = match keyword {
            "ifdef" | "ifndef" => {
                let name = self.expand(rest)?;
                self.variables.get(name.trim()).is_some_and(|variable| !variable.text.is_empty())
            }
            _ => {
                let sides = match rest.strip_prefix('(').and_then(|rest| rest.strip_suffix(')')) {
                    Some(inner) => {
                        expand::arguments(inner, 2).into_iter().map(|side| side.trim().into()).collect()
                    }
                    None => shlex::split(rest).unwrap_or_default(),
                };
                let [left, right]: [String; 2] = sides.try_into().map_err(|_| malformed())?;
                self.expand(&left)? == self.expand(&right)?
            }
        };
        Ok(is_true != keyword.starts_with("ifn"))
    }

    /// Tells whether it starts a rule.
    fn read_statement(&mut self, line: &str) -> Read<bool> {
        match (first_word(line), find_outside(line, &[':', '='])) {
            (("export" | "override", rest), Some(_)) => return self.read_statement(rest),
            ((keyword @ ("include" | "sinclude" | "-include"), names), _) => {
                for name in self.expand(names)?.split_whitespace() {
                    if keyword == "include" || self.path_of(name).is_file() {
                        self.include(name)?;
                    }
                }
            }
            (_, None) => drop(self.expand(line)?),
            (_, Some(at)) => {
                let (head, tail) = line.split_at(at);
                let Some(value) = tail.trim_start_matches(':').strip_prefix('=') else {
                    let (targets, prerequisites) = (head.to_owned(), tail[1..].to_owned());
                    self.rules.push(Rule { targets, prerequisites, recipe: String::new() });
                    return Ok(true);
                };
                let name = head.trim_end_matches(['+', '?', '!']);
                let operator = if tail.starts_with(':') { ":" } else { &head[name.len()..] };
                let name = self.expand(name)?;
                self.assign(name.trim(), operator, value.trim_start())?;
            }
        }
        Ok(false)
    }

    /// `operator` is what stands before `=`.
    fn assign(&mut self, name: &str, operator: &str, value: &str) -> Read<()> {
        match (operator, self.variables.get(name).map(|old| old.is_expanded)) {
            ("?", Some(_)) => {}
            ("+", Some(is_expanded)) => {
                let addition = if is_expanded { self.expand(value)? } else { value.to_owned() };
                let text = &mut self.variables.get_mut(name).expect("it has just been found").text;
                text.extend([if text.is_empty() || addition.is_empty() { "" } else { " " }, &addition]);
            }
            (":", _) => self.expand(value).map(|text| self.set(name, text))?,
            ("!", _) => self.expand(&format!("$(shell {value})")).map(|text| self.set(name, text))?,
            _ => self.define(name, value.to_owned()),
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn value_in(text: &str) -> Read<String> {
        let mut makefile = Makefile::new(Path::new("/a b/c"));
        makefile.read(text)?;
        Ok(makefile.words_of("X")?.join("|"))
    }

    #[test]
    fn variables_get_the_values_that_make_gives_them() {
        for (text, expected) in [
            ("X = $(Y)\nY := 1\nZ := $(Y)\nY = 2\nY ?= 3\nX += $(Z) # no\n", "2|1"),
            (
                "K=3\r\nifeq ($(K),2)\r\nX=a\r\nelse ifneq ($(K), 4)\r\nX=b \\\r\n c\r\nelse\r\nX=d\r\nendif",
                "b|c",
            ),
            (
                "up = $(shell echo $$(( $(1) + 1)))\nX = $(call up,4) $(patsubst %.c,-%,a.c b) $(O:.o=.c)\nO=d.o",
                "5|-a|b|d.c",
            ),
            ("X = $(shell dirname $(abspath ./d/../e)/) '-DA=\"b c\"'", "/a b/c|-DA=\"b c\""),
            ("all: x\n\tX = 1\nX += $(foreach n,a b,$(n)$(if $(filter a,$(n)),1,2))", "a1|b2"),
        ] {
            assert_eq!(value_in(text).as_deref(), Ok(expected), "{text}");
        }
    }

    #[test]
    fn endless_expansion_is_refused() {
        assert!(value_in("X = $(X)").unwrap_err().contains("refers to itself"));
        let doubling: String =
            (0..16).map(|n| format!("V{n} = $(V{0}) $(V{0}) $(V{0}) $(V{0})\n", n + 1)).collect();
        assert!(value_in(&(doubling + "X = $(V0)")).unwrap_err().contains("limit"));
    }
}
