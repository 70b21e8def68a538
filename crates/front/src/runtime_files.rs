//! Translates the files of cinch's C library one at a time, through the cache.

use std::fs;
use std::path::Path;
use std::sync::{Mutex, OnceLock, PoisonError};

use cinch_clang::Source;
use cinch_ir::{Architecture, DataModel, Module, Target};
use rustc_hash::{FxHashMap, FxHashSet};
use tempfile::TempDir;

use crate::cache::{self, Entry, Partition};
use crate::input::Input;
use crate::{Error, Options, Policies};

/// Each line is the name of a file and a name that it defines.
const INDEX: &str = "index.txt";

/// Files are known by their positions in `sources`.
pub struct RuntimeFiles<'s> {
    sources: &'s [(&'s str, &'s str)],
    target: Target,
    options: &'s Options,
    /// The hash of all that a file can include.
    headers: u64,
    /// The hash of the compiler and the system headers, found when the first file is needed.
    toolchain: OnceLock<u64>,
    definers: FxHashMap<&'s str, Vec<usize>>,
    unlisted: Vec<usize>,
    /// Holds the sources once clang has needed them.
    directory: Mutex<Option<TempDir>>,
}

/// Which of these names a function gets depends on glibc's version, and the index serves every version.
fn plain(name: &str) -> &str {
    name.trim_start_matches("__isoc99_").trim_start_matches("__isoc23_")
}

impl<'s> RuntimeFiles<'s> {
    pub fn new(sources: &'s [(&'s str, &'s str)], target: Target, options: &'s Options) -> Self {
        let positions: FxHashMap<&str, usize> = sources.iter().map(|source| source.0).zip(0..).collect();
        let index = positions.get(INDEX).map_or("", |&position| sources[position].1);
        let (mut definers, mut listed) = (FxHashMap::<_, Vec<_>>::default(), FxHashSet::default());
        for (file, name) in index.lines().filter_map(|line| line.split_once(' ')) {
            definers.entry(plain(name)).or_default().extend(positions.get(file));
            listed.insert(file);
        }
        let is_unlisted = |name: &str| name.ends_with(".c") && !listed.contains(name);
        let unlisted = (0..sources.len()).filter(|&position| is_unlisted(sources[position].0)).collect();
        let headers: Vec<_> =
            sources.iter().filter(|(name, _)| !name.ends_with(".c") && *name != INDEX).collect();
        let headers = cache::hash(headers);
        Self {
            sources,
            target,
            options,
            headers,
            toolchain: OnceLock::new(),
            definers,
            unlisted,
            directory: Mutex::default(),
        }
    }

    pub fn that_may_define(&self, name: &str) -> impl Iterator<Item = usize> {
        self.definers.get(plain(name)).into_iter().flatten().chain(&self.unlisted).copied()
    }

    /// As IR text.
    pub fn translate(&self, file: usize) -> Result<String, Error> {
        let key = (self.target, self.sources[file], self.headers, self.toolchain()?);
        let entry = Entry::new(self.options, Partition::Runtime, key);
        if let Some(text) = entry.as_ref().and_then(Entry::read) {
            return Ok(text);
        }
        let text = self.compile(file)?.to_string();
        // Without a cache, the next run compiles the file again.
        let _ = entry.map(|entry| entry.write(&text));
        Ok(text)
    }

    fn toolchain(&self) -> Result<u64, Error> {
        if let Some(&known) = self.toolchain.get() {
            return Ok(known);
        }
        let texts = self.sources.iter().map(|source| source.1);
        let options = Options { clang_arguments: Vec::new(), ..self.options.clone() };
        let found = cache::toolchain_fingerprint(texts, self.target.data_model, &options)?;
        Ok(*self.toolchain.get_or_init(|| found))
    }

    pub fn trim_cache(self) {
        if self.directory.into_inner().is_ok_and(|directory| directory.is_some()) {
            cache::evict(self.options, Partition::Runtime);
        }
    }

    fn compile(&self, file: usize) -> Result<Module, Error> {
        let root = match &mut *self.directory.lock().unwrap_or_else(PoisonError::into_inner) {
            Some(directory) => directory.path().to_owned(),
            absent => absent.insert(self.unpack().map_err(cinch_clang::Error::Temporary)?).path().to_owned(),
        };
        let Target { architecture, data_model } = self.target;
        let mut clang_arguments = vec!["-I".into(), root.clone().into()];
        if (architecture == Architecture::Arm) != cfg!(any(target_arch = "aarch64", target_arch = "arm")) {
            clang_arguments.push(match (architecture, data_model) {
                (Architecture::X86, _) => "--target=x86_64-linux-gnu".into(),
                (Architecture::Arm, DataModel::Lp64) => "--target=aarch64-linux-gnu".into(),
                (Architecture::Arm, DataModel::Ilp32) => "--target=armv7-linux-gnueabihf".into(),
            });
        }
        let options = Options {
            clang_arguments,
            find_read_only_parameters: None,
            checks_allocation_sizes: false,
            portable_sizes: false,
            unchecked: cinch_ir::Kind::ALL.into_iter().collect(),
            strict: Default::default(),
            policies: Policies::AS_COMPILED,
            ..self.options.clone()
        };
        let (name, text) = self.sources[file];
        let input = Input::compile(Source::new(&root.join(name), text.into(), data_model), &options)?;
        let mut module = input.translate(data_model, None, &options)?.module;
        for file in module.files.values_mut() {
            if let Ok(name) = Path::new(&file.path).strip_prefix(&root) {
                file.path = name.display().to_string();
            }
        }
        for function in module.functions.values_mut() {
            function.in_runtime = function.body.is_some();
        }
        Ok(module)
    }

    fn unpack(&self) -> std::io::Result<TempDir> {
        let directory = tempfile::tempdir()?;
        for (name, text) in self.sources {
            let path = directory.path().join(name);
            path.parent().map_or(Ok(()), fs::create_dir_all)?;
            fs::write(&path, text)?;
        }
        Ok(directory)
    }
}
