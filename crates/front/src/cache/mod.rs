//! Keeps translated text between runs. An entry that cannot be read or written only costs time.

mod files;
mod fingerprint;
mod toolchain;

use std::cmp::Reverse;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash};
use std::path::PathBuf;
use std::{fs, io};

use cinch_clang::file::write_atomically;
use rustc_hash::FxBuildHasher;

pub use fingerprint::{Fingerprint, Fingerprints};
pub use toolchain::toolchain_fingerprint;

use crate::Options;

const EXTENSION: &str = "entry";

/// Each has its own directory and budget, so that a large project does not push out the C library.
#[derive(Clone, Copy)]
pub enum Partition {
    Runtime,
    Projects,
    Verdicts,
}

impl Partition {
    fn directory(self, options: &Options) -> Option<PathBuf> {
        Some(options.find_cache()?.join(match self {
            Self::Runtime => "runtime",
            Self::Projects => "projects",
            Self::Verdicts => "verdicts",
        }))
    }

    fn budget_bytes(self) -> u64 {
        match self {
            Self::Runtime | Self::Verdicts => 1 << 27,
            Self::Projects => 1 << 31,
        }
    }
}

pub struct Entry {
    path: PathBuf,
}

/// The same in every run of one build of cinch.
pub fn hash(value: impl Hash) -> u64 {
    BuildHasherDefault::<DefaultHasher>::default().hash_one(value)
}

fn checksum(text: &str) -> String {
    format!("{:016x}\n", FxBuildHasher.hash_one(text))
}

/// Removes the oldest entries beyond the partition's budget.
pub fn evict(options: &Options, partition: Partition) {
    let files = partition.directory(options).into_iter().flat_map(fs::read_dir).flatten().flatten();
    let mut entries: Vec<_> = files
        .filter(|file| file.path().extension().is_some_and(|extension| extension == EXTENSION))
        .filter_map(|file| Some((file.metadata().ok()?, file.path())))
        .collect();
    entries.sort_by_key(|(metadata, _)| Reverse(metadata.modified().ok()));
    let mut total_bytes = 0;
    for (metadata, path) in entries {
        total_bytes += metadata.len();
        if total_bytes > partition.budget_bytes() {
            Entry { path }.remove();
        }
    }
}

impl Entry {
    /// Absent if there is no directory to use.
    pub fn new(options: &Options, partition: Partition, key: impl Hash) -> Option<Self> {
        let name = format!("{:016x}.{EXTENSION}", hash((env!("TRANSLATOR_FINGERPRINT"), key)));
        Some(Self { path: partition.directory(options)?.join(name) })
    }

    pub fn read(&self) -> Option<String> {
        let mut text = fs::read_to_string(&self.path).ok()?;
        let (contents, stated) = text.split_at_checked(text.len().checked_sub(checksum("").len())?)?;
        let length = (checksum(contents) == stated).then_some(contents.len())?;
        text.truncate(length);
        Some(text)
    }

    pub fn remove(&self) {
        // Another run may have removed it first.
        let _ = fs::remove_file(&self.path);
    }

    pub fn write(&self, text: &str) -> io::Result<()> {
        write_atomically(&self.path, &[text, &checksum(text)])
    }
}

/// A place for what a search has found, which holds for as long as its key and the toolchain stay the same.
pub struct Memo(Entry);

impl Memo {
    /// Absent if there is no directory to use.
    pub fn new(options: &Options, key: impl Hash) -> Option<Self> {
        let clang = options.find_clang().ok()?.identity();
        Entry::new(options, Partition::Verdicts, (clang, key)).map(Self)
    }

    pub fn read(&self) -> Option<String> {
        self.0.read()
    }

    pub fn write(&self, text: &str, options: &Options) {
        if self.0.write(text).is_ok() {
            evict(options, Partition::Verdicts);
        }
    }
}
