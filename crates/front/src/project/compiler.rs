//! Compiles the files of a project, through the cache.
//!
//! Each file has two entries: a summary, which every run reads, and the LLVM text, which is read only if the
//! file is linked.

use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};
use std::{env, fs};

use serde::{Deserialize, Serialize};

use super::dependencies::{Fingerprints, parse_rule, search_folders};
use crate::cache::{self, Entry, Shelf};
use crate::clang::{Clang, Diagnostic, Source};
use crate::input::Input;
use crate::symbols::Symbols;
use crate::{Error, Options};

pub struct Compiler<'o> {
    options: &'o Options,
    clang: Clang<'o>,
    /// The hash of all that affects the output, besides the source and the files that it includes.
    setting: u64,
    fingerprints: Fingerprints,
    has_written: AtomicBool,
}

pub struct Compiled {
    pub symbols: Symbols,
    text: Text,
}

enum Text {
    Held(Input),
    /// With the hash of the entry's contents.
    Cached(Source, u64),
}

#[derive(Serialize, Deserialize)]
struct Summary<S> {
    dependencies: Vec<PathBuf>,
    fingerprint: u64,
    text: u64,
    symbols: S,
}

impl Compiled {
    pub fn held(input: Input, symbols: Symbols) -> Self {
        Self { symbols, text: Text::Held(input) }
    }

    /// Absent for LLVM input.
    pub fn source(&self) -> Option<&Source> {
        match &self.text {
            Text::Held(input) => input.source(),
            Text::Cached(source, _) => Some(source),
        }
    }
}

impl<'o> Compiler<'o> {
    pub fn new(options: &'o Options) -> Result<Self, Error> {
        let clang = Clang::find(options)?;
        let variables = ["CPATH", "C_INCLUDE_PATH", "CCC_OVERRIDE_OPTIONS"].map(env::var_os);
        let marks = (options.checks_allocation_sizes, options.portable_sizes);
        let setting = cache::hash((
            clang.identity(),
            &options.clang_arguments,
            marks,
            variables,
            env::current_dir().ok(),
        ));
        Ok(Self { options, clang, setting, fingerprints: Fingerprints::new(), has_written: false.into() })
    }

    pub fn compile(&self, source: Source) -> Result<Compiled, Error> {
        if self.options.interrupt.load(Ordering::Relaxed) {
            return Err(Error::Interrupted);
        }
        if let Some(Summary { symbols, text, .. }) = self.valid_summary(&source) {
            return Ok(Compiled { symbols, text: Text::Cached(source, text) });
        }
        self.compile_afresh(source)
    }

    pub fn load(&self, compiled: &Compiled) -> Result<Input, Error> {
        let (source, expected) = match &compiled.text {
            Text::Held(input) => return Ok(input.clone()),
            Text::Cached(source, expected) => (source.clone(), *expected),
        };
        if let Some((text, warnings)) = self.cached_text(&source, expected) {
            return Ok(Input::compiled(source, text, warnings));
        }
        let (input, dependencies) = self.run_clang(source.clone())?;
        self.store(&source, &input, &input.symbols(source.data_model)?, dependencies);
        Ok(input)
    }

    pub fn trim_cache(&self) {
        if self.has_written.load(Ordering::Relaxed) {
            cache::evict(self.options, Shelf::Projects);
        }
    }

    fn compile_afresh(&self, source: Source) -> Result<Compiled, Error> {
        let (input, dependencies) = self.run_clang(source.clone())?;
        let symbols = input.symbols(source.data_model)?;
        // A large project does not fit in memory as LLVM text.
        let text = match self.store(&source, &input, &symbols, dependencies) {
            Some(hash) => Text::Cached(source, hash),
            None => Text::Held(input),
        };
        Ok(Compiled { symbols, text })
    }

    /// Also yields the files that were read, if clang could list them.
    fn run_clang(&self, source: Source) -> Result<(Input, Option<Vec<PathBuf>>), Error> {
        let listing = tempfile::NamedTempFile::new().ok().map(tempfile::NamedTempFile::into_temp_path);
        let (text, warnings) = self.clang.compile_listing(&source, listing.as_deref())?;
        let rule = listing.and_then(|path| fs::read_to_string(path).ok()).filter(|rule| !rule.is_empty());
        let dependencies = rule.map(|rule| {
            // clang does not list a file that it gets on standard input.
            let mut paths = parse_rule(&rule);
            paths.retain(|path| *path != source.path && path.as_os_str() != "-");
            paths.push(source.path.clone());
            paths
        });
        Ok((Input::compiled(source, text, warnings), dependencies))
    }

    fn entry(&self, part: &str, source: &Source) -> Option<Entry> {
        Entry::new(self.options, Shelf::Projects, (part, self.setting, source))
    }

    fn fingerprint(&self, source: &Source, dependencies: &[PathBuf]) -> Option<u64> {
        let folders = search_folders(source.flags.iter().chain(&self.options.clang_arguments));
        self.fingerprints.of(dependencies, &folders)
    }

    fn valid_summary(&self, source: &Source) -> Option<Summary<Symbols>> {
        let summary: Summary<Symbols> = serde_json::from_str(&self.entry("summary", source)?.read()?).ok()?;
        (self.fingerprint(source, &summary.dependencies)? == summary.fingerprint).then_some(summary)
    }

    fn cached_text(&self, source: &Source, expected: u64) -> Option<(String, Vec<Diagnostic>)> {
        let contents =
            self.entry("text", source)?.read().filter(|contents| cache::hash(contents) == expected)?;
        let (warnings, text) = contents.split_once('\n')?;
        Some((text.into(), serde_json::from_str(warnings).ok()?))
    }

    /// Yields the hash of the text's entry, if both entries were written.
    fn store(
        &self,
        source: &Source,
        input: &Input,
        symbols: &Symbols,
        dependencies: Option<Vec<PathBuf>>,
    ) -> Option<u64> {
        let dependencies = dependencies?;
        let fingerprint = self.fingerprint(source, &dependencies)?;
        if !self.fingerprints.are_settled(&dependencies) {
            return None;
        }
        let contents = format!("{}\n{}", serde_json::to_string(input.warnings()).ok()?, input.text);
        let summary = Summary { dependencies, fingerprint, text: cache::hash(&contents), symbols };
        self.entry("text", source)?.write(&contents).ok()?;
        self.entry("summary", source)?.write(&serde_json::to_string(&summary).ok()?).ok()?;
        self.has_written.store(true, Ordering::Relaxed);
        Some(summary.text)
    }
}
