//! Why a run could not be made.

use std::path::PathBuf;

use cinch_report::{Remark, Report};

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Front(#[from] cinch_front::Error),
    #[error("cannot read `{}`: {source}", path.display())]
    Unreadable { path: PathBuf, source: std::io::Error },
    #[error("cannot create `{}`: {source}", path.display())]
    Unwritable { path: PathBuf, source: std::io::Error },
    #[error("`{0}` is neither a property nor a file")]
    UnknownProperty(String),
    #[error("`{}` is not a property that cinch knows: {problem}", path.display())]
    BadProperty { path: PathBuf, problem: String },
    #[error("`{}` is not a usable SV-COMP task: {problem}", path.display())]
    BadTask { path: PathBuf, problem: String },
    #[error("the program does not define `{0}`")]
    NoEntry(String),
    #[error("no kind of violation is left to check")]
    NothingToCheck,
    #[error("cinch failed: {0}")]
    Internal(String),
}

impl Error {
    pub fn report(&self) -> Report {
        let remark = |code| Remark::new(code, self.to_string());
        Report::error(match self {
            Self::Front(_) => remark("translation"),
            Self::Unreadable { .. } | Self::Unwritable { .. } => {
                remark("file").with_help("check the path and its permissions")
            }
            Self::UnknownProperty(_) | Self::BadProperty { .. } => remark("property")
                .with_help(format!("give a .prp file or one of {}", crate::property::NAMES.join(", "))),
            Self::BadTask { .. } => {
                remark("task").with_help("or give the C files, `--property` and `--data-model` directly")
            }
            Self::NoEntry(_) => remark("no-entry")
                .with_help("add the file that defines it, or name another function with `--entry`"),
            Self::NothingToCheck => remark("usage").with_help("take a kind off `--no-check`"),
            Self::Internal(_) => {
                remark("internal").with_help("this is a defect in cinch; please report it with the program")
            }
        })
    }
}

/// Reads a small text file as editors save it: perhaps with a byte-order mark, perhaps not in UTF-8.
pub fn read_text(path: &std::path::Path) -> Result<String, Error> {
    let unreadable = |source| Error::Unreadable { path: path.to_owned(), source };
    let bytes = std::fs::read(path).map_err(unreadable)?;
    if bytes.starts_with(b"\xff\xfe") || bytes.starts_with(b"\xfe\xff") {
        return Err(unreadable(std::io::Error::other("it is in UTF-16; save it as UTF-8")));
    }
    Ok(String::from_utf8_lossy(&bytes).trim_start_matches('\u{feff}').to_owned())
}
