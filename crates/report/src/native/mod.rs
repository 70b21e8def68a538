//! Programs that give the user's compiled code the inputs of a run: the reproducer of a violation, and test suites.

mod definitions;
mod reproducer;
mod run;
mod script;
mod test_suite;
mod text;
mod wrappers;

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::path::PathBuf;

use cinch_ir::{FunctionId, Module};
use itertools::chain;

use crate::file::File;
use run::{FUZZ_TARGET, Run};
use script::Script;

const SUPPORT: &str = include_str!("support.c");

/// How the program is built.
pub struct Native<'a> {
    pub module: &'a Module,
    pub entry: FunctionId,
    pub clang: PathBuf,
    pub clang_version: Option<u32>,
    /// Where the paths count from.
    pub directory: PathBuf,
    /// Each file with its own flags.
    pub units: &'a [(PathBuf, Vec<OsString>)],
    /// The text and the flags of a generated program that has the entry.
    pub client: Option<(&'a str, &'a [OsString])>,
    pub flags: Vec<OsString>,
    pub headers: Vec<(&'static str, &'static str)>,
    /// Whether a function of this name, if it has no body, returns anything.
    pub is_arbitrary: fn(&str) -> bool,
    pub is_competition: bool,
    pub error_function: Option<&'a str>,
    pub stack_size_bytes: u64,
}

impl Native<'_> {
    /// Whether the program has a function of that name, for which the user gave no body.
    fn calls(&self, name: &str) -> bool {
        let mut named = self.module.functions.values().filter(|function| function.name == name).peekable();
        named.peek().is_some() && named.all(|function| function.in_runtime || function.body.is_none())
    }

    /// The sections that the program needs, and those that are asked for.
    fn support(&self, wanted: &[&str]) -> String {
        let sections = SUPPORT.split("\n//# ").skip(1).filter_map(|section| section.split_once('\n'));
        let is_needed = |heading: &str| {
            wanted.contains(&heading)
                || !heading.starts_with('(') && heading.split(' ').any(|name| self.calls(name))
        };
        sections
            .filter(|section| is_needed(section.0))
            .map(|section| format!("{}\n\n", section.1.trim_end()))
            .collect()
    }

    /// `rest` follows the support code and the definitions.
    fn files(
        &self,
        heading: &str,
        (mut sections, runs): (Vec<&str>, &[Run]),
        fill: u8,
        rest: &str,
        script: &Script,
    ) -> Vec<File> {
        sections.push("(always)");
        sections.extend(runs.iter().any(|run| run.changes_memory).then_some("(changes)"));
        sections.extend((self.module.functions[self.entry].name == FUZZ_TARGET).then_some(FUZZ_TARGET));
        let failing = runs.iter().flat_map(|run| &run.failing).map(String::as_str).collect();
        let (mut wrapped, wrappers): (BTreeSet<&str>, String) =
            self.wrappers(&failing, script.sanitizer.starts_with("address")).into_iter().unzip();
        sections.extend((!wrappers.is_empty()).then_some("(wrappers)"));
        let support = self.support(&sections);
        wrapped.extend(wrapped_functions(&support).chain(["main"]));
        let code = format!("{heading}\n{support}{wrappers}{}{rest}", self.definitions(fill));
        let script_file = File::new(script.name, script.text(self, &wrapped));
        let inputs = runs.iter().flat_map(|run| run.files.iter().cloned());
        let client = self.client.map(|client| File::new("client.c", client.0));
        let headers = self.headers.iter().map(|&(path, text)| File::new(path, text));
        chain!([File::new(format!("{}.c", script.program), code), script_file], client, headers, inputs)
            .collect()
    }
}

/// Those for which the support code has a `__wrap_` function.
fn wrapped_functions(support: &str) -> impl Iterator<Item = &str> {
    let names = support.split("__wrap_").skip(1).filter_map(|rest| Some(rest.split_once('(')?.0));
    names.filter(|name| !name.starts_with('#'))
}
