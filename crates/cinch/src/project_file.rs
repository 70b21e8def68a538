//! `cinch.toml`: the harnesses of a project, each as the words of a command line.
//!
//! The file is not trusted. No key passes text to clang that could be a flag or a response file.

use std::ffi::OsString;
use std::iter::repeat;
use std::path::{Path, PathBuf};

use toml::{Table, Value};

use crate::arguments::CheckArguments;
use crate::error::{Error, read_text};
use crate::task_file::matching_files;

pub const NAME: &str = "cinch.toml";

/// Each is the option of that name.
const PLAIN_KEYS: &str = "entry remove-body check no-check property std data-model memory-model unwind timeout engine seed malloc-may-fail no-malloc-may-fail stub stack-size requires parameter enforce-contract use-contract";
const SWITCHES: &str = "keep-going portable-sizes nondet-static require-bodies export-static no-function-contracts no-loop-contracts";
const KEYS_OF_THE_WHOLE: &str = "out baseline fail-on memory jobs";
const OTHER_KEYS: &str =
    "sources stub-sources include define undefine flags compile-commands corpus dict api";

pub struct Harness {
    pub name: String,
    pub arguments: CheckArguments,
}

pub struct ProjectFile {
    /// For what is about the whole run.
    pub whole: CheckArguments,
    pub harnesses: Vec<Harness>,
}

#[derive(Default)]
struct Words {
    files: Vec<PathBuf>,
    options: Vec<OsString>,
    clang_arguments: Vec<OsString>,
}

/// The nearest, from the working directory up.
pub fn find() -> Option<PathBuf> {
    let depth = std::env::current_dir().ok()?.components().count();
    (0..depth).map(|levels| PathBuf::from("../".repeat(levels) + NAME)).find(|path| path.is_file())
}

fn is_listed(list: &str, key: &str) -> bool {
    list.split(' ').any(|listed| listed == key)
}

fn texts_of(key: &str, value: &Value) -> Result<Vec<String>, String> {
    let text_of = |value: &Value| match value {
        Value::String(text) => Ok(text.clone()),
        Value::Integer(_) | Value::Float(_) => Ok(value.to_string()),
        _ => Err(format!("`{key}` cannot be a {}", value.type_str())),
    };
    value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice).iter().map(text_of).collect()
}

impl Words {
    fn add(&mut self, key: &str, value: &Value, folder: &Path) -> Result<(), String> {
        match (value, key) {
            (&Value::Boolean(is_set), _) if is_listed(SWITCHES, key) => {
                self.options.retain(|option| *option != *format!("--{key}"));
                self.options.extend(is_set.then(|| format!("--{key}").into()));
                return Ok(());
            }
            (&Value::Boolean(is_set), "malloc-may-fail" | "no-malloc-may-fail") => {
                let may_fail = is_set == (key == "malloc-may-fail");
                self.options.push(if may_fail { "--malloc-may-fail" } else { "--no-malloc-may-fail" }.into());
                return Ok(());
            }
            _ => {}
        }
        let texts = texts_of(key, value)?;
        if key == "flags" {
            let (kept, dropped) = cinch_front::harmless_flags(&texts, folder);
            self.clang_arguments.extend(kept);
            return dropped.first().map_or(Ok(()), |flag| Err(format!("`{flag}` is not among the compiler flags that a project file may give; pass it after `--`")));
        }
        for text in texts {
            let with_path = |flag: &str| {
                let start = Path::new(if text.starts_with(['-', '@']) { "." } else { "" });
                OsString::from_iter([flag.as_ref(), start.join(folder).join(&text).as_os_str()])
            };
            match key {
                "sources" | "stub-sources" => {
                    let files = matching_files(folder, &text);
                    files.first().ok_or(format!("no file matches `{text}`"))?;
                    match key {
                        "sources" => self.files.extend(files),
                        _ => {
                            self.options.extend(files.iter().map(|file| {
                                OsString::from_iter(["--stub-sources=".as_ref(), file.as_os_str()])
                            }))
                        }
                    }
                }
                "define" | "undefine"
                    if !text.starts_with(|first: char| first.is_alphabetic() || first == '_') =>
                {
                    return Err(format!("`{text}` is not the name of a macro"));
                }
                "define" | "undefine" => {
                    self.options.push(format!("-{}={text}", key[..1].to_uppercase()).into())
                }
                "include" => self.options.push(with_path("-I=")),
                "compile-commands" => self.options.push(with_path("-p=")),
                "out" | "baseline" | "corpus" | "dict" | "api" => {
                    self.options.push(with_path(&format!("--{key}=")))
                }
                "property" if text.ends_with(".prp") => self.options.push(with_path("--property=")),
                _ => self.options.push(format!("--{key}={text}").into()),
            }
        }
        Ok(())
    }
}

fn table_of(path: &Path) -> Result<Table, Error> {
    let bad =
        |error: toml::de::Error| Error::BadProjectFile { path: path.to_owned(), problem: error.to_string() };
    read_text(path)?.parse().map_err(bad)
}

impl ProjectFile {
    /// For a command that names a library itself. Only what the file says of its functions counts.
    pub fn load_rules(path: &Path, mut whole: CheckArguments) -> Result<Self, Error> {
        let (top, mut words) = (table_of(path)?, Words::default());
        let bad = |problem: String| Error::BadProjectFile { path: path.to_owned(), problem };
        for (key, value) in top.iter().filter(|(key, _)| is_listed("requires parameter", key)) {
            words.add(key, value, Path::new("")).map_err(bad)?;
        }
        let own = CheckArguments::of_words(&[], &words.options).map_err(|error| bad(error.to_string()))?;
        whole.requires.extend(own.requires);
        whole.parameter.extend(own.parameter);
        Ok(Self { whole, harnesses: Vec::new() })
    }

    /// `given` is the user's command line, as parsed and as words. It wins over the file.
    pub fn load(path: &Path, given: &CheckArguments, words: &[OsString]) -> Result<Self, Error> {
        let bad = |problem: String| Error::BadProjectFile { path: path.to_owned(), problem };
        let mut top = table_of(path)?;
        let tables: Vec<Table> = top
            .remove("harness")
            .map_or(Ok(Vec::new()), Value::try_into)
            .map_err(|_| bad("`harness` must be a list of tables, each under `[[harness]]`".to_owned()))?;
        let arguments_of = |own: &Table| {
            let (mut all, program) = (Words::default(), &given.program);
            // The choice of entries, and that of kinds, replace an outer one.
            let is_replaced = |key: &str, by: Option<&Table>| match key {
                "api" => !given.api.is_empty() || by.is_some_and(|own| own.contains_key(key)),
                "entry" => !program.entry.is_empty() || by.is_some_and(|own| own.contains_key(key)),
                "check" | "property" => {
                    !program.check.is_empty()
                        || program.property.is_some()
                        || by.is_some_and(|own| own.contains_key("check") || own.contains_key("property"))
                }
                _ => false,
            };
            let outer = top.iter().zip(repeat(Some(own)));
            for ((key, value), inner) in outer.chain(own.iter().zip(repeat(None))) {
                let is_of_the_whole = inner.is_some() && is_listed(KEYS_OF_THE_WHOLE, key);
                if !([PLAIN_KEYS, SWITCHES, OTHER_KEYS].iter().any(|list| is_listed(list, key))
                    || is_of_the_whole)
                {
                    let known = [OTHER_KEYS, PLAIN_KEYS, SWITCHES].join(" ").replace(' ', ", ");
                    return Err(format!(
                        "`{key}` is no key here; there are {known}, and at the top {}",
                        KEYS_OF_THE_WHOLE.replace(' ', ", ")
                    ));
                }
                if !is_replaced(key, inner) {
                    all.add(key, value, path.parent().unwrap_or(Path::new("")))?;
                }
            }
            let mut arguments = CheckArguments::of_words(&all.files, &[&all.options, words].concat())
                .map_err(|error| error.to_string())?;
            arguments.program.clang_arguments.splice(..0, all.clang_arguments);
            Ok(arguments)
        };
        let (whole, mut harnesses) = (arguments_of(&Table::new()).map_err(bad)?, Vec::<Harness>::new());
        for mut table in tables {
            let Some(Value::String(name)) = table.remove("name") else {
                return Err(bad("each harness needs a `name`".to_owned()));
            };
            if harnesses.iter().any(|earlier| earlier.name == name) {
                return Err(bad(format!("two harnesses are called `{name}`")));
            }
            let arguments =
                arguments_of(&table).map_err(|problem| bad(format!("in the harness `{name}`: {problem}")))?;
            harnesses.push(Harness { name, arguments });
        }
        if let Some(name) =
            given.harness.iter().find(|&name| harnesses.iter().all(|harness| harness.name != *name))
        {
            return Err(bad(format!("it has no harness called `{name}`")));
        }
        harnesses.retain(|harness| given.harness.is_empty() || given.harness.contains(&harness.name));
        Ok(Self { whole, harnesses })
    }
}
