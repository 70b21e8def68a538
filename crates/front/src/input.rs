//! Takes each file from its path to a translated unit.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::atomic::Ordering;

use cinch_ir::{DataModel, Target};
use rustc_hash::FxHashSet;

use crate::clang::{Clang, Diagnostic, Source};
use crate::llvm::{ReadError, Reader, defined_functions};
use crate::lower::{Context, Origin, Unit, const_pointers_of_variable, lower};
use crate::{Error, Options, folded, parallel};

/// A file as LLVM text.
struct Input<'p> {
    path: &'p Path,
    origin: Origin,
    text: String,
    /// For a C file.
    compilation: Option<(Source, Vec<Diagnostic>)>,
}

fn origin(path: &Path) -> Result<Origin, Error> {
    match path.extension().and_then(|extension| extension.to_str()) {
        Some("c" | "i") => Ok(Origin::C),
        Some("ll") => Ok(Origin::Text),
        Some("bc") => Ok(Origin::Bitcode),
        _ => Err(Error::UnknownExtension { path: path.into() }),
    }
}

fn read(path: &Path) -> Result<Vec<u8>, Error> {
    fs::read(path).map_err(|source| Error::CannotRead { path: path.into(), source })
}

pub fn translate_files(paths: &[PathBuf], options: &Options) -> Result<Vec<(PathBuf, Unit)>, Error> {
    let files =
        paths.iter().map(|path| Ok((path.as_path(), origin(path)?))).collect::<Result<Vec<_>, _>>()?;

    // LLVM input comes first, because it decides the data model that C is compiled for.
    let given = parallel::map(&files, options.jobs, |&(path, origin)| {
        let text = match origin {
            Origin::C => return Ok(None),
            Origin::Text => String::from_utf8_lossy(&read(path)?).into_owned(),
            Origin::Bitcode => read(path).and_then(|_| Clang::find(options)?.disassemble(path))?,
        };
        Ok(Some(Input { path, origin, text, compilation: None }))
    })?;
    let data_model = match (options.data_model, given.iter().flatten().next()) {
        (Some(chosen), _) => chosen,
        (None, Some(first)) if files.len() > 1 => first.reader(DataModel::Lp64)?.target.data_model,
        (None, _) => DataModel::Lp64,
    };
    let compiled = parallel::map(&files, options.jobs, |&(path, origin)| {
        if origin != Origin::C {
            return Ok(None);
        }
        let source = Source::new(path, read(path)?, data_model);
        let (text, warnings) = Clang::find(options)?.compile(&source)?;
        Ok(Some(Input { path, origin, text, compilation: Some((source, warnings)) }))
    })?;
    let inputs: Vec<Input> =
        given.into_iter().zip(compiled).filter_map(|(given, compiled)| given.or(compiled)).collect();

    let linked = inputs.iter().filter(|_| inputs.len() > 1);
    let defined: FxHashSet<&str> = linked.flat_map(|input| defined_functions(&input.text)).collect();
    let units = parallel::map(&inputs, options.jobs, |input| input.translate(data_model, &defined, options))?;

    let first = units.first().ok_or(Error::NoInput)?.module.target;
    let expected = Target { data_model: options.data_model.unwrap_or(first.data_model), ..first };
    for (path, unit) in paths.iter().zip(&units) {
        if unit.module.target != expected {
            return Err(Error::TargetConflict { path: path.clone(), found: unit.module.target, expected });
        }
    }
    Ok(paths.iter().cloned().zip(units).collect())
}

impl Input<'_> {
    fn unreadable(&self, ReadError { line, message }: ReadError) -> Error {
        let path = self.path.into();
        match self.origin {
            Origin::Text => Error::UnreadableLlvm { path, line, message },
            Origin::C | Origin::Bitcode => Error::UnreadableOutput { path, line, message },
        }
    }

    fn reader(&self, data_model: DataModel) -> Result<Reader<'_>, Error> {
        Reader::new(&self.text, data_model).map_err(|error| self.unreadable(error))
    }

    fn translate(
        &self,
        data_model: DataModel,
        defined: &FxHashSet<&str>,
        options: &Options,
    ) -> Result<Unit, Error> {
        if options.interrupt.load(Ordering::Relaxed) {
            return Err(Error::Interrupted);
        }
        let path = self.path.to_string_lossy();
        let context = Context { path: &path, origin: self.origin, defined_elsewhere: defined };
        let mut unit = lower(self.reader(data_model)?, &context).map_err(|error| self.unreadable(error))?;
        match &self.compilation {
            Some((source, warnings)) => {
                folded::restore_faults(&mut unit.module, warnings);
                find_read_only_parameters(&mut unit, source, options)?;
            }
            None => cinch_ir::verify(&unit.module)
                .map_err(|error| Error::InvalidLlvm { path: self.path.into(), message: error.to_string() })?,
        }
        Ok(unit)
    }
}

/// Debug information describes most functions that are called. For the rest, compiles the file again with a
/// pointer to each, whose type is then described.
fn find_read_only_parameters(unit: &mut Unit, source: &Source, options: &Options) -> Result<(), Error> {
    let Some(is_wanted) = options.find_read_only_parameters else { return Ok(()) };
    let mut wanted: Vec<_> = std::mem::take(&mut unit.unknown_prototypes)
        .into_iter()
        .map(|(id, pointers)| (unit.module.functions[id].name.clone(), id, pointers))
        .filter(|(name, ..)| is_wanted(name))
        .collect();
    while !wanted.is_empty() {
        let probes: String = wanted
            .iter()
            .map(|(name, ..)| format!("\n#undef {name}\n__typeof__({name}) *__cinch_probe_{name} = 0;"))
            .collect();
        match Clang::find(options)?.compile(&source.followed_by(&probes)) {
            Ok((text, _)) => {
                let Ok(mut reader) = Reader::new(&text, source.data_model) else { break };
                for (name, id, pointers) in wanted.drain(..) {
                    if let Some(is_const) =
                        const_pointers_of_variable(&mut reader, &format!("__cinch_probe_{name}"))
                    {
                        unit.mark_read_only(id, &pointers, &is_const);
                    }
                }
            }
            // A function that is declared in a block, or under another name, is not in scope at the end.
            Err(Error::Compile { diagnostics, .. }) => {
                let count = wanted.len();
                wanted.retain(|(name, ..)| !diagnostics.contains(&format!("undeclared identifier '{name}'")));
                if wanted.len() == count {
                    break;
                }
            }
            Err(error) => return Err(error),
        }
    }
    Ok(())
}
