//! Says where the linked program may differ from the one that the build makes.

use std::fs;
use std::path::PathBuf;

use cinch_ir::{Linkage, Module, Warning};
use rustc_hash::FxHashSet;

use super::select::Selection;
use crate::Error;
use crate::library::is_supplied;

/// A project with a missing dependency can have hundreds of files that do not compile.
const MAX_FAILURES: usize = 3;

/// A file of the database that could not be compiled.
pub struct Failure {
    pub path: PathBuf,
    pub error: Error,
}

impl Failure {
    /// The first of the names that the file's text holds.
    pub fn mentioned<'n>(&self, names: &[&'n str]) -> Option<&'n str> {
        let bytes = self.path.is_file().then(|| fs::read(&self.path).ok())??;
        let text = String::from_utf8_lossy(&bytes);
        let words: FxHashSet<&str> = text.split(|c: char| !c.is_alphanumeric() && c != '_').collect();
        names.iter().copied().find(|name| words.contains(name))
    }

    fn reason(&self) -> String {
        let message = self.error.to_string();
        message.lines().find(|line| line.contains("error: ")).unwrap_or(&message).to_owned()
    }
}

/// `module` holds only what the entries reach.
pub fn add(module: &mut Module, selection: &Selection, failures: &[Failure], removed_bodies: &[String]) {
    let functions = module.functions.values().map(|item| (&item.name, item.linkage, item.body.is_some()));
    let globals = module.globals.values().map(|item| (&item.name, item.linkage, item.initializer.is_some()));
    let (mut messages, mut undefined) = (Vec::new(), Vec::new());
    for (name, _, is_defined) in functions.chain(globals).filter(|symbol| symbol.1 != Linkage::Internal) {
        if removed_bodies.contains(name) {
            continue;
        }
        messages.extend(selection.guesses.get(name).cloned());
        if !is_defined && !is_supplied(name) {
            undefined.push(name.as_str());
        }
    }
    messages.extend(selection.idle_constructors.iter().map(|path| {
        format!(
            "nothing refers to {}, so its constructors and destructors do not run; to run them, add it to the command",
            path.display()
        )
    }));
    if let Some(&first) = undefined.first() {
        let mut suspects: Vec<_> =
            failures.iter().filter_map(|failure| Some((failure, failure.mentioned(&undefined)?))).collect();
        if suspects.is_empty() {
            suspects.extend(failures.iter().map(|failure| (failure, first)));
        }
        messages.extend(suspects.into_iter().take(MAX_FAILURES).map(|(failure, name)| {
            format!(
                "{} may define `{name}`, but does not compile: {}",
                failure.path.display(),
                failure.reason()
            )
        }));
    }
    module.warnings.extend(messages.into_iter().map(|message| Warning { place: None, message }));
}
