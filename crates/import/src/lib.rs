//! Reads the build files of CBMC proofs, and writes a `cinch.toml` that checks the same.
//!
//! The files are not trusted. They are evaluated here, and no command of theirs is run.

mod arithmetic;
mod freertos;
mod make;
mod output;
mod proof;
mod starter_kit;

use std::path::{Path, PathBuf};

use path_clean::PathClean;

use proof::Proof;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Unreadable(#[from] cinch_clang::file::Unreadable),
    #[error(
        "there is no CBMC proof in {}; name the folder that has their `Makefile` or `Makefile.json` files",
        .0.display()
    )]
    NoProof(PathBuf),
    #[error("no proof could be read:\n{}", .0.join("\n"))]
    AllUnreadable(Vec<String>),
}

pub struct Import {
    pub project_file: String,
    /// What is not carried over. The file has each as a comment too.
    pub notes: Vec<String>,
}

/// The paths in the result count from the working directory.
pub fn import_cbmc(folder: &Path) -> Result<Import, Error> {
    let unreadable = |source| cinch_clang::file::Unreadable { path: folder.into(), source };
    let here = std::env::current_dir().map_err(unreadable)?;
    let root = here.join(folder).clean();
    root.read_dir().map_err(unreadable)?;
    let (mut proofs, mut failures) = (Vec::<Proof>::new(), Vec::new());
    for path in cinch_util::glob_in(&root, "**/*").expect("the pattern is valid") {
        let is_generated = || path.with_file_name(freertos::SPECIFICATION).exists();
        let found = match path.file_name().and_then(|name| name.to_str()) {
            Some("Makefile") if !is_generated() => starter_kit::read(&path).map(Vec::from_iter),
            Some(freertos::SPECIFICATION) if !freertos::is_configured(&path) => freertos::read(&path),
            Some(freertos::CONFIGURATIONS) => freertos::read(&path),
            _ => continue,
        };
        match found {
            Ok(found) => proofs.extend(found),
            Err(problem) => failures.push(format!("{} is left out: {problem}", output::from(&here, &path))),
        }
    }
    match (proofs.is_empty(), failures.is_empty()) {
        (true, true) => Err(Error::NoProof(folder.into())),
        (true, false) => Err(Error::AllUnreadable(failures)),
        (false, _) => Ok(output::write(proofs, failures, (&here, &root))),
    }
}
