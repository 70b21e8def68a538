//! Writes proofs as a `cinch.toml`.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use itertools::Itertools;
use toml::Value;

use crate::Import;
use crate::proof::Proof;

/// A harness adds its own to these lists at the top of the file.
const ADDING_KEYS: [&str; 2] = ["include", "define"];
const LINE_BYTES: usize = 100;

type Keys = Vec<(&'static str, Value)>;

pub fn from(here: &Path, path: &Path) -> String {
    let relative = pathdiff::diff_paths(path, here).unwrap_or_else(|| path.into());
    if relative.as_os_str().is_empty() { ".".into() } else { relative.display().to_string() }
}

fn keys_of(proof: &Proof, here: &Path) -> Keys {
    let paths = |paths: &[PathBuf]| paths.iter().unique().map(|path| from(here, path)).collect::<Vec<_>>();
    let forced = paths(&proof.forced_includes).into_iter().flat_map(|path| ["-include".into(), path]);
    let sources: Vec<PathBuf> =
        proof.sources.iter().filter(|path| !proof.stub_sources.contains(path)).cloned().collect();
    let has_contracts = !(proof.enforced.is_empty() && proof.used.is_empty());
    let mut keys: Keys = vec![
        ("entry", proof.entry.clone().into()),
        ("stub-sources", paths(&proof.stub_sources).into()),
        ("sources", paths(&sources).into()),
        ("include", paths(&proof.include).into()),
        ("define", proof.define.clone().into()),
        ("undefine", proof.undefine.clone().into()),
        ("flags", proof.flags.iter().cloned().chain(forced).collect::<Vec<_>>().into()),
        ("data-model", if proof.is_32_bit { "ILP32" } else { "LP64" }.into()),
        ("check", proof.checked().iter().map(|kind| kind.name()).collect::<Vec<_>>().into()),
        ("malloc-may-fail", (!proof.allocation_succeeds).into()),
        ("require-bodies", true.into()),
        ("remove-body", proof.removed_bodies.clone().into()),
        ("enforce-contract", proof.enforced.clone().into()),
        ("use-contract", proof.used.clone().into()),
    ];
    let switches = [
        ("nondet-static", proof.has_nondet_statics),
        ("export-static", proof.exports_statics),
        ("no-function-contracts", !has_contracts),
        ("no-loop-contracts", !proof.applies_loop_contracts),
    ];
    keys.extend(switches.into_iter().filter(|switch| switch.1).map(|(key, _)| (key, true.into())));
    keys
}

/// Takes out what all have in common.
fn take_common(all: &mut [Keys]) -> Keys {
    let mut common = Keys::new();
    for (key, value) in all[0].clone().into_iter().filter(|(key, _)| !key.ends_with("sources")) {
        let values = || all.iter().map(|keys| keys.iter().find(|own| own.0 == key).map(|own| &own.1));
        if values().all(|own| own == Some(&value)) {
            all.iter_mut().for_each(|keys| keys.retain(|own| own.0 != key));
            common.push((key, value));
        } else if let Some(first) = value.as_array().filter(|_| ADDING_KEYS.contains(&key)) {
            let agreeing = |list: &Vec<Value>| first.iter().zip(list).take_while(|(a, b)| a == b).count();
            let count =
                values().map(|own| own.and_then(Value::as_array).map_or(0, agreeing)).min().unwrap_or(0);
            let lists = all.iter_mut().flatten().filter(|own| own.0 == key);
            lists.filter_map(|own| own.1.as_array_mut()).for_each(|list| drop(list.drain(..count)));
            common.push((key, first[..count].to_vec().into()));
        }
    }
    common
}

fn lines_of(keys: &Keys) -> String {
    let line = |(key, value): &(&str, Value)| match value.as_array() {
        Some(list) if list.is_empty() => String::new(),
        Some(list) if value.to_string().len() > LINE_BYTES => {
            format!("{key} = [\n    {},\n]\n", list.iter().join(",\n    "))
        }
        _ => format!("{key} = {value}\n"),
    };
    keys.iter().map(line).collect()
}

fn comment(text: &str) -> String {
    format!("# {}\n", text.replace(char::is_control, " "))
}

pub fn write(mut proofs: Vec<Proof>, mut notes: Vec<String>, (here, root): (&Path, &Path)) -> Import {
    let name_of = |proof: &Proof| {
        let base = if proof.folder == root { root.parent().unwrap_or(root) } else { root };
        [from(base, &proof.folder)].iter().chain(&proof.variant).join("/")
    };
    // A missing file would make the whole project file unusable.
    proofs.retain(|proof| {
        let missing = proof.stub_sources.iter().chain(&proof.sources).find(|path| !path.is_file());
        notes.extend(
            missing
                .map(|path| format!("{} is left out: {} does not exist", name_of(proof), from(here, path))),
        );
        missing.is_none()
    });
    let mut text: String = notes.iter().map(|note| comment(note)).collect();
    let mut all: Vec<Keys> = proofs.iter().map(|proof| keys_of(proof, here)).collect();
    if all.len() > 1 {
        text += &lines_of(&take_common(&mut all));
    }
    let mut affected = BTreeMap::<&str, Vec<String>>::new();
    for (proof, keys) in proofs.iter().zip(&all) {
        text += &format!("\n[[harness]]\nname = {}\n", Value::from(name_of(proof)));
        for note in &proof.notes {
            text += &comment(note);
            affected.entry(note).or_default().push(name_of(proof));
        }
        text += &lines_of(keys);
    }
    notes.extend(affected.into_iter().map(|(note, names)| match &names[..] {
        [_] | [_, _] => format!("{}: {note}", names.join(" and ")),
        _ => format!("{} and {} more: {note}", names[0], names.len() - 1),
    }));
    Import { project_file: text.trim_start().to_owned(), notes }
}
