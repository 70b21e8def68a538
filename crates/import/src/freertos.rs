//! FreeRTOS's proofs, each of which is a `Makefile.json`, or a `Configurations.json` with several sets of macros.
//!
//! FreeRTOS turns the keys into variables of Make, with `H_` in front for the proof's and `C_` for the common ones.

use std::path::Path;

use indexmap::IndexMap;
use serde_json::Value;

use crate::arithmetic;
use crate::make::{Makefile, Read};
use crate::proof::Proof;

pub const SPECIFICATION: &str = "Makefile.json";
pub const CONFIGURATIONS: &str = "Configurations.json";
const COMMON: &str = "MakefileCommon.json";
const FLAGS: [&str; 5] = ["INC", "DEF", "OPT", "INSTFLAGS", "CBMCFLAGS"];

type Table = IndexMap<String, Value>;

/// Whether FreeRTOS's scripts have written it for one configuration.
pub fn is_configured(path: &Path) -> bool {
    path.ancestors().nth(2).is_some_and(|folder| folder.join(CONFIGURATIONS).exists())
}

fn table_of(path: &Path) -> Read<Table> {
    let text = cinch_clang::file::read_text(path).map_err(|error| error.to_string())?;
    let lines = text.lines().map(|line| if line.trim_start().starts_with('#') { "" } else { line });
    serde_json::from_str(&lines.collect::<Vec<_>>().join("\n")).map_err(|error| error.to_string())
}

pub fn read(path: &Path) -> Read<Vec<Proof>> {
    let (folder, table) = (path.parent().expect("a file lies in a folder"), table_of(path)?);
    let root = folder.ancestors().find(|root| root.join(COMMON).is_file());
    let root = root.ok_or(format!("no folder above it has `{COMMON}`"))?;
    let common = table_of(&root.join(COMMON))?;
    if !path.ends_with(CONFIGURATIONS) {
        return Ok(vec![proof_of(folder, &table, (root, &common))?]);
    }
    let sets = table.get("DEF").and_then(Value::as_array).into_iter().flatten();
    let configured = |(name, macros): (&String, &Value)| {
        let mut table = table.clone();
        table["DEF"] = macros.clone();
        Ok(Proof { variant: Some(name.clone()), ..proof_of(folder, &table, (root, &common))? })
    };
    sets.filter_map(Value::as_object).flatten().map(configured).collect()
}

/// Each key's text, in which `{KEY}` stands for an earlier one's.
fn texts_of(table: &Table) -> Read<IndexMap<String, String>> {
    let mut texts = IndexMap::<String, String>::new();
    for (key, value) in table {
        let mut words = Vec::new();
        for item in value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice) {
            let mut text = item.as_str().map_or_else(|| item.to_string(), str::to_owned);
            for (earlier, value) in texts.iter().filter(|(_, value)| value.len() < 1024) {
                text = text.replace(&format!("{{{earlier}}}"), value);
                if text.len() > 1 << 16 {
                    return Err(format!("`{key}` is longer than the limit of 64 KB"));
                }
            }
            if let Some(expression) = text.strip_prefix("__eval") {
                text = arithmetic::evaluate(expression).ok_or(format!("`{text}` has no value"))?.to_string();
            }
            let flag =
                [("DEF", "-D"), ("INC", "-I")].iter().find(|own| own.0 == key.trim()).map_or("", |own| own.1);
            words.push(format!("{flag}{}", text.trim().replace("//", "/")));
        }
        texts.insert(key.trim().to_owned(), words.join(" "));
    }
    Ok(texts)
}

fn proof_of(folder: &Path, own: &Table, (root, common): (&Path, &Table)) -> Read<Proof> {
    let (mut makefile, mut proof) = (Makefile::new(folder), Proof::new(folder));
    let up = "../".repeat(folder.components().count() - root.components().count());
    for (key, text) in texts_of(common)? {
        let is_folder = text.starts_with('.');
        makefile.define(&key, if is_folder { format!("{up}{text}") } else { text.clone() });
        makefile.define(&format!("C_{key}"), text);
    }
    for (key, text) in texts_of(own)? {
        makefile.define(&format!("H_{key}"), text);
    }
    makefile.define("ENTRY", "$(H_ENTRY)".into());
    for key in FLAGS {
        proof.add_flags(
            [makefile.words_of(&format!("C_{key}"))?, makefile.words_of(&format!("H_{key}"))?].concat(),
        );
    }
    // The harness is linked first, and the first definition of a name wins.
    let mut objects = makefile.words_of("H_OBJS")?;
    objects.retain(|object| !object.ends_with("_harness.goto"));
    let entry = makefile.words_of("ENTRY")?.pop().ok_or("it has no `ENTRY`")?;
    objects.insert(0, format!("{entry}_harness.goto"));
    proof.sources = objects.iter().map(|object| proof.path_of(object).with_extension("c")).collect();
    proof.entry = "harness".into();
    for key in ["GENERATE_HEADER", "EXPECTED"].into_iter().filter(|key| own.contains_key(*key)) {
        proof.leave_out(key);
    }
    Ok(proof)
}
