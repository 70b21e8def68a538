//! Links the parts of cinch's C library that a program reaches.

use std::fs;
use std::path::{Path, PathBuf};

use cinch_ir::{Architecture, DataModel, Module, Outline, ParseError, Symbol, Target};
use rustc_hash::FxHashMap;

use super::import::Importer;
use super::{calls, is_defined, public_name, symbols};
use crate::clang::Clang;
use crate::{Error, Options, cache, input};

/// Defines what `module` only declares, from `sources`: pairs of a file name and its text. Those that end
/// in `.c` are compiled, and can include the others. The program's own definitions win, also for calls
/// inside the library.
pub fn link_runtime(module: &mut Module, sources: &[(&str, &str)], options: &Options) -> Result<(), Error> {
    let key = (module.target, sources, Clang::find(options)?.identity());
    let entry = cache::Entry::new(options, cache::Shelf::Runtime, key);

    let cached = entry.as_ref().and_then(cache::Entry::read);
    let fresh;
    let library = match cached.as_deref().map(Outline::parse) {
        Some(Ok(library)) => Ok(library),
        _ => {
            fresh = compile(sources, module.target, options)?.to_string();
            // Without a cache, the next run compiles the library again.
            let _ = entry.map(|entry| entry.write(&fresh));
            cache::evict(options, cache::Shelf::Runtime);
            Outline::parse(&fresh)
        }
    };
    library
        .and_then(|library| import_reached(module, &library))
        .map_err(|error| Error::InvalidLlvm { path: "the C library".into(), message: error.to_string() })?;
    calls::match_variadic_callees(module);
    Ok(())
}

fn compile(sources: &[(&str, &str)], target: Target, options: &Options) -> Result<Module, Error> {
    let directory = tempfile::tempdir().map_err(Error::Temporary)?;
    let mut paths: Vec<PathBuf> = Vec::new();
    for (name, text) in sources {
        let path = directory.path().join(name);
        let written = path.parent().map_or(Ok(()), fs::create_dir_all).and_then(|()| fs::write(&path, text));
        written.map_err(Error::Temporary)?;
        paths.extend(name.ends_with(".c").then_some(path));
    }
    if paths.is_empty() {
        return Ok(Module::new(target));
    }
    let mut clang_arguments = vec!["-I".into(), directory.path().into()];
    if (target.architecture == Architecture::Arm) != cfg!(any(target_arch = "aarch64", target_arch = "arm")) {
        clang_arguments.push(match (target.architecture, target.data_model) {
            (Architecture::X86, _) => "--target=x86_64-linux-gnu".into(),
            (Architecture::Arm, DataModel::Lp64) => "--target=aarch64-linux-gnu".into(),
            (Architecture::Arm, DataModel::Ilp32) => "--target=armv7-linux-gnueabihf".into(),
        });
    }
    let data_model = Some(target.data_model);
    let options = Options {
        data_model,
        clang_arguments,
        find_read_only_parameters: None,
        entries: Vec::new(),
        ..options.clone()
    };
    let mut library = super::link(input::translate_files(&paths, &options)?)?;
    for file in library.files.values_mut() {
        if let Ok(name) = Path::new(&file.path).strip_prefix(directory.path()) {
            file.path = name.display().to_string();
        }
    }
    for function in library.functions.values_mut() {
        function.in_runtime = function.body.is_some();
    }
    Ok(library)
}

fn import_reached(module: &mut Module, library: &Outline) -> Result<(), ParseError> {
    let from = &library.module;
    let offered: FxHashMap<&str, Symbol> =
        symbols(from).filter_map(|symbol| Some((public_name(from, symbol)?, symbol))).collect();
    let mut importer = Importer::default();
    let mut pending = Vec::new();
    for own in symbols(module) {
        let Some(&theirs) = public_name(module, own).and_then(|name| offered.get(name)) else { continue };
        let can_define = match (theirs, own) {
            (Symbol::Function(id), Symbol::Function(_)) => library.has_body(id),
            (Symbol::Global(_), Symbol::Global(_)) => is_defined(from, theirs),
            // A variable that happens to be called `index` does not replace the function.
            _ => continue,
        };
        importer.symbols.insert(theirs, own);
        if can_define && !is_defined(module, own) {
            importer.redeclare(theirs, own, from, module);
            pending.push((theirs, own));
        }
    }
    while let Some((theirs, own)) = pending.pop() {
        let body = match theirs {
            Symbol::Function(id) => library.body(id)?,
            Symbol::Global(_) => None,
        };
        importer.define((theirs, body), own, from, module, |importer, reached, module| {
            let new = importer.declare(reached, from, module);
            pending.push((reached, new));
            new
        });
    }
    Ok(())
}
