//! Tells whether the files that a compilation read are still as they were.
//!
//! A fingerprint covers their contents, and which of the headers that they name exist in each of the user's
//! folders: a new header can hide an old one, or change what `__has_include` says.

use std::ffi::OsString;
use std::fs;
use std::hash::Hash;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::SystemTime;

use rustc_hash::FxHashMap;

use crate::cache::hash;

/// Remembers what it reads, since the files of a project share most headers.
pub struct Fingerprints {
    started: SystemTime,
    files: Memo<PathBuf, Option<Arc<File>>>,
    /// By a file and the hash of the folders that are searched.
    lookups: Memo<(PathBuf, u64), u64>,
    existing: Memo<PathBuf, bool>,
}

struct File {
    contents: u64,
    included: Vec<String>,
}

struct Memo<K, V>(Mutex<FxHashMap<K, V>>);

impl<K: Hash + Eq, V: Clone> Memo<K, V> {
    fn new() -> Self {
        Self(Mutex::default())
    }

    fn get(&self, key: K, compute: impl FnOnce(&K) -> V) -> V {
        let lock = || self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(value) = lock().get(&key) {
            return value.clone();
        }
        let value = compute(&key);
        lock().entry(key).or_insert(value).clone()
    }
}

impl Fingerprints {
    pub fn new() -> Self {
        Self { started: SystemTime::now(), files: Memo::new(), lookups: Memo::new(), existing: Memo::new() }
    }

    /// Absent if a file cannot be read.
    pub fn of(&self, paths: &[PathBuf], folders: &[PathBuf]) -> Option<u64> {
        let search = hash(folders);
        let of_file = |path: &PathBuf| {
            let file = self.files.get(path.clone(), |path| read(path))?;
            let lookups = self.lookups.get((path.clone(), search), |_| {
                let folders = path.parent().into_iter().chain(folders.iter().map(PathBuf::as_path));
                let candidates =
                    folders.flat_map(|folder| file.included.iter().map(|name| folder.join(name)));
                hash(candidates.map(|path| self.existing.get(path, |path| path.exists())).collect::<Vec<_>>())
            });
            Some((file.contents, lookups))
        };
        paths.iter().map(of_file).collect::<Option<Vec<_>>>().map(hash)
    }

    /// If a file changed during this run, clang may have read other contents than were hashed.
    pub fn are_settled(&self, paths: &[PathBuf]) -> bool {
        let modified = |path| fs::metadata(path).and_then(|metadata| metadata.modified());
        paths.iter().all(|path| modified(path).is_ok_and(|time| time < self.started))
    }
}

fn read(path: &Path) -> Option<Arc<File>> {
    let bytes = path.is_file().then(|| fs::read(path).ok())??;
    let included = included_names(&String::from_utf8_lossy(&bytes)).map(str::to_owned).collect();
    Some(Arc::new(File { contents: hash(&bytes), included }))
}

/// After `#include`, `#include_next` and `__has_include`. Too many names do no harm.
fn included_names(text: &str) -> impl Iterator<Item = &str> {
    text.match_indices("include").filter_map(|(start, word)| {
        let after =
            text[start + word.len()..].trim_start_matches("_next").trim_start_matches([' ', '\t', '(']);
        after.strip_prefix(['<', '"'])?.split(['>', '"', '\n']).next()
    })
}

/// The folders that the flags add to the search for headers.
pub fn search_folders<'f>(flags: impl Iterator<Item = &'f OsString>) -> Vec<PathBuf> {
    let mut words = flags.map(|flag| flag.to_string_lossy());
    let mut folders = vec![PathBuf::from("/usr/local/include"), PathBuf::from("/usr/include")];
    while let Some(word) = words.next() {
        match super::flags::SEARCH_FLAGS.iter().find_map(|flag| word.strip_prefix(flag)) {
            Some("") => folders.extend(words.next().map(|folder| folder.into_owned().into())),
            joined => folders.extend(joined.map(PathBuf::from)),
        }
    }
    folders
}

/// The prerequisites in the rule that `clang -MD` writes.
pub fn parse_rule(rule: &str) -> Vec<PathBuf> {
    let list = rule.split_once(':').map_or("", |halves| halves.1);
    let unescaped = list.replace("\\\n", " ").replace("\\ ", "\0").replace("\\#", "#").replace("$$", "$");
    unescaped.split_ascii_whitespace().map(|path| path.replace('\0', " ").into()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_escaped_paths() {
        let paths = parse_rule("unit: a.c my\\ dir/b.h \\\n  c$$\\#.h\n");
        assert_eq!(paths, ["a.c", "my dir/b.h", "c$#.h"].map(PathBuf::from));
    }

    #[test]
    fn finds_the_names_of_headers() {
        let text = "# include <a.h>\n#if __has_include(\"include/b.h\")\n#include_next<c.h>\n#include D\n";
        assert_eq!(included_names(text).collect::<Vec<_>>(), ["a.h", "include/b.h", "c.h"]);
    }
}
