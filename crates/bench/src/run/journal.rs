//! Appends to a results file. A record is on the disk before it counts as done, and is never rewritten.

use std::fs::{File, TryLockError};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use crate::error::Error;
use crate::json_lines;
use crate::results::{FORMAT, Header, Record, Results, without_torn_line};

pub struct Journal {
    path: PathBuf,
    file: File,
    /// Where the last whole line ends.
    length_bytes: u64,
}

impl Journal {
    /// Also yields the records so far. A file that is not the same run's is left untouched.
    pub fn open(path: &Path, header: &Header) -> Result<(Self, Vec<Record>), Error> {
        let unwritable = Error::unwritable(path);
        let mut file =
            File::options().read(true).append(true).create(true).open(path).map_err(&unwritable)?;
        if !file.metadata().map_err(&unwritable)?.is_file() {
            return Err(unwritable(io::Error::other("it is not a regular file")));
        }
        // Some cluster file systems have no locks, which is no reason to refuse them.
        if let Err(TryLockError::WouldBlock) = file.try_lock() {
            return Err(Error::Locked(path.to_owned()));
        }
        let mut bytes = Vec::new();
        file.read_to_end(&mut bytes).map_err(Error::unreadable(path))?;

        let header_line = FORMAT.header_line(header);
        let (kept, ending, records): (&[u8], &[u8], _) = if header_line.starts_with(&bytes) {
            (&[], &header_line, Vec::new())
        } else {
            let found = Results::parse(path, &bytes)?;
            match found.header.other_run(header) {
                // Nothing is lost if no run was ever recorded, as after a misspelt flag.
                Some(_) if found.records.is_empty() => (&[], &header_line, Vec::new()),
                Some(difference) => return Err(Error::CannotResume { path: path.to_owned(), difference }),
                None => {
                    let kept = without_torn_line(&bytes);
                    (kept, if kept.ends_with(b"\n") { b"" } else { b"\n" }, found.records)
                }
            }
        };
        let mut journal = Self { path: path.to_owned(), file, length_bytes: kept.len() as u64 };
        journal.write(ending)?;
        Ok((journal, records))
    }

    pub fn append(&mut self, record: &Record) -> Result<(), Error> {
        self.write(&json_lines::line(record))
    }

    /// First drops what a kill or a full disk left of the line before, or this one would be glued to it.
    fn write(&mut self, bytes: &[u8]) -> Result<(), Error> {
        let written = self.file.set_len(self.length_bytes).and_then(|()| self.file.write_all(bytes));
        written.and_then(|()| self.file.sync_data()).map_err(Error::unwritable(&self.path))?;
        self.length_bytes += bytes.len() as u64;
        Ok(())
    }
}
