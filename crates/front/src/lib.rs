//! From C, CIVL-C, LLVM text and bitcode to one linked IR module.
//!
//! `cinch_clang` runs the user's compiler, after `cinch_civl` for CIVL-C, and `cinch_llvm` translates what it prints.
//! This crate leads each file through them, keeps the results in a cache, picks the files that a project's entries
//! need, and links those and the C library.

mod cache;
mod cbmc_harness;
mod civl;
mod discarded;
mod entries;
mod error;
mod header;
mod input;
mod link;
mod options;
mod parallel;
mod project;
mod runtime_files;
mod strict;
mod symbols;
mod unused;
mod unused_entries;
mod walk;

use std::path::PathBuf;

use cinch_ir::{Linkage, Module};

pub use cache::Memo;
pub use cinch_clang::file::read_text;
pub use cinch_clang::{CINCH_H, harness_headers};
pub use cinch_contracts::{Selection as ContractSelection, is_named as names_function};
pub use cinch_project::harmless_flags;
pub use entries::{Entry, FUZZ_TARGET};
pub use error::Error;
pub use header::{CLIENT_FILE, Client, Includer, includes_of};
pub use link::link_runtime;
pub use options::{Options, Policies, is_civl};
pub use project::{LinkedFile, translate_project};

/// The compiler that would be run, and its major version.
pub fn clang_in_use(options: &Options) -> Result<(PathBuf, Option<u32>), Error> {
    let clang = options.find_clang()?;
    Ok((clang.program().into(), clang.version()?))
}

/// Translates and links the files of one program. If it defines the entries, what they cannot reach is dropped.
pub fn translate(paths: &[PathBuf], options: &Options) -> Result<Module, Error> {
    let options = &cbmc_harness::options_for(paths, options)?;
    let mut units = input::translate_files(paths, options)?;
    let stub_files: Vec<usize> = (0..options.stub_file_count).collect();
    let stubs =
        if stub_files.is_empty() { link::Stubs::FirstOfSeveral } else { link::Stubs::In(&stub_files) };
    link::remove_bodies(&mut units, &options.removed_bodies, stubs);
    let is_harness = options.clang_arguments.iter().any(|flag| flag == cinch_clang::CBMC_DEFINITION);
    link::prefer_first(&mut units, options.stub_file_count, is_harness);
    if options.exports_statics {
        link::export_statics(&mut units);
    }
    let mut module = link::link(units)?;
    let exports = |name: &str| {
        let mut functions = module.functions.values().filter(|function| function.body.is_some());
        functions.any(|function| function.name == name && function.linkage != Linkage::Internal)
    };
    let entries = Entry::all(options, exports("main"), exports);
    link::narrow_to_entries(&mut module, &entries, options);
    cinch_project::add_gaps_of_flags(&mut module, &options.clang_arguments);
    Ok(module)
}

/// The variable that `smack.h` defines.
pub const SMACK_MARK: &str = "__SMACK_harness";

/// Drops what a function of [`Options::whole_program`] cannot reach.
pub fn keep_reached(module: &mut Module, entry: &str) {
    link::drop_unreachable(module, &[Entry::new(entry)]);
}

/// Changes with the code and the data that these functions reach, and with their places.
pub fn digest_of_reached(module: &Module, functions: &[&str]) -> u64 {
    let mut module = module.clone();
    link::drop_unreachable(&mut module, &functions.iter().map(|name| Entry::new(name)).collect::<Vec<_>>());
    cache::hash(module.to_string())
}
