//! Keeps translated text between runs. An entry that cannot be read or written only costs time.

use std::hash::{BuildHasher, Hash};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::{env, fs};

use rustc_hash::FxBuildHasher;

/// Every edit of the library or change of compiler makes a new entry, so old ones must go.
const MAX_ENTRIES: usize = 32;
const PREFIX: &str = "runtime-";

pub struct Entry {
    path: PathBuf,
}

fn default_directory() -> Option<PathBuf> {
    let variable = |name| env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from);
    let shared = || variable("XDG_CACHE_HOME").or_else(|| Some(variable("HOME")?.join(".cache")));
    variable("CINCH_CACHE_DIR").or_else(|| Some(shared()?.join("cinch")))
}

fn checksum(text: &str) -> String {
    format!("{:016x}\n", FxBuildHasher.hash_one(text))
}

impl Entry {
    /// Absent if there is no directory to use.
    pub fn new(directory: Option<&Path>, key: impl Hash) -> Option<Self> {
        let hasher = std::hash::BuildHasherDefault::<std::hash::DefaultHasher>::default();
        let name = format!("{PREFIX}{:016x}.ir", hasher.hash_one((env!("TRANSLATOR_FINGERPRINT"), key)));
        Some(Self { path: directory.map(Path::to_owned).or_else(default_directory)?.join(name) })
    }

    pub fn read(&self) -> Option<String> {
        let mut text = fs::read_to_string(&self.path).ok()?;
        let (contents, stated) = text.split_at_checked(text.len().checked_sub(checksum("").len())?)?;
        let length = (checksum(contents) == stated).then_some(contents.len())?;
        text.truncate(length);
        Some(text)
    }

    pub fn write(&self, text: &str) -> std::io::Result<()> {
        let directory = self.path.parent().expect("an entry lies in a directory");
        fs::create_dir_all(directory)?;
        let mut file = tempfile::NamedTempFile::new_in(directory)?;
        file.write_all(text.as_bytes())?;
        file.write_all(checksum(text).as_bytes())?;
        file.persist(&self.path)?;

        let is_entry = |file: &fs::DirEntry| {
            file.file_name().to_str().is_some_and(|name| name.starts_with(PREFIX) && name.ends_with(".ir"))
        };
        let mut entries: Vec<_> = fs::read_dir(directory)?.flatten().filter(is_entry).collect();
        entries.sort_by_cached_key(|file| file.metadata().and_then(|metadata| metadata.modified()).ok());
        entries.iter().rev().skip(MAX_ENTRIES).try_for_each(|file| fs::remove_file(file.path()))
    }
}
