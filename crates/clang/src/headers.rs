//! Puts the embedded headers where clang can read them.

use std::collections::BTreeSet;
use std::hash::BuildHasher;
use std::path::{Path, PathBuf};
use std::{fs, io};

use rustc_hash::FxBuildHasher;
use tempfile::TempDir;

use crate::error::Error;
use crate::options::Options;
use crate::source::Source;
use crate::{file, messages};

/// The text of `cinch.h`.
pub const CINCH_H: &str = include_str!("../../../include/cinch.h");

pub const PRELUDE: &str = "prelude.h";
const CIVL_PRELUDE: &str = "include/civlc.cvh";
/// In a folder of its own, since `__has_include` must not find it.
const OPENMP_HEADER: &str = "openmp/omp.h";
const PRELUDE_TEXT: &str = include_str!("../../../include/prelude.h");

/// The prelude stays out of the folder that is searched, where it could stand in for a missing header.
const FILES: [(&str, &str); 17] = [
    (PRELUDE, PRELUDE_TEXT),
    ("include/cinch.h", CINCH_H),
    ("include/__fc_builtin.h", include_str!("../../../include/__fc_builtin.h")),
    ("include/klee.h", include_str!("../../../include/klee.h")),
    ("include/klee/klee.h", include_str!("../../../include/klee/klee.h")),
    ("include/smack.h", include_str!("../../../include/smack.h")),
    ("include/smack-contracts.h", include_str!("../../../include/smack-contracts.h")),
    (OPENMP_HEADER, include_str!("../../../include/omp.h")),
    (CIVL_PRELUDE, include_str!("../../../include/civl/civlc.cvh")),
    ("include/civlc.h", "#include <civlc.cvh>\n"),
    ("include/bundle.cvh", include_str!("../../../include/civl/bundle.cvh")),
    ("include/comm.cvh", include_str!("../../../include/civl/comm.cvh")),
    ("include/concurrency.cvh", include_str!("../../../include/civl/concurrency.cvh")),
    ("include/domain.cvh", include_str!("../../../include/civl/domain.cvh")),
    ("include/pointer.cvh", include_str!("../../../include/civl/pointer.cvh")),
    ("include/scope.cvh", include_str!("../../../include/civl/scope.cvh")),
    ("include/seq.cvh", include_str!("../../../include/civl/seq.cvh")),
];

pub struct Headers {
    root: PathBuf,
    /// Keeps the root in being, if it is not in the cache.
    _temporary: Option<TempDir>,
}

impl Headers {
    pub fn install(options: &Options) -> Result<Self, Error> {
        let name = format!("headers-{:016x}", FxBuildHasher.hash_one(FILES));
        let cached =
            options.cache_directory.as_ref().and_then(|cache| std::path::absolute(cache.join(name)).ok());
        if let Some(root) = cached.filter(|root| write_into(root).is_ok()) {
            return Ok(Self { root, _temporary: None });
        }
        let root = tempfile::tempdir().map_err(Error::Temporary)?;
        write_into(root.path()).map_err(Error::Temporary)?;
        Ok(Self { root: root.path().into(), _temporary: Some(root) })
    }

    pub fn prelude(&self) -> PathBuf {
        self.root.join(PRELUDE)
    }

    pub fn civl_prelude(&self) -> PathBuf {
        self.root.join(CIVL_PRELUDE)
    }

    /// The same file with our `omp.h`, if the errors say that it has found no other.
    pub fn standing_in(&self, source: &Source, errors: &str) -> Option<Source> {
        let folder = self.root.join(OPENMP_HEADER).parent()?.as_os_str().to_owned();
        let is_missing = messages::errors(errors).any(|error| error.text.starts_with("'omp.h'"));
        (is_missing && !source.flags.contains(&folder)).then(|| {
            let mut source = source.clone();
            source.flags.extend(["-idirafter".into(), folder]);
            source
        })
    }

    pub fn directory(&self) -> PathBuf {
        self.root.join("include")
    }
}

/// The prelude and the headers for C, by their paths.
pub fn harness_headers() -> impl Iterator<Item = (&'static str, &'static str)> {
    FILES
        .into_iter()
        .filter(|(path, _)| !path.ends_with(".cvh") && !path.contains("civl") && *path != OPENMP_HEADER)
}

/// The names of CBMC that the prelude mentions.
pub fn prelude_names() -> BTreeSet<&'static str> {
    cinch_csyntax::words(PRELUDE_TEXT).filter(|word| word.starts_with("__CPROVER_")).collect()
}

fn write_into(root: &Path) -> io::Result<()> {
    for (name, text) in FILES {
        let path = root.join(name);
        if !fs::read(&path).is_ok_and(|found| found == text.as_bytes()) {
            file::write_atomically(&path, &[text])?;
        }
    }
    Ok(())
}
