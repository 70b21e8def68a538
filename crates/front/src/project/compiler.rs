//! Compiles the files of a project, through the cache.
//!
//! A file has two entries: an index, which every run reads, and the LLVM text, which is read only if the file is
//! linked. A recalled fingerprint serves for the index. Before a text is used, the file is preprocessed anew.

use std::env;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};

use cinch_clang::{Diagnostic, Source};
use cinch_ir::DataModel;
use serde::{Deserialize, Serialize};

use crate::cache::{self, Entry, Fingerprint, Fingerprints, Partition};
use crate::input::Input;
use crate::symbols::Symbols;
use crate::{Error, Options};

pub struct Compiler<'o> {
    pub options: &'o Options,
    /// The hash of what affects the output, and does not show in a fingerprint.
    setting: u64,
    fingerprints: Fingerprints<'o>,
    /// Whether a recalled fingerprint has proved wrong. None is recalled from then on.
    was_misled: AtomicBool,
    has_written: AtomicBool,
}

pub struct Compiled {
    pub index: Index,
    /// The file, and the headers that are not the system's.
    pub sources: Vec<PathBuf>,
    text: Text,
}

enum Text {
    Held(Input),
    Cached { source: Source, key: u64, is_recalled: bool },
}

#[derive(Serialize, Deserialize)]
pub struct Index {
    pub symbols: Symbols,
    /// Those in which the file places variables.
    pub sections: Vec<String>,
}

impl Index {
    fn new(input: &Input, data_model: DataModel) -> Result<Self, Error> {
        let variables =
            input.text.lines().filter(|line| line.starts_with('@') && !line.starts_with("@llvm."));
        let sections = variables.filter_map(|line| line.rsplit_once(", section \"")?.1.split('"').next());
        Ok(Self { symbols: input.symbols(data_model)?, sections: sections.map(Into::into).collect() })
    }
}

impl Compiled {
    pub fn held(input: Input, data_model: DataModel) -> Result<Self, Error> {
        Ok(Self { index: Index::new(&input, data_model)?, sources: Vec::new(), text: Text::Held(input) })
    }

    /// Absent for LLVM input.
    pub fn source(&self) -> Option<&Source> {
        match &self.text {
            Text::Held(input) => input.source(),
            Text::Cached { source, .. } => Some(source),
        }
    }
}

impl<'o> Compiler<'o> {
    pub fn new(options: &'o Options) -> Result<Self, Error> {
        let marks = (
            options.checks_allocation_sizes,
            options.portable_sizes,
            options.unchecked.iter().collect::<Vec<_>>(),
            options.policies,
            options.strict,
            &options.contracts,
        );
        let setting = cache::hash((marks, env::current_dir().ok()));
        let fingerprints = Fingerprints::new(options, Partition::Projects)?;
        Ok(Self { options, setting, fingerprints, was_misled: false.into(), has_written: false.into() })
    }

    pub fn compile(&self, source: Source) -> Result<Compiled, Error> {
        self.options.check_interrupt()?;
        let recalled = self.fingerprints.recall(&source).filter(|_| !self.was_misled());
        if let Some(compiled) = recalled.and_then(|fingerprint| self.cached(&source, &fingerprint, true)) {
            return Ok(compiled);
        }
        let fingerprint = self.take_fingerprint(&source)?;
        if let Some(compiled) =
            fingerprint.as_ref().and_then(|fingerprint| self.cached(&source, fingerprint, false))
        {
            return Ok(compiled);
        }
        let input = Input::compile(source.clone(), self.options)?;
        let index = Index::new(&input, source.data_model)?;
        let sources =
            fingerprint.as_ref().map_or_else(|| vec![source.path.clone()], |seen| own_files(seen, &source));
        let key = fingerprint
            .filter(|seen| self.fingerprints.is_settled(seen))
            .map(|seen| self.key(&source, &seen));
        // A large project does not fit in memory as LLVM text.
        let text = match key.filter(|&key| self.store(key, &input, &index).is_some()) {
            Some(key) => Text::Cached { source, key, is_recalled: false },
            None => Text::Held(input),
        };
        Ok(Compiled { index, sources, text })
    }

    pub fn load(&self, compiled: &Compiled) -> Result<Input, Error> {
        let (source, key, is_recalled) = match &compiled.text {
            Text::Held(input) => return Ok(input.clone()),
            Text::Cached { source, key, is_recalled } => (source.clone(), *key, *is_recalled),
        };
        if is_recalled && self.take_fingerprint(&source)?.map(|seen| self.key(&source, &seen)) != Some(key) {
            self.was_misled.store(true, Ordering::Relaxed);
        } else if let Some((text, warnings)) = self.cached_text(key) {
            return Ok(Input::compiled(source, text, warnings));
        }
        // The next run then stores both entries again.
        self.entry("index", key).inspect(Entry::remove);
        Input::compile(source, self.options)
    }

    /// If so, what was made of the indexes must be made again.
    pub fn was_misled(&self) -> bool {
        self.was_misled.load(Ordering::Relaxed)
    }

    pub fn trim_cache(&self) {
        if self.has_written.load(Ordering::Relaxed) {
            cache::evict(self.options, Partition::Projects);
        }
    }

    /// Absent if the file is at fault. Compiling it gives the error without what `-v` adds.
    fn take_fingerprint(&self, source: &Source) -> Result<Option<Fingerprint>, Error> {
        match self.fingerprints.take(source) {
            Err(error) if error.is_about_one_file() => Ok(None),
            outcome => outcome.map(Some),
        }
    }

    fn key(&self, source: &Source, fingerprint: &Fingerprint) -> u64 {
        cache::hash((self.setting, source, fingerprint.hash))
    }

    fn cached(&self, source: &Source, fingerprint: &Fingerprint, is_recalled: bool) -> Option<Compiled> {
        let key = self.key(source, fingerprint);
        let index = serde_json::from_str(&self.entry("index", key)?.read()?).ok()?;
        let text = Text::Cached { source: source.clone(), key, is_recalled };
        Some(Compiled { index, sources: own_files(fingerprint, source), text })
    }

    fn entry(&self, part: &str, key: u64) -> Option<Entry> {
        Entry::new(self.options, Partition::Projects, (part, key))
    }

    fn cached_text(&self, key: u64) -> Option<(String, Vec<Diagnostic>)> {
        let contents = self.entry("text", key)?.read()?;
        let (warnings, text) = contents.split_once('\n')?;
        Some((text.into(), serde_json::from_str(warnings).ok()?))
    }

    fn store(&self, key: u64, input: &Input, index: &Index) -> Option<()> {
        let contents = format!("{}\n{}", serde_json::to_string(input.warnings()).ok()?, input.text);
        self.entry("text", key)?.write(&contents).ok()?;
        self.entry("index", key)?.write(&serde_json::to_string(index).ok()?).ok()?;
        self.has_written.store(true, Ordering::Relaxed);
        Some(())
    }
}

/// A folder that the build names holds the project's headers, even if clang takes them for the system's.
fn own_files(seen: &Fingerprint, source: &Source) -> Vec<PathBuf> {
    let is_named = |path: &Path| source.flags.iter().any(|folder| path.starts_with(folder));
    let own = seen.files.iter().filter(|&(path, is_system)| !is_system || is_named(path));
    own.map(|file| file.0.clone()).collect()
}
