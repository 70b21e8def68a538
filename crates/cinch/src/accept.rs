//! `--accept-preconditions`: writes those that a run has found into the project file, for review.

use std::path::Path;

use cinch_report::Report;
use toml_edit::{Array, DocumentMut, Item, Value};

use crate::error::{Error, read_text};
use crate::out_folder;

const KEY: &str = "requires";

/// The rest of the file stays as it is. Tells how many are new.
pub fn accept(path: &Path, report: &Report) -> Result<usize, Error> {
    let bad = |problem: String| Error::BadProjectFile { path: path.to_owned(), problem };
    let text = if path.exists() { read_text(path)? } else { String::new() };
    let mut document: DocumentMut =
        text.parse().map_err(|error: toml_edit::TomlError| bad(error.to_string()))?;
    let mut added = 0;
    for (harness, precondition) in report.preconditions_by_harness() {
        let mut harnesses = document
            .get_mut("harness")
            .and_then(Item::as_array_of_tables_mut)
            .into_iter()
            .flat_map(|all| all.iter_mut());
        let own = harnesses
            .position(|table| harness.is_some() && table.get("name").and_then(Item::as_str) == harness);
        drop(harnesses);
        let table = match own {
            Some(position) => &mut document["harness"][position],
            None => document.as_item_mut(),
        };
        let item = &mut table[KEY];
        if !item.is_array() {
            *item = Value::Array(item.as_value().cloned().into_iter().collect::<Array>()).into();
        }
        let (list, line) = (item.as_array_mut().expect("it has just become one"), precondition.to_string());
        if list.iter().all(|known| known.as_str() != Some(&line)) {
            list.push_formatted(Value::from(line).decorated("\n  ", ""));
            list.set_trailing_comma(true);
            if list.trailing().as_str().is_none_or(|rest| !rest.ends_with('\n')) {
                list.set_trailing("\n");
            }
            added += 1;
        }
    }
    if added > 0 {
        let line_end = if text.contains("\r\n") { "\r\n" } else { "\n" };
        out_folder::write_whole(
            path,
            document.to_string().replace("\r\n", "\n").replace('\n', line_end).as_bytes(),
        )?;
    }
    Ok(added)
}
