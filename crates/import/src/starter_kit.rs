//! A proof of the CBMC starter kit, whose `Makefile` sets variables and includes `Makefile.common`.

use std::path::{Path, PathBuf};

use crate::make::{Makefile, Read, Rule};
use crate::proof::Proof;

/// In the order in which the tools get them.
const FLAGS: [&str; 9] = [
    "COMPILE_FLAGS",
    "INCLUDES",
    "DEFINES",
    "LINK_FLAGS",
    "NONDET_STATIC",
    "CBMC_FLAG_MALLOC_MAY_FAIL",
    "CBMC_FLAG_UNWINDING_ASSERTIONS",
    "CBMCFLAGS",
    "CHECKFLAGS",
];
const UNSUPPORTED: [&str; 2] = ["RESTRICT_FUNCTION_POINTER", "STRING_ABSTRACTION"];

/// Absent for a `Makefile` that is no proof's.
pub fn read(path: &Path) -> Read<Option<Proof>> {
    let folder = path.parent().expect("a file lies in a folder");
    let text = cinch_clang::file::read_text(path).map_err(|error| error.to_string())?;
    if !["HARNESS_", "PROOF_"].iter().any(|start| text.lines().any(|line| line.starts_with(start))) {
        return Ok(None);
    }
    let (mut makefile, mut proof) = (Makefile::new(folder), Proof::new(folder));
    makefile.include("Makefile")?;
    if makefile.words_of("PROOF_SOURCES")?.is_empty() {
        return Ok(None);
    }
    proof.entry = makefile.words_of("HARNESS_ENTRY")?.pop().ok_or("it sets no `HARNESS_ENTRY`")?;
    // cinch needs no bounds, so it does not matter what commands would compute them.
    makefile.define("CBMC_UNWINDSET", String::new());
    for name in FLAGS {
        proof.add_flags(makefile.words_of(name)?);
    }
    proof.removed_bodies.extend(makefile.words_of("REMOVE_FUNCTION_BODY")?);
    proof.enforced.extend(makefile.words_of("CHECK_FUNCTION_CONTRACTS")?);
    proof.enforced.extend(makefile.words_of("CHECK_FUNCTION_CONTRACTS_REC")?);
    proof.used.extend(makefile.words_of("USE_FUNCTION_CONTRACTS")?);
    proof.applies_loop_contracts |= !makefile.words_of("APPLY_LOOP_CONTRACTS")?.is_empty();
    proof.has_nondet_statics |=
        !makefile.words_of("USE_DYNAMIC_FRAMES")?.is_empty() && proof.enforced.is_empty();
    proof.stub_sources = sources(&mut makefile, "PROOF_SOURCES", &mut proof)?;
    proof.sources = sources(&mut makefile, "PROJECT_SOURCES", &mut proof)?;
    // The kit writes these copies without `static`.
    for copy in makefile.value_of("REWRITTEN_SOURCES")?.split_whitespace() {
        let originals = makefile.words_of(&format!("{copy}_SOURCE"))?;
        proof.sources.extend(originals.iter().map(|word| makefile.path_of(word)));
        proof.exports_statics = true;
    }
    for name in UNSUPPORTED {
        if !makefile.words_of(name)?.is_empty() {
            proof.leave_out(name);
        }
    }
    proof.notes.extend(
        makefile
            .skipped
            .iter()
            .map(|command| format!("`{command}` was not run, and its output is taken to be empty")),
    );
    Ok(Some(proof))
}

/// A file that a rule makes from one C file is replaced by that file.
fn sources(makefile: &mut Makefile, variable: &str, proof: &mut Proof) -> Read<Vec<PathBuf>> {
    let mut paths: Vec<PathBuf> =
        makefile.words_of(variable)?.iter().map(|word| makefile.path_of(word)).collect();
    for position in 0..makefile.rules.len() {
        let Rule { targets, prerequisites, recipe } = &makefile.rules[position];
        let [targets, prerequisites, recipe] = [targets, prerequisites, recipe].map(String::clone);
        if !targets.trim_end().ends_with(".c") {
            continue;
        }
        let (target, original) = (makefile.expand(&targets)?, makefile.expand(&prerequisites)?);
        let (target, original) = (makefile.path_of(target.trim()), makefile.path_of(original.trim()));
        let Some(path) = paths.iter_mut().find(|path| **path == target).filter(|_| original.is_file()) else {
            continue;
        };
        *path = original;
        if makefile.expand(&recipe)?.contains("'s/^static //'") {
            proof.exports_statics = true;
        } else {
            let name = target.file_name().unwrap_or_default().display();
            proof
                .notes
                .insert(format!("the command that makes `{name}` was not run, so its original is checked"));
        }
    }
    Ok(paths)
}
