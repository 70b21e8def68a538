//! Takes each file from its path to a translated unit.

use std::path::{Path, PathBuf};

use cinch_clang::{Diagnostic, Source, file, messages};
use cinch_ir::{DataModel, Declarations, Spelling, Target};
use cinch_llvm::file_local;
use cinch_llvm::lower::{Context, Origin, PROBE_PREFIX, Unit, lower, read_declarations, read_probes};
use cinch_llvm::read::{ReadError, Reader, TOO_DEEP, UNSUPPORTED_TARGET, defined_functions};
use rustc_hash::FxHashSet;

use crate::options::is_civl;
use crate::symbols::Symbols;
use crate::{Error, Options, civl, discarded, parallel, unused, unused_entries};

/// A file as LLVM text.
#[derive(Clone)]
pub struct Input {
    pub path: PathBuf,
    origin: Origin,
    pub text: String,
    /// For a C file.
    compilation: Option<(Source, Vec<Diagnostic>)>,
}

pub fn origin(path: &Path) -> Result<Origin, Error> {
    match path.extension().and_then(|extension| extension.to_str()) {
        Some("c" | "i") => Ok(Origin::C),
        Some("cvl") => Err(Error::CivlInProject { path: path.into() }),
        Some("ll") => Ok(Origin::Text),
        Some("bc") => Ok(Origin::Bitcode),
        Some("cpp" | "cc" | "cxx" | "c++" | "C" | "hpp" | "ii") => Err(Error::Cxx { path: path.into() }),
        _ => Err(Error::UnknownExtension { path: path.into() }),
    }
}

pub fn translate_files(paths: &[PathBuf], options: &Options) -> Result<Vec<(PathBuf, Unit)>, Error> {
    let origin = |path| if is_civl(path) { Ok(Origin::C) } else { origin(path) };
    let files =
        paths.iter().map(|path| Ok((path.as_path(), origin(path)?))).collect::<Result<Vec<_>, Error>>()?;

    // LLVM input comes first, because it decides the data model that C is compiled for.
    let given = parallel::map(&files, options.jobs, |&(path, origin)| Input::given(path, origin, options))?;
    let data_model = match (options.data_model, given.iter().flatten().next()) {
        (Some(chosen), _) => chosen,
        (None, Some(first)) if files.len() > 1 => first.reader(DataModel::Lp64)?.target.data_model,
        (None, _) => DataModel::Lp64,
    };
    let compiled = if paths.iter().any(|path| is_civl(path)) {
        compile_civl(&files, data_model, options)?
    } else {
        civl::check_input_names(&options.inputs, &[])?;
        parallel::map(&files, options.jobs, |&(path, origin)| {
            if origin != Origin::C {
                return Ok(None);
            }
            Input::compile(Source::new(path, file::read(path)?, data_model), options).map(Some)
        })?
    };
    let mut inputs: Vec<Input> =
        given.into_iter().zip(compiled).filter_map(|(given, compiled)| given.or(compiled)).collect();
    recover_unused(&mut inputs, data_model, options)?;
    translate_inputs(&inputs, data_model, options)
}

/// The C files of such a program are CIVL-C too, since its processes interleave in their functions.
fn compile_civl(
    files: &[(&Path, Origin)],
    data_model: DataModel,
    options: &Options,
) -> Result<Vec<Option<Input>>, Error> {
    let paths: Vec<&Path> = files.iter().filter(|file| file.1 == Origin::C).map(|file| file.0).collect();
    let compile = |source: &Source| Input::compile(source.clone(), options).map_err(civl::in_users_terms);
    let mut inputs =
        parallel::map(&civl::rewrite(&paths, data_model, options)?, options.jobs, compile)?.into_iter();
    Ok(files.iter().map(|file| (file.1 == Origin::C).then(|| inputs.next()).flatten()).collect())
}

/// Compiles again the files from which clang may have left out a function that is asked for by name.
fn recover_unused(inputs: &mut [Input], data_model: DataModel, options: &Options) -> Result<(), Error> {
    if options.entries.iter().all(|entry| entry == "main")
        && !options.exports_statics
        && !inputs.iter().any(|input| input.text.contains(file_local::PREFIX))
    {
        return Ok(());
    }
    let symbols = parallel::map(inputs, options.jobs, |input| input.symbols(data_model))?;
    let files: Vec<_> = inputs.iter().map(Input::source).zip(&symbols).collect();
    for (position, input) in unused::compile_again(&files, options, |source| Input::compile(source, options))?
    {
        inputs[position] = input;
    }
    Ok(())
}

/// The inputs are all the files of one program.
pub fn translate_inputs(
    inputs: &[Input],
    data_model: DataModel,
    options: &Options,
) -> Result<Vec<(PathBuf, Unit)>, Error> {
    let linked = inputs.iter().filter(|_| inputs.len() > 1);
    let defined: FxHashSet<&str> = linked.flat_map(|input| defined_functions(&input.text)).collect();
    let units =
        parallel::map(inputs, options.jobs, |input| input.translate(data_model, Some(&defined), options))?;

    let first = units.first().ok_or(Error::NoInput)?.module.target;
    let expected = Target { data_model: options.data_model.unwrap_or(first.data_model), ..first };
    for (Input { path, .. }, unit) in inputs.iter().zip(&units) {
        if unit.module.target != expected {
            return Err(Error::TargetConflict { path: path.clone(), found: unit.module.target, expected });
        }
    }
    Ok(inputs.iter().map(|input| input.path.clone()).zip(units).collect())
}

impl Input {
    /// Absent for a C file.
    pub fn given(path: &Path, origin: Origin, options: &Options) -> Result<Option<Self>, Error> {
        let text = match origin {
            Origin::C => return Ok(None),
            _ if options.portable_sizes && options.checks_allocation_sizes => {
                return Err(Error::PortableSizesOfLlvm { path: path.into() });
            }
            Origin::Text => file::read_text(path)?,
            Origin::Bitcode => options.find_clang()?.disassemble(path, &file::read(path)?)?,
        };
        Ok(Some(Self { path: path.into(), origin, text, compilation: None }))
    }

    pub fn compile(source: Source, options: &Options) -> Result<Self, Error> {
        let (text, warnings) = options.compile(&source)?;
        Ok(Self::compiled(source, text, warnings))
    }

    pub fn compiled(source: Source, text: String, warnings: Vec<Diagnostic>) -> Self {
        Self { path: source.path.clone(), origin: Origin::C, text, compilation: Some((source, warnings)) }
    }

    pub fn source(&self) -> Option<&Source> {
        self.compilation.as_ref().map(|compilation| &compilation.0)
    }

    pub fn warnings(&self) -> &[Diagnostic] {
        self.compilation.as_ref().map_or(&[], |compilation| &compilation.1)
    }

    pub fn symbols(&self, data_model: DataModel) -> Result<Symbols, Error> {
        Ok(Symbols::new(&self.reader(data_model)?))
    }

    fn unreadable(&self, ReadError { line, message }: ReadError) -> Error {
        let path = self.path.clone();
        match self.origin {
            _ if message.starts_with(UNSUPPORTED_TARGET) => Error::UnsupportedTarget { path, message },
            Origin::Text => Error::UnreadableLlvm { path, line, message },
            _ if message == TOO_DEEP => Error::TooDeep { path },
            Origin::C | Origin::Bitcode => Error::UnreadableOutput { path, line, message },
        }
    }

    fn reader(&self, data_model: DataModel) -> Result<Reader<'_>, Error> {
        Reader::new(&self.text, data_model).map_err(|error| self.unreadable(error))
    }

    /// `defined` has the functions of the program's files, and is absent for a file of the C library.
    pub fn translate(
        &self,
        data_model: DataModel,
        defined: Option<&FxHashSet<&str>>,
        options: &Options,
    ) -> Result<Unit, Error> {
        self.in_context(defined, options, |context| self.translate_in(data_model, context, options))
    }

    /// For a file that has a probe for each of the functions.
    pub fn declarations(
        &self,
        data_model: DataModel,
        functions: Vec<(String, Spelling)>,
        options: &Options,
    ) -> Result<Declarations, Error> {
        self.in_context(None, options, |context| {
            Ok(read_declarations(self.reader(data_model)?, context, functions))
        })
    }

    fn in_context<T>(
        &self,
        defined: Option<&FxHashSet<&str>>,
        options: &Options,
        work: impl FnOnce(&Context) -> T,
    ) -> T {
        work(&Context {
            path: &self.path.to_string_lossy(),
            origin: self.origin,
            defined_elsewhere: defined.unwrap_or(&FxHashSet::default()),
            is_runtime: defined.is_none(),
            approximates_assembly: options.policies.approximates_assembly,
            library_by_name: options.policies.library_by_name,
            checks_parameter_attributes: options.policies.checks_parameter_attributes,
            strict: options.strict.union(cinch_clang::enabled_kinds(self.warnings())),
            may_spell: &|name| self.source().is_none_or(|source| source.words().any(|word| word == name)),
        })
    }

    fn translate_in(
        &self,
        data_model: DataModel,
        context: &Context,
        options: &Options,
    ) -> Result<Unit, Error> {
        options.check_interrupt()?;
        let mut unit = lower(self.reader(data_model)?, context).map_err(|error| self.unreadable(error))?;
        match &self.compilation {
            Some((source, warnings)) => {
                discarded::restore(&mut unit.module, warnings, context, options);
                if !context.is_runtime && options.policies.finds_discarded {
                    unused_entries::note(&mut unit.module, source, options)?;
                }
                unit = find_prototypes(unit, source, context, options)?;
            }
            None => cinch_ir::verify(&unit.module).map_err(|error| Error::InvalidLlvm {
                path: self.path.clone(),
                message: error.to_string(),
            })?,
        }
        crate::strict::settle(&mut unit.module, self.warnings(), options.strict);
        Ok(unit)
    }
}

/// Debug information describes most functions that are called. For the rest, compiles the file again with a
/// pointer to each, whose type is then described.
fn find_prototypes(unit: Unit, source: &Source, context: &Context, options: &Options) -> Result<Unit, Error> {
    let Some(is_wanted) = options.find_read_only_parameters else { return Ok(unit) };
    let names = unit.unknown_prototypes.iter().map(|unknown| unit.module.functions[unknown.0].name.as_str());
    let mut wanted: Vec<&str> =
        names.filter(|name| is_wanted(name) && !cinch_civl::is_from_runtime(name)).collect();
    // Each probe is in a file of its own name, so that the location of an error tells which has failed.
    let file_of = |name: &str| format!("<{PROBE_PREFIX}{name}>");
    while !wanted.is_empty() {
        let probe = |name: &&str| {
            format!(
                "\n#undef {name}\n#line 1 \"{}\"\n__typeof__({name}) *{PROBE_PREFIX}{name} = 0;",
                file_of(name)
            )
        };
        let probes: String = wanted.iter().map(probe).collect();
        match options.compile(&source.followed_by(&probes)) {
            Ok((text, _)) => {
                let Ok(reader) = Reader::new(&text, source.data_model) else { break };
                return Ok(read_probes(reader, context, unit));
            }
            // A function that is declared in a block, or under another name, is not in scope at the end.
            Err(cinch_clang::Error::Compile { diagnostics, .. }) => {
                let count = wanted.len();
                let failed: Vec<_> =
                    messages::errors(&diagnostics).filter_map(|error| Some(error.location?.path)).collect();
                wanted.retain(|name| !failed.contains(&file_of(name)));
                if wanted.len() == count {
                    break;
                }
            }
            Err(error) => return Err(error.into()),
        }
    }
    Ok(unit)
}
