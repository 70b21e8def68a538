//! Finds the files from which clang may have left out a `static` function that is asked for by name.
//!
//! Keeping such functions in every file would cost a second wherever `<immintrin.h>` is included.

use std::collections::BTreeSet;

use cinch_clang::Source;
use cinch_llvm::file_local;

use crate::entries::Entry;
use crate::symbols::{Claim, Symbols};
use crate::{Error, Options, parallel};

/// The source is absent for LLVM input.
pub type File<'f> = (Option<&'f Source>, &'f Symbols);

/// Compiles those files again with every function kept. Each result comes with its position in `files`.
pub fn compile_again<T: Send>(
    files: &[File],
    options: &Options,
    compile: impl Fn(Source) -> Result<T, Error> + Sync,
) -> Result<Vec<(usize, T)>, Error> {
    let mut chosen = BTreeSet::new();
    for entry in options.entries.iter().map(|text| Entry::new(text)) {
        chosen.extend(hiding_entry(files, &entry));
    }
    let claims = files.iter().flat_map(|file| file.1.claims());
    let needed =
        claims.filter(|&(name, claim)| claim == Claim::Needed && name.starts_with(file_local::PREFIX));
    for name in needed.map(|(name, _)| name).collect::<BTreeSet<_>>() {
        chosen.extend(hiding_file_local(files, name));
    }
    let wanted = files
        .iter()
        .flat_map(|file| file.1.claims())
        .filter(|&(_, claim)| options.exports_statics && claim == Claim::Needed);
    for (name, _) in wanted.filter(|(name, _)| !files.iter().any(|file| file.1.defines(name))) {
        let is_defined_in = |source: &Source| {
            source.words().any(|word| word == "static") && source.words().any(|word| word == name)
        };
        chosen.extend(positions(files, |source, symbols| {
            symbols.claim(name).is_none() && is_defined_in(source)
        }));
    }
    let sources: Vec<_> =
        chosen.into_iter().filter_map(|position| Some((position, files[position].0?))).collect();
    let again = parallel::map(&sources, options.jobs, |&(position, source)| {
        Ok(unless_rejected(compile(source.keeping_unused()))?.map(|compiled| (position, compiled)))
    })?;
    Ok(again.into_iter().flatten().collect())
}

/// clang rejects some functions only when it emits them. The first compilation then stands.
pub fn unless_rejected<T>(outcome: Result<T, Error>) -> Result<Option<T>, Error> {
    match outcome {
        Err(error) if error.rejection().is_some() => Ok(None),
        outcome => outcome.map(Some),
    }
}

fn positions(files: &[File], test: impl Fn(&Source, &Symbols) -> bool) -> Vec<usize> {
    let passes = |&position: &usize| files[position].0.is_some_and(|source| test(source, files[position].1));
    (0..files.len()).filter(passes).collect()
}

fn hiding_entry(files: &[File], entry: &Entry) -> Vec<usize> {
    let is_found = files.iter().any(|file| file.1.functions().any(|(name, _)| entry.matches(name)));
    if is_found || entry.is_pattern() || entry.text == "main" {
        return Vec::new();
    }
    let likely = positions(files, |source, symbols| {
        source.words().any(|word| entry.matches(word) && symbols.claim(word).is_none())
    });
    // A header or a macro defines it, if anything does.
    if likely.is_empty() { (0..files.len()).collect() } else { likely }
}

fn hiding_file_local(files: &[File], name: &str) -> Vec<usize> {
    if files.iter().any(|file| file.1.exports(name)) {
        return Vec::new();
    }
    if !positions(files, |source, _| file_local::function_in(&source.path, name).is_some()).is_empty() {
        return positions(files, |source, symbols| {
            file_local::function_in(&source.path, name).is_some_and(|function| !symbols.defines(function))
        });
    }
    // It names a file that is included, most likely by the one that calls it.
    positions(files, |_, symbols| symbols.claim(name).is_some())
}
